#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "store/tables.h"

const TableSpec table_specs[TABLE_COUNT] = {
    [GRANT_TABLE] = {"grant_data", {TEXTOID, REGROLEOID, TEXTOID}},
    [KEY_TABLE] = {"key_data",
                   {TEXTOID, CHAROID, NUMERICOID, TEXTOID, NUMERICOID, NUMERICOID, NUMERICOID, BYTEAOID,
                    NUMERICOID, TIMESTAMPTZOID, JSONBOID, INT8OID, BOOLOID, TIDOID, INT8OID, TIMESTAMPTZOID,
                    TIMESTAMPTZOID}},
    [LEASE_TABLE] = {"lease_data", {TEXTOID, INT8OID, NUMERICOID, TIMESTAMPTZOID}},
    [COMMIT_TABLE] = {"commit_data",
                      {TEXTOID, NUMERICOID, NUMERICOID, BYTEAOID, INT4OID, INT8OID, TIMESTAMPTZOID}},
    [ENTRY_TABLE] = {"entry_data", {TEXTOID, NUMERICOID, NUMERICOID, NUMERICARRAYOID, BYTEAARRAYOID}},
    [ABORT_TABLE] = {"abort_data", {TEXTOID, NUMERICOID, BYTEAOID, INT4OID, TIMESTAMPTZOID}},
    [BOOKMARK_TABLE] = {"bookmark_data",
                        {TEXTOID, INT8OID, INT8OID, TEXTOID, INT8OID, BOOLOID, JSONBOID, TEXTOID,
                         TIMESTAMPTZOID}},
    [MIGRATION_TABLE] = {"migration_data", {TEXTOID, INT8OID, TEXTOID, TEXTOID, OIDOID, TEXTOID}},
    [CHAIN_TABLE] = {"chain_data",
                     {TEXTOID, NUMERICOID, UUIDOID, BYTEAOID, BYTEAOID, BYTEAOID, TIMESTAMPTZOID}},
    [SET_TABLE] = {"set_data",
                   {TEXTOID, TEXTOID, TEXTOID, NUMERICOID, TIMESTAMPTZOID, INT4OID, NUMERICOID, INT4OID,
                    BOOLOID, NUMERICOID, JSONBOID}},
    [MEMBER_TABLE] = {"member_data",
                      {TEXTOID, TEXTOID, TEXTOID, NUMERICOID, TEXTOID, TEXTOID, BYTEAOID, NUMERICOID,
                       NUMERICOID, TIMESTAMPTZOID}},
    [CUT_TABLE] = {"cut_data",
                   {TEXTOID, BYTEAOID, INT8OID, BOOLOID, TEXTOID, TIMESTAMPTZOID, TIMESTAMPTZOID,
                    TIMESTAMPTZOID, JSONBOID}},
    [LEASE_SERIAL] = {"lease_serial"},
};

const IndexSpec grants_by_prefix = {GRANT_TABLE, 2, {GRANT_PREFIX, GRANT_GRANTEE}};
const IndexSpec keys_by_name = {KEY_TABLE, 1, {KEY_NAME}};
const IndexSpec leases_by_key = {LEASE_TABLE, 2, {LEASE_KEY, LEASE_SLOT}};
const IndexSpec commits_by_id = {COMMIT_TABLE, 2, {COMMIT_KEY, COMMIT_ID}};
const IndexSpec entries_by_id = {ENTRY_TABLE, 3, {ENTRY_KEY, ENTRY_CHECKPOINT, ENTRY_FIRST_PARTICIPANT}};
const IndexSpec aborts_by_id = {ABORT_TABLE, 2, {ABORT_KEY, ABORT_ID}};
const IndexSpec bookmarks_by_revision = {BOOKMARK_TABLE, 2, {BOOKMARK_KEY, BOOKMARK_REVISION}};
const IndexSpec migrations_by_version = {MIGRATION_TABLE, 2, {MIGRATION_OWNER, MIGRATION_FROM}};
const IndexSpec chain_by_seq = {CHAIN_TABLE, 2, {CHAIN_KEY, CHAIN_SEQ}};
const IndexSpec chain_by_prev_head = {CHAIN_TABLE, 2, {CHAIN_KEY, CHAIN_PREV_HEAD}};
const IndexSpec sets_by_id = {SET_TABLE, 2, {SET_KEY, SET_ID}};
const IndexSpec sets_by_age = {SET_TABLE, 4, {SET_KEY, SET_RESTORABLE, SET_CREATED_AT, SET_GENERATION}};
const IndexSpec members_by_checkpoint = {MEMBER_TABLE, 2, {MEMBER_KEY, MEMBER_CHECKPOINT}};
const IndexSpec cuts_by_epoch = {CUT_TABLE, 3, {CUT_KEY, CUT_GROUP_HASH, CUT_EPOCH}};
const IndexSpec cuts_by_status = {CUT_TABLE, 4, {CUT_KEY, CUT_GROUP_HASH, CUT_COMPLETE, CUT_EPOCH}};

static Oid known_oids[TABLE_COUNT];

static void
forget_table(Datum unused pg_attribute_unused(), Oid relation)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        if (relation == InvalidOid || relation == known_oids[table])
            known_oids[table] = InvalidOid;
}

void
tables_init(void)
{
    CacheRegisterRelcacheCallback(forget_table, 0);
}

static FormData_pg_extension
find_extension(const char *name)
{
    Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
    FormData_pg_extension extension = {0};
    ScanKeyData key;
    SysScanDesc scan;
    HeapTuple tuple;

    ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ, CStringGetDatum(name));
    scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1, &key);
    tuple = systable_getnext(scan);
    if (tuple != NULL)
    {
        extension.oid = ((Form_pg_extension) GETSTRUCT(tuple))->oid;
        extension.extnamespace = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
    }
    systable_endscan(scan);
    table_close(extensions, AccessShareLock);
    return extension;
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
table_oid(TableId table)
{
    if (known_oids[table] == InvalidOid)
    {
        FormData_pg_extension ckpt = find_extension("ckpt");
        const char *name = table_specs[table].name;

        known_oids[table] = require_member(RelationRelationId, get_relname_relid(name, ckpt.extnamespace),
                                           ckpt.oid, "ckpt", name);
    }
    return known_oids[table];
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
    FormData_pg_extension found = find_extension(extension);

    return require_member(ProcedureRelationId,
                          function_in_schema(found.extnamespace, name, argument_types, count), found.oid,
                          extension, name);
}
