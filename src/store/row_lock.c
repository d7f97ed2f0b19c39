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

/* One of the other transactions that have the row locked, or are changing it. */
static TransactionId
holder_of(HeapTupleHeader header, Buffer buffer)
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
        return xmax;

    count =
        GetMultiXactIdMembers(xmax, &members, HEAP_LOCKED_UPGRADED(flags), HEAP_XMAX_IS_LOCKED_ONLY(flags));
    for (int i = 0; i < count; i++)
        if (!TransactionIdIsCurrentTransactionId(members[i].xid) && TransactionIdIsInProgress(members[i].xid))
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
        attempt->holder = holder_of(attempt->tuple.t_data, buffer);
    ReleaseBuffer(buffer);
}

bool
row_lock(const Call *call, const OpenTable *open, ItemPointerData tid, LockTupleMode mode, Patience patience)
{
    Attempt attempt = {open->relation, {.t_self = tid}, mode, LockWaitSkip};

    try_lock(&attempt);
    if (attempt.result == TM_WouldBlock && patience == WAIT_IF_BUSY)
    {
        attempt.policy = LockWaitBlock;
        wait_within(call, try_lock, &attempt, attempt.holder);
    }
    return attempt.result == TM_Ok;
}
