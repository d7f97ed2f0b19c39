#include "postgres.h"

#include <limits.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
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

int
extension_minor_version(void)
{
    const char *version = find_extension("ckpt").version;

    return strncmp(version, "0.", 2) == 0 ? (int) strtol(version + 2, NULL, 10) : INT_MAX;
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
