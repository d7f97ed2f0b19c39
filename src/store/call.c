/* Beginning and ending a call, durable commits, and notifications. */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "commands/async.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "store/call.h"
#include "store/extension.h"
#include "value/json.h"

bool notify_writes = false;

static FullTransactionId durable_transaction;

void
call_begin(Call *call, const char *name, FunctionCallInfo fcinfo)
{
    extension_require_current();
    memset(call, 0, offsetof(Call, tables));
    call->name = name;
    call->fcinfo = fcinfo;
    call->memory = CurrentMemoryContext;
}

void
call_begin_within(Call *call, const Call *outer)
{
    call_begin(call, outer->name, NULL);
    call->key = outer->key;
    call->deadline = outer->deadline;
}

void
call_end(Call *call)
{
    for (int i = 0; i < call->table_count; i++)
    {
        ListCell *cell;

        foreach (cell, call->tables[i].indexes)
            index_close(lfirst(cell), NoLock);
        table_close(call->tables[i].relation, NoLock);
    }
    UnregisterSnapshot(call->snapshot);
    if (call->has_unseen_writes)
        CommandCounterIncrement();
}

Datum
call_return(Call *call, NullableDatum result)
{
    call_end(call);
    call->fcinfo->isnull = result.isnull;
    return result.value;
}

void
call_require_writable(const Call *call)
{
    if (XactReadOnly || IsInParallelMode())
    {
        const char *name = psprintf("ckpt.%s()", call->name);

        PreventCommandIfReadOnly(name);
        PreventCommandIfParallelMode(name);
    }
}

static void
raise_synchronous_commit(void)
{
    if (synchronous_commit < SYNCHRONOUS_COMMIT_ON)
        set_config_option("synchronous_commit", "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0,
                          false);
}

void
call_require_durable_commit(void)
{
    raise_synchronous_commit();
    durable_transaction = GetTopFullTransactionId();
}

/* A later SET, or the end of a function with a SET clause, may have lowered synchronous_commit again. */
static void
before_commit(XactEvent event, void *unused pg_attribute_unused())
{
    if ((event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) &&
        FullTransactionIdIsValid(durable_transaction) &&
        FullTransactionIdEquals(durable_transaction, GetTopFullTransactionIdIfAny()))
        raise_synchronous_commit();
}

void
calls_init(void)
{
    RegisterXactCallback(before_commit, NULL);
}

void
call_notify(const Call *call, Span key)
{
    if (notify_writes)
    {
        Jsonb *payload = DatumGetJsonbP(JSON_OBJECT_OF({"event", json_string(span_of_cstring(call->name))},
                                                       {"key", json_optional_string(key)}));

        Async_Notify("ckpt", JsonbToCString(NULL, &payload->root, 0));
    }
}
