/* Comparing the installed version with the library's, and looking up the extension's own objects. */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "store/extension.h"

typedef struct Extension
{
    Oid oid;
    Oid schema;
    const char *version;
} Extension;

static Extension
find_extension(const char *name)
{
    Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
    Extension extension = {InvalidOid, InvalidOid, ""};
    ScanKeyData key;
    SysScanDesc scan;
    HeapTuple tuple;
    bool is_null;

    ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ, CStringGetDatum(name));
    scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1, &key);
    tuple = systable_getnext(scan);
    if (tuple != NULL)
    {
        extension.oid = ((Form_pg_extension) GETSTRUCT(tuple))->oid;
        extension.schema = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
        extension.version = TextDatumGetCString(
            heap_getattr(tuple, Anum_pg_extension_extversion, RelationGetDescr(extensions), &is_null));
    }
    systable_endscan(scan);
    table_close(extensions, AccessShareLock);
    return extension;
}

char *library_version = CKPT_VERSION;

/* Every update alters key_data, so the last comparison holds until that table changes. */
static Oid current_while_unchanged;

static void
forget_version(Datum unused pg_attribute_unused(), Oid relation)
{
    if (relation == InvalidOid || relation == current_while_unchanged)
        current_while_unchanged = InvalidOid;
}

void
extension_init(void)
{
    CacheRegisterRelcacheCallback(forget_version, 0);
}

static bool
is_older(const char *version, const char *other)
{
    char *rest, *other_rest;
    long number = strtol(version, &rest, 10);
    long other_number = strtol(other, &other_rest, 10);

    if (number != other_number || *rest != '.' || *other_rest != '.')
        return number < other_number;
    return is_older(rest + 1, other_rest + 1);
}

static void
raise_other_version(const char *installed)
{
    ereport(ERROR, errcode(ERRCODE_OPERATOR_INTERVENTION),
            errmsg("this database has ckpt %s, and this connection has the library of %s", installed,
                   CKPT_VERSION),
            is_older(installed, CKPT_VERSION)
                ? errhint("Run ALTER EXTENSION ckpt UPDATE.")
                : errhint("Reconnect. If that does not help, install the files of ckpt %s.", installed));
}

void
extension_require_current(void)
{
    const char *installed;
    Oid key_table;

    if (likely(OidIsValid(current_while_unchanged)))
        return;
    /* A transaction that began before the update must not go by what it had cached. */
    AcceptInvalidationMessages();
    key_table = extension_relation("key_data");
    installed = find_extension("ckpt").version;
    if (strcmp(installed, CKPT_VERSION) != 0)
        raise_other_version(installed);
    current_while_unchanged = key_table;
}

/* The schema's owner, who may be no superuser, can put objects in it. Only the extension's own are trusted.
 */
static Oid
require_member(Oid class, Oid object, Oid extension, const char *extension_name, const char *name)
{
    if (!OidIsValid(object) || getExtensionOfObject(class, object) != extension)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("\"%s\" is missing from extension \"%s\"", name, extension_name),
                errhint("Run ALTER EXTENSION %s UPDATE.", extension_name));
    return object;
}

Oid
extension_relation(const char *name)
{
    Extension ckpt = find_extension("ckpt");

    return require_member(RelationRelationId, get_relname_relid(name, ckpt.schema), ckpt.oid, "ckpt", name);
}

Oid
function_in_schema(Oid schema, const char *name, const Oid *argument_types, int count)
{
    return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                           PointerGetDatum(buildoidvector(argument_types, count)), ObjectIdGetDatum(schema));
}

Oid
extension_function(const char *extension, const char *name, const Oid *argument_types, int count)
{
    Extension found = find_extension(extension);

    return require_member(ProcedureRelationId, function_in_schema(found.schema, name, argument_types, count),
                          found.oid, extension, name);
}
