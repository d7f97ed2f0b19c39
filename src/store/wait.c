#include "postgres.h"

#include "access/subtrans.h"
#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "store/wait.h"

#define STANDBY_POLL_MS 10

typedef struct Wait
{
    LOCKTAG tag;
    LOCKMODE mode;
    TransactionId writer;
    Span key; /* its data is NULL in a wait for a table */
} Wait;

/* The process that holds the lock against mode: 0 for a prepared transaction, -1 for none. */
static int
holder_of(const LOCKTAG *tag, LOCKMODE mode)
{
    const LockData *status = GetLockStatusData();
    LOCKMASK conflicts = GetLockTagsMethodTable(tag)->conflictTab[mode];

    for (int i = 0; i < status->nelements; i++)
        if (memcmp(&status->locks[i].locktag, tag, sizeof *tag) == 0 &&
            (status->locks[i].holdMask & conflicts) && status->locks[i].pid != MyProcPid)
            return status->locks[i].pid;
    return -1;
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
    TransactionId top = InvalidTransactionId;
    int pid = -1;

    if (RecoveryInProgress())
        return "a transaction on the primary";
    if (TransactionIdIsValid(wait->writer) && TransactionIdIsInProgress(wait->writer))
    {
        LOCKTAG tag;

        top = SubTransGetTopmostTransaction(wait->writer);
        SET_LOCKTAG_TRANSACTION(tag, top);
        pid = holder_of(&tag, ShareLock);
    }
    if (pid < 0)
        pid = holder_of(&wait->tag, wait->mode);
    if (pid < 0)
        return "a transaction that has just ended";
    return pid > 0 ? psprintf("backend %d", pid) : describe_prepared(top);
}

static void
raise_timeout(const Call *call, const Wait *wait)
{
    const char *blocker = describe_blocker(wait);

    ereport(ERROR, errcode(ERRCODE_TIMED_OUT),
            errmsg("the timeout of ckpt.%s ran out while %s held %s", call->name, blocker,
                   wait->key.data ? psprintf("key %s", text_quoted(wait->key)) : "a lock on the catalog"),
            errhint("Nothing changed. Retry, or end that transaction if it is stalled."));
}

static void
block(const Wait *wait)
{
    if (wait->tag.locktag_type == LOCKTAG_RELATION)
        LockRelationOid(wait->tag.locktag_field2, wait->mode);
    else
        LockAcquire(&wait->tag, wait->mode, false, false);
}

/* Returns false if the time ran out. The server's own timer keeps the wait fair and open to deadlock
 * detection. */
static bool
block_for(const Wait *wait, int milliseconds)
{
    MemoryContext memory = CurrentMemoryContext;
    int users_timeout = LockTimeout;
    volatile bool granted = true;

    LockTimeout = milliseconds;
    PG_TRY();
    {
        block(wait);
        /* The timer may have fired just as the lock was granted. */
        CHECK_FOR_INTERRUPTS();
    }
    PG_CATCH();
    {
        LockTimeout = users_timeout;
        if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE)
            PG_RE_THROW();
        /* The server has already left the lock's queue, and the caller raises another error at once. */
        MemoryContextSwitchTo(memory);
        FlushErrorState();
        granted = false;
    }
    PG_END_TRY();
    LockTimeout = users_timeout;
    return granted;
}

static bool
block_until_deadline(const Call *call, const Wait *wait)
{
    long left = call->deadline ? TimestampDifferenceMilliseconds(GetCurrentTimestamp(), call->deadline) : 0;

    if (call->deadline != 0 && (LockTimeout == 0 || LockTimeout >= left))
        return block_for(wait, (int) Max(left, 1));
    block(wait);
    return true;
}

void
wait_for_relation(const Call *call, Oid relation, LOCKMODE mode)
{
    Wait wait = {.mode = mode};

    SET_LOCKTAG_RELATION(wait.tag, MyDatabaseId, relation);
    if (!block_until_deadline(call, &wait))
        raise_timeout(call, &wait);
}

bool
wait_in_queue(const Call *call, const LOCKTAG *queue)
{
    return block_until_deadline(call, &(Wait){*queue, ExclusiveLock});
}

void
raise_queue_timeout(const Call *call, Span key, const LOCKTAG *queue, TransactionId writer)
{
    raise_timeout(call, &(Wait){*queue, ExclusiveLock, writer, key});
}

void
wait_for_writer(const Call *call, Span key, TransactionId writer)
{
    Wait wait = {.mode = ShareLock, .writer = writer, .key = key};

    /* A standby has no lock to wait on for the primary's transactions. */
    while (RecoveryInProgress() && TransactionIdIsInProgress(writer))
    {
        if (call->deadline != 0 && GetCurrentTimestamp() >= call->deadline)
            raise_timeout(call, &wait);
        (void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, STANDBY_POLL_MS,
                         PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
        CHECK_FOR_INTERRUPTS();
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
        if (!block_until_deadline(call, &wait))
            raise_timeout(call, &wait);
        LockRelease(&wait.tag, wait.mode, false);
    }
}
