/* Waiting for locks and transactions within a call's deadline, and naming who was in the way. */
#include "postgres.h"

#include "access/subtrans.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/resowner.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "compat/locks.h"
#include "store/wait.h"

#define STANDBY_POLL_MS 10

typedef struct Wait
{
    LOCKTAG tag;
    LOCKMODE mode;
    TransactionId writer;
} Wait;

/* Another's hold on the lock that is in the way of mode, or NULL. A prepared transaction's pid is 0. */
static const LockInstanceData *
holder_of(const LockData *status, const LOCKTAG *tag, LOCKMODE mode)
{
    LOCKMASK conflicts = GetLockTagsMethodTable(tag)->conflictTab[mode];

    for (int i = 0; i < status->nelements; i++)
        if (memcmp(&status->locks[i].locktag, tag, sizeof *tag) == 0 &&
            (status->locks[i].holdMask & conflicts) && status->locks[i].pid != MyProcPid)
            return &status->locks[i];
    return NULL;
}

/* A request can also stand behind another that is only waiting. This is whoever holds that one up. */
static const LockInstanceData *
holder_ahead_of(const LockData *status, const LOCKTAG *tag, LOCKMODE mode)
{
    LOCKMASK conflicts = GetLockTagsMethodTable(tag)->conflictTab[mode];

    for (int i = 0; i < status->nelements; i++)
        if (memcmp(&status->locks[i].locktag, tag, sizeof *tag) == 0 &&
            (LOCKBIT_ON(status->locks[i].waitLockMode) & conflicts))
            return holder_of(status, tag, status->locks[i].waitLockMode);
    return NULL;
}

/* A transaction holds the lock on its own id. */
static TransactionId
transaction_of(const LockData *status, const LockInstanceData *holder)
{
    for (int i = 0; i < status->nelements; i++)
        if (status->locks[i].locktag.locktag_type == LOCKTAG_TRANSACTION &&
            has_same_holder(&status->locks[i], holder))
            return status->locks[i].locktag.locktag_field1;
    return InvalidTransactionId;
}

static const char *
describe_prepared(TransactionId xid)
{
    MemoryContext caller = CurrentMemoryContext;
    const char *description = "a prepared transaction";
    Oid type = XIDOID;
    Datum argument = TransactionIdGetDatum(xid);

    SPI_connect();
    if (SPI_execute_with_args("SELECT pg_catalog.quote_literal(gid) FROM pg_catalog.pg_prepared_xacts "
                              "WHERE transaction OPERATOR(pg_catalog.=) $1",
                              1, &type, &argument, NULL, true, 1) == SPI_OK_SELECT &&
        SPI_processed == 1)
        description = MemoryContextStrdup(
            caller, psprintf("prepared transaction %s",
                             SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1)));
    SPI_finish();
    return description;
}

static const char *
describe_blocker(const Wait *wait)
{
    const LockData *status = GetLockStatusData();
    const LockInstanceData *holder = NULL;

    if (RecoveryInProgress())
        return "a transaction on the primary";
    if (TransactionIdIsValid(wait->writer) && TransactionIdIsInProgress(wait->writer))
    {
        LOCKTAG tag;

        SET_LOCKTAG_TRANSACTION(tag, SubTransGetTopmostTransaction(wait->writer));
        holder = holder_of(status, &tag, ShareLock);
    }
    if (holder == NULL)
        holder = holder_of(status, &wait->tag, wait->mode);
    if (holder == NULL)
        holder = holder_ahead_of(status, &wait->tag, wait->mode);
    if (holder == NULL)
        return "a transaction that has just ended";
    return holder->pid > 0 ? psprintf("backend %d", holder->pid)
                           : describe_prepared(transaction_of(status, holder));
}

static void
raise_timeout(const Call *call, const char *blocker, bool for_key)
{
    ereport(ERROR, errcode(ERRCODE_TIMED_OUT), errkey(call->key),
            errmsg("the timeout of ckpt.%s ran out while %s held %s", call->name, blocker,
                   for_key && call->key.data ? psprintf("key %s", text_quoted(call->key))
                                             : "a lock on the catalog"),
            errhint("Nothing changed. Retry, or end that transaction if it is stalled."));
}

/* The lock_timeout that ends at the call's deadline. 0 if it has none, or if the user's own ends sooner. */
static int
milliseconds_left(const Call *call)
{
    long left;

    if (call->deadline == 0)
        return 0;
    left = Max(TimestampDifferenceMilliseconds(GetCurrentTimestamp(), call->deadline), 1);
    return LockTimeout == 0 || LockTimeout >= left ? (int) left : 0;
}

/*
 * Returns false if the time ran out. The server's own timer keeps the wait fair and open to deadlock
 * detection, but it reports by an error. Finding out who was in the way reads tables, which is safe only once
 * a subtransaction has cleaned up after that error. The lock itself belongs to the caller, and so outlives
 * it.
 */
