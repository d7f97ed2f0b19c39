/* Taking a stored bookmark to its reader's version, step by step. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "state/bookmark/migration.h"
#include "state/bookmark/step.h"
#include "value/json.h"

static char *
describe_bookmark(Span key)
{
    return key.data ? psprintf("the bookmark of key %s", text_quoted(key)) : "the bookmark";
}

static void
raise_step_failed(const Step *step, Shape from, Span key, const char *cause)
{
    ereport(
        ERROR, errcode(ERRCODE_INCOMPATIBLE), errkey(key),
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
    Step step = step_find(from);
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
    ereport(ERROR, errcode(ERRCODE_INCOMPATIBLE), errkey(key),
            errmsg("%s %s", describe_bookmark(key), objection),
            errhint("Run the release that wrote it, or have an admin rewind or delete the bookmark."));
}
