#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "gate/access.h"
#include "state/migration.h"
#include "store/store.h"
#include "value/json.h"

typedef struct Step
{
    Oid function; /* InvalidOid where there is none */
    Oid owner;
    const char *name;
    const char *fault; /* why it cannot run, or NULL */
} Step;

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

static Step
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

/* The very function that was registered may change hands. Another one of its name must have the same owner.
 */
static bool
is_pinned(const Step *step, const Row *row)
{
    return (row_has(row, MIGRATION_PINNED_OID) &&
            DatumGetObjectId(row_get(row, MIGRATION_PINNED_OID)) == step->function) ||
           (row_has(row, MIGRATION_PINNED_OWNER) &&
            span_is(row_span(row, MIGRATION_PINNED_OWNER), GetUserNameFromId(step->owner, false)));
}

static void
pin(Row *row, const Step *step)
{
    row_set(row, MIGRATION_PINNED_OID, some(ObjectIdGetDatum(step->function)));
    row_set(row, MIGRATION_PINNED_OWNER, some_text(GetUserNameFromId(step->owner, false)));
}

/* Has a call of its own, so that nothing is left open while the step runs. Its name is NULL if none is
 * registered. */
static Step
find_step(Shape from)
{
    Range range = {&migrations_by_version, 2, {span_to_datum(from.owner), Int64GetDatum(from.version)}};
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

static char *
describe_bookmark(Span key)
{
    return key.data ? psprintf("the bookmark of key %s", text_quoted(key)) : "the bookmark";
}

static void
raise_step_failed(const Step *step, Shape from, Span key, const char *cause)
{
    ereport(
        ERROR, errcode(ERRCODE_INCOMPATIBLE),
        errmsg("cannot migrate %s from version " INT64_FORMAT " of %s: the step %s%s%s",
               describe_bookmark(key), from.version, text_quoted(from.owner), step->name ? step->name : "",
               step->name ? " " : "", cause),
        errhint("Register a working step with ckpt.migration_register. The stored bookmark is unchanged."));
}

/* After an error, the abort of the transaction or savepoint restores the user and the settings. */
static NullableDatum
call_as_owner(const Step *step, Datum data)
{
    LOCAL_FCINFO(fcinfo, 1);
    FmgrInfo function;
    NullableDatum result;
    Oid user;
    int security;
    int settings;
    bool was_read_only = XactReadOnly;

    GetUserIdAndSecContext(&user, &security);
    SetUserIdAndSecContext(step->owner,
                           security | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
    settings = NewGUCNestLevel();
    /* With the reader's search_path, the reader would choose what runs with the owner's rights. */
    set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
                      0, false);
    /* IMMUTABLE is only a promise, and a read must change nothing. */
    XactReadOnly = true;

    fmgr_info(step->function, &function);
    InitFunctionCallInfoData(*fcinfo, &function, 1, InvalidOid, NULL, NULL);
    fcinfo->args[0] = some(data);
    result.value = FunctionCallInvoke(fcinfo);
    result.isnull = fcinfo->isnull;

    XactReadOnly = was_read_only;
    AtEOXact_GUC(false, settings);
    SetUserIdAndSecContext(user, security);
    return result;
}

/* A cancel, a timeout or a conflict says nothing about the step, and calls for another reaction than KP005.
 */
static bool
is_interruption(int code)
{
    return ERRCODE_TO_CATEGORY(code) == ERRCODE_OPERATOR_INTERVENTION ||
           ERRCODE_TO_CATEGORY(code) == ERRCODE_TRANSACTION_ROLLBACK || code == ERRCODE_LOCK_NOT_AVAILABLE;
}

static Datum
run_step(Shape from, Datum data, Span key)
{
    MemoryContext memory = CurrentMemoryContext;
    Step step = find_step(from);
    volatile NullableDatum result = NONE;

    if (step.fault)
        raise_step_failed(&step, from, key, step.fault);

    PG_TRY();
    {
        result = call_as_owner(&step, data);
    }
    PG_CATCH();
    {
        ErrorData *error;

        if (is_interruption(geterrcode()))
            PG_RE_THROW();
        MemoryContextSwitchTo(memory);
        error = CopyErrorData();
        FlushErrorState();
        raise_step_failed(&step, from, key,
                          psprintf("raised %s: %s", unpack_sql_state(error->sqlerrcode), error->message));
    }
    PG_END_TRY();

    if (result.isnull)
        raise_step_failed(&step, from, key, "returned NULL");
    return result.value;
}

Resolved
migration_resolve(const Bookmark *stored, Shape reader, Span key)
{
    const char *objection = envelope_unusable_by(stored, reader);
    Resolved resolved = {NONE, NONE, some(BoolGetDatum(stored->format == 0))};
    ExactlyOnce content;

    if (objection)
        raise_incompatible(key, objection);
    if (stored->shape.version == reader.version)
    {
        resolved.data = some(json_datum_of(stored->data));
        return resolved;
    }

    content = exactly_once_unwrap(stored->data);
    for (Shape from = {reader.owner, stored->shape.version};
         from.version < reader.version && content.bookmark.type != RAW_NULL; from.version++)
        content.bookmark = raw_of_jsonb(run_step(from, json_datum_of(content.bookmark), key));

    resolved.data = some(content.wrapped ? exactly_once_wrap(content.bookmark, content.seq)
                                         : json_datum_of(content.bookmark));
    resolved.migrated_from = some(Int64GetDatum(stored->shape.version));
    return resolved;
}

void
raise_incompatible(Span key, const char *objection)
{
    ereport(ERROR, errcode(ERRCODE_INCOMPATIBLE), errmsg("%s %s", describe_bookmark(key), objection),
            errhint("Run the release that wrote it, or have an admin rewind or delete the bookmark."));
}

static Shape
origin_arguments(const Call *call)
{
    Span owner = span_of_datum(required_argument(call, 0, "owner"));
    int64 version = DatumGetInt64(required_argument(call, 1, "from_version"));

    return shape_arguments(owner, i64_argument(version, "from_version", 0, MAX_SCHEMA_VERSION - 1));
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

    store_open(&call, MIGRATION_TABLE, ShareRowExclusiveLock);
    ROW_BUILD(&row, MIGRATION_TABLE, some_span(from.owner), some(Int64GetDatum(from.version)),
              some_text(get_namespace_name(get_func_namespace(function))),
              some_text(get_func_name(function)));
    pin(&row, &step);
    store_put(&call, &migrations_by_version, &row);
    call_notify(&call, NO_KEY);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_migration_fault)
{
    Call call;

    call_begin(&call, "migration_fault", fcinfo);
    access_require(&call, ALL_KEYS, ACCESS_ADMIN);
    return call_return(&call, some_text(find_step(origin_arguments(&call)).fault));
}

/*
 * A restore inserts steps with SQL, and so could the database's owner, naming any function. The row is pinned
 * only to a function that its writer could have registered, and a row that was once refused a pin never gets
 * one from a later restore.
 */
SQL_FUNCTION(ckpt_pin_restored_step)
{
    const TriggerData *trigger = (TriggerData *) fcinfo->context;
    Call call;
    Relation table;
    Row row = {MIGRATION_TABLE};
    Step step;

    call_begin(&call, "pin_restored_step", fcinfo);
    table = store_open(&call, MIGRATION_TABLE, AccessShareLock);
    if (!CALLED_AS_TRIGGER(fcinfo) || trigger->tg_relation != table || trigger->tg_trigtuple == NULL)
        elog(ERROR, "pin_restored_step called outside its trigger");
    heap_deform_tuple(trigger->tg_trigtuple, RelationGetDescr(table), row.values, row.nulls);
    call_end(&call);

    step = step_named_in(&row);
    row_set(&row, MIGRATION_PINNED_OID, NONE);
    if (row_has(&row, MIGRATION_PINNED_OWNER) && OidIsValid(step.function) &&
        has_privs_of_role(GetUserId(), step.owner))
        pin(&row, &step);
    else if (!superuser())
        row_set(&row, MIGRATION_PINNED_OWNER, NONE);
    return PointerGetDatum(heap_form_tuple(RelationGetDescr(trigger->tg_relation), row.values, row.nulls));
}