static bool
block_for(const Wait *wait, int milliseconds)
{
    MemoryContext memory = CurrentMemoryContext;
    ResourceOwner caller = CurrentResourceOwner;
    int users_timeout = LockTimeout;
    ErrorData *volatile error = NULL;

    BeginInternalSubTransaction(NULL);
    CurrentResourceOwner = caller;
    LockTimeout = milliseconds;
    PG_TRY();
    {
        LockAcquire(&wait->tag, wait->mode, false, false);
        /* The timer may have fired just as the lock was granted. */
        CHECK_FOR_INTERRUPTS();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(memory);
        error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    LockTimeout = users_timeout;
    RollbackAndReleaseCurrentSubTransaction();
    MemoryContextSwitchTo(memory);
    CurrentResourceOwner = caller;

    if (error && error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
        ReThrowError(error);
    return error == NULL;
}

static bool
block_until_deadline(const Call *call, const Wait *wait)
{
    int left = milliseconds_left(call);

    /* With no time limit of ours this waits. With one it only tries. */
    return LockAcquire(&wait->tag, wait->mode, false, left > 0) != LOCKACQUIRE_NOT_AVAIL ||
           block_for(wait, left);
}

static bool
block_and_watch(const Call *call, const Wait *wait)
{
    int users_left = LockTimeout;

    for (bool has_waited = false; call->watch; has_waited = true)
    {
        LockAcquireResult result = LockAcquire(&wait->tag, wait->mode, false, true);
        int pause;
        int left;

        /* The last wait was granted just as its time ran out, and the caller releases the lock only once. */
        if (has_waited && result == LOCKACQUIRE_ALREADY_HELD)
            LockRelease(&wait->tag, wait->mode, false);
        if (result != LOCKACQUIRE_NOT_AVAIL)
            return true;
        pause = call->watch->look(call->watch);
        left = milliseconds_left(call);
        if (pause == 0 || (left > 0 && left <= pause))
            break;
        if (block_for(wait, LockTimeout > 0 ? Min(pause, users_left) : pause))
            return true;
        /* The server's own timer starts anew with each of these waits. */
        if (LockTimeout > 0 && (users_left -= pause) <= 0)
            ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
                    errmsg("canceling statement due to lock timeout"));
    }
    return block_until_deadline(call, wait);
}

void
wait_for_relation(const Call *call, Oid relation, LOCKMODE mode)
{
    Wait wait = {.mode = mode};

    if (call->deadline == 0)
    {
        LockRelationOid(relation, mode);
        return;
    }
    SET_LOCKTAG_RELATION(wait.tag, MyDatabaseId, relation);
    if (!block_until_deadline(call, &wait))
        raise_timeout(call, describe_blocker(&wait), false);
    AcceptInvalidationMessages();
}

void
wait_for_lock(const Call *call, const LOCKTAG *lock, LOCKMODE mode)
{
    Wait wait = {*lock, mode};

    if (!block_and_watch(call, &wait))
        raise_timeout(call, describe_blocker(&wait), true);
}

bool
wait_in_queue(const Call *call, const LOCKTAG *queue)
{
    return block_and_watch(call, &(Wait){*queue, ExclusiveLock});
}

void
raise_queue_timeout(const Call *call, const LOCKTAG *queue, TransactionId writer)
{
    raise_timeout(call, describe_blocker(&(Wait){*queue, ExclusiveLock, writer}), true);
}

void
wait_a_moment(int milliseconds)
{
    (void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
                     PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
}

void
wait_for_writer(const Call *call, TransactionId writer)
{
    Wait wait = {.mode = ShareLock, .writer = writer};

    /* A standby has no lock to wait on for the primary's transactions. */
    while (RecoveryInProgress() && TransactionIdIsInProgress(writer))
    {
        if (call->deadline != 0 && GetCurrentTimestamp() >= call->deadline)
            raise_timeout(call, describe_blocker(&wait), true);
        wait_a_moment(STANDBY_POLL_MS);
    }

    /*
     * A released savepoint passes its rows to its parent. XactLockTableWait would go straight to the top
     * transaction, sleep through a rollback in between, and deadlock with the writer when that queues for the
     * key again.
     */
    for (TransactionId xid = writer; TransactionIdIsValid(xid) && TransactionIdIsInProgress(writer);
         xid = SubTransGetParent(xid))
    {
        SET_LOCKTAG_TRANSACTION(wait.tag, xid);
        if (!block_and_watch(call, &wait))
            raise_timeout(call, describe_blocker(&wait), true);
        LockRelease(&wait.tag, wait.mode, false);
    }
}

void
wait_within(const Call *call, void (*work)(void *), void *argument)
{
    int left = milliseconds_left(call);
    MemoryContext memory = CurrentMemoryContext;
    int settings;

    if (left == 0)
    {
        work(argument);
        return;
    }
    /* As a function's SET clause does it, so that a trigger's own SET LOCAL cannot keep our value. */
    settings = NewGUCNestLevel();
    set_config_option("lock_timeout", psprintf("%d", left), PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
                      0, false);
    PG_TRY();
    {
        work(argument);
        CHECK_FOR_INTERRUPTS();
    }
    PG_CATCH();
    {
        /* A trigger's own NOWAIT has the same code. */
        if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE || GetCurrentTimestamp() < call->deadline)
            PG_RE_THROW();
        /* The work writes, so it has no subtransaction, and nothing may be read to find out who it waited
         * for. */
        MemoryContextSwitchTo(memory);
        FlushErrorState();
        raise_timeout(call, "another transaction", false);
    }
    PG_END_TRY();
    AtEOXact_GUC(true, settings);
}
