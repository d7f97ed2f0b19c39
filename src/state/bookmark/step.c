/* Registering migration steps, and checking that one may run. */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "gate/access.h"
#include "gate/event.h"
#include "state/bookmark/step.h"
#include "store/extension.h"

Table migration_table = {
    "migration_data",
    {
        [MIGRATION_OWNER] = {"owner", TEXTOID},
        [MIGRATION_FROM] = {"from_version", INT8OID},
        [MIGRATION_SCHEMA] = {"step_schema", TEXTOID},
        [MIGRATION_NAME] = {"step_name", TEXTOID},
        [MIGRATION_PINNED_OID] = {"pinned_oid", OIDOID},
        [MIGRATION_PINNED_OWNER] = {"pinned_owner", TEXTOID},
        [MIGRATION_PINNED_ROLE] = {"pinned_role", OIDOID},
    },
    {{2, {MIGRATION_OWNER, MIGRATION_FROM}}},
};

static Step
inspect_function(Oid function, const char *name)
{
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    Step step = {InvalidOid, InvalidOid, name, "does not exist"};
    Form_pg_proc form;

    if (tuple == NULL)
        return step;
    form = (Form_pg_proc) GETSTRUCT(tuple);
    step = (Step){function, form->proowner, name, NULL};
    if (form->prokind != PROKIND_FUNCTION || form->pronargs != 1 || form->proargtypes.values[0] != JSONBOID ||
        form->prorettype != JSONBOID || form->proretset)
        step.fault = "is not a function from jsonb to jsonb";
    else if (form->provolatile != PROVOLATILE_IMMUTABLE)
        step.fault = "is not IMMUTABLE";
    else if (isAnyTempNamespace(form->pronamespace))
        step.fault = "is temporary";
    ReleaseSysCache(tuple);
    return step;
}

Step
step_named_in(const Row *row)
{
    const Oid jsonb = JSONBOID;
    char *schema = TextDatumGetCString(row_get(row, MIGRATION_SCHEMA));
    char *name = TextDatumGetCString(row_get(row, MIGRATION_NAME));
    Oid function = InvalidOid;

    if (strlen(schema) < NAMEDATALEN && strlen(name) < NAMEDATALEN)
        function = function_in_schema(get_namespace_oid(schema, true), name, &jsonb, 1);
    return inspect_function(function, psprintf("%s(jsonb)", quote_qualified_identifier(schema, name)));
}

static bool
has_oid(const Row *row, int column, Oid oid)
{
    return row_has(row, column) && DatumGetObjectId(row_get(row, column)) == oid;
}

/* The very function that was registered may change hands. Another one of its name must have the same owner.
 * pg_upgrade gives every function a new OID, and keeps those of roles. */
static bool
is_pinned(const Step *step, const Row *row)
{
    return has_oid(row, MIGRATION_PINNED_OID, step->function) ||
           has_oid(row, MIGRATION_PINNED_ROLE, step->owner) ||
           (row_has(row, MIGRATION_PINNED_OWNER) &&
            span_is(row_span(row, MIGRATION_PINNED_OWNER), GetUserNameFromId(step->owner, false)));
}

void
step_pin(Row *row, const Step *step)
{
    row_set(row, MIGRATION_PINNED_OID, some(ObjectIdGetDatum(step->function)));
    row_set(row, MIGRATION_PINNED_ROLE, some(ObjectIdGetDatum(step->owner)));
    row_set(row, MIGRATION_PINNED_OWNER, some_text(GetUserNameFromId(step->owner, false)));
}

/* Has a call of its own, so that nothing is left open while the step runs. */
Step
step_find(Shape from)
{
    Range range = {&migration_table, 2, {span_to_datum(from.owner), Int64GetDatum(from.version)}};
    Step step = {.fault = "is not registered"};
    Call call;
    Row row;

    call_begin(&call, "bookmark_resolve", NULL);
    if (store_find(&call, &range, &row))
    {
        step = step_named_in(&row);
        if (step.fault == NULL && !is_pinned(&step, &row))
            step.fault = "belongs to another role than when it was registered";
    }
    call_end(&call);
    return step;
}

static Shape
origin_arguments(const Call *call)
{
    Span owner = span_of_datum(required_argument(call, 0, "owner"));
    int64 version = DatumGetInt64(required_argument(call, 1, "from_version"));

    return shape_arguments(owner, i64_argument(version, "from_version", 0, MAX_SCHEMA_VERSION - 1));
}

static bool
is_registered(Shape from, const Step *step)
{
    Step known = step_find(from);

    return known.fault == NULL && known.function == step->function;
}

SQL_FUNCTION(ckpt_migration_register)
{
    Call call;
    Shape from;
    Oid function;
    Step step;
    Row row;

    call_begin(&call, "migration_register", fcinfo);
    from = origin_arguments(&call);
    function = DatumGetObjectId(required_argument(&call, 2, "step"));
    access_require(&call, ALL_KEYS, ACCESS_ADMIN);
    call_require_writable(&call);

    step = inspect_function(function, format_procedure_qualified(function));
    if (step.fault)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the step %s %s", step.name, step.fault),
                errhint("A step is an IMMUTABLE function that takes one jsonb and returns one jsonb."));
    if (!has_privs_of_role(GetUserId(), step.owner))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("the step %s belongs to role \"%s\", whose privileges the caller lacks", step.name,
                       GetUserNameFromId(step.owner, false)),
                errhint("A step runs as its owner. Register a function of your own."));

    store_open(&call, &migration_table, ShareRowExclusiveLock);
    if (!is_registered(from, &step))
        event_record(&call, ALL_KEYS,
                     JSON_OBJECT_OF({"owner", json_string(from.owner)},
                                    {"from_version", json_u64((uint64) from.version)},
                                    {"step", json_string(span_of_cstring(step.name))}));
    ROW_BUILD(&row, &migration_table, some_span(from.owner), some(Int64GetDatum(from.version)),
              some_text(get_namespace_name(get_func_namespace(function))),
              some_text(get_func_name(function)));
    step_pin(&row, &step);
    store_put(&call, &row);
    call_notify(&call, NO_KEY);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_migration_fault)
{
    Call call;

    call_begin(&call, "migration_fault", fcinfo);
    access_require(&call, ALL_KEYS, ACCESS_ADMIN);
    return call_return(&call, some_text(step_find(origin_arguments(&call)).fault));
}
