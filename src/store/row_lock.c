/* Locking one row within the call's deadline. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/multixact.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "storage/procarray.h"

#include "store/row_lock.h"
#include "store/wait.h"

typedef struct Attempt
{
    Relation relation;
    HeapTupleData tuple;
    LockTupleMode mode;
    LockWaitPolicy policy;
    TM_Result result;
    TransactionId holder; /* after TM_WouldBlock */
} Attempt;

/* One of the other transactions whose lock on the row, or change to it, is in the way. */
static TransactionId
holder_of(HeapTupleHeader header, Buffer buffer, LockTupleMode mode)
{
    TransactionId xmax;
    uint16 flags;
    MultiXactMember *members;
    int count;

    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    xmax = HeapTupleHeaderGetRawXmax(header);
    flags = header->t_infomask;
    LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
    if (!(flags & HEAP_XMAX_IS_MULTI))
        return TransactionIdIsNormal(xmax) && !TransactionIdIsCurrentTransactionId(xmax) &&
                       TransactionIdIsInProgress(xmax)
                   ? xmax
                   : InvalidTransactionId;

    count =
        GetMultiXactIdMembers(xmax, &members, HEAP_LOCKED_UPGRADED(flags), HEAP_XMAX_IS_LOCKED_ONLY(flags));
    for (int i = 0; i < count; i++)
        if ((mode == LockTupleExclusive || members[i].status != MultiXactStatusForKeyShare) &&
            !TransactionIdIsCurrentTransactionId(members[i].xid) && TransactionIdIsInProgress(members[i].xid))
            return members[i].xid;
    return InvalidTransactionId;
}

static void
try_lock(void *argument)
{
    Attempt *attempt = argument;
    TM_FailureData failure;
    Buffer buffer;

    attempt->result = heap_lock_tuple(attempt->relation, &attempt->tuple, GetCurrentCommandId(true),
                                      attempt->mode, attempt->policy, false, &buffer, &failure);
    if (attempt->result == TM_WouldBlock)
        attempt->holder = holder_of(attempt->tuple.t_data, buffer, attempt->mode);
    ReleaseBuffer(buffer);
}

bool
row_lock(const Call *call, const OpenTable *open, ItemPointerData tid, LockTupleMode mode, Patience patience)
{
    Attempt attempt = {open->relation, {.t_self = tid}, mode, LockWaitSkip};

    AssertHeld(store_holds(open, RowExclusiveLock));
    try_lock(&attempt);
    while (attempt.result == TM_WouldBlock && patience == WAIT_IF_BUSY)
    {
        /* The server's own wait would start its timer anew for each transaction that shares the row. */
        if (call->deadline != 0 && TransactionIdIsValid(attempt.holder))
            wait_for_writer(call, attempt.holder);
        else
            attempt.policy = LockWaitBlock;
        wait_within(call, try_lock, &attempt);
    }
    return attempt.result == TM_Ok;
}
