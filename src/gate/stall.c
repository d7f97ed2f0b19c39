/* Finding the transactions that hold up a takeover, and ending those that have stalled. */
#include "postgres.h"

#include "access/subtrans.h"
#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "commands/progress.h"
#include "pgstat.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/resowner.h"
#include "utils/wait_event.h"

#include "compat/processes.h"
#include "gate/lease.h"
#include "gate/share.h"
#include "gate/stall.h"
#include "store/wait.h"

/* A worker counts as waiting for its client if it is seen so each time, and its COPY gets no further. */
#define GLANCES 10
#define MILLISECONDS_BETWEEN_GLANCES 10

/* A longer wait than deadlock_timeout, so that the server still looks for deadlocks. */
#define LEAST_QUIET_MILLISECONDS (DeadlockTimeout + 100)
#define MOST_QUIET_MILLISECONDS (24 * 3600 * 1000)

typedef struct Holder
{
    int pid;
    LocalTransactionId transaction;
    TimestampTz since; /* it has held the key at least this long */
} Holder;

typedef struct Takeover
{
    Watch watch;
    const Key *key;
    int64 ttl;
    bool force;
    List *holders;     /* at the last look */
    int64 least_pause; /* in milliseconds */
} Takeover;

void
stall_mark_repair(void)
{
    LOCKTAG repair = advisory_lock(REPAIR_LOCKS, MyProcPid);
    ResourceOwner statement = CurrentResourceOwner;

    CurrentResourceOwner = CurTransactionResourceOwner;
    LockAcquire(&repair, ShareLock, false, false);
    CurrentResourceOwner = statement;
}

static bool
is_repair(const Holder *holder)
{
    LOCKTAG repair = advisory_lock(REPAIR_LOCKS, holder->pid);
    int count;

    GetLockConflicts(&repair, ExclusiveLock, &count);
    return count > 0;
}

/* A prepared transaction has no process, and is left out. */
static List *
add_holder(List *holders, const Takeover *takeover, const PGPROC *process, TimestampTz since)
{
    Holder *holder = palloc(sizeof *holder);
    const ListCell *cell;

    if (process == NULL || process->pid == 0)
        return holders;
    *holder = (Holder){process->pid, transaction_in(process), since};
    foreach (cell, takeover->holders)
    {
        const Holder *seen = lfirst(cell);

        if (seen->pid == holder->pid && seen->transaction == holder->transaction)
            holder->since = Min(since, seen->since);
    }
    return lappend(holders, holder);
}

/* Claims leave no time in the key's row, so theirs counts from when they are first seen. */
static List *
holders_of(const Takeover *takeover, Key *key)
{
    LOCKTAG claims = advisory_lock(KEY_SHARE_LOCKS, key->hash);
    TransactionId writer = key_read_newest(key);
    TimestampTz now = GetCurrentTimestamp();
    List *holders = NIL;
    int count;
    const VirtualTransactionId *sharers = GetLockConflicts(&claims, KEEPING_CLAIMS_OUT, &count);

    for (int i = 0; i < count; i++)
        holders = add_holder(holders, takeover, process_running(sharers[i]), now);
    if (TransactionIdIsValid(writer) && TransactionIdIsInProgress(writer))
    {
        const PGPROC *process = BackendPidGetProc(BackendXidGetPid(SubTransGetTopmostTransaction(writer)));

        holders = add_holder(holders, takeover, process, key_held_since(key, writer));
        /* The process may have gone on to its next transaction before that was looked up. */
        if (!TransactionIdIsInProgress(writer))
            return NIL;
    }
    return holders;
}

/* By the rules of pg_terminate_backend, which would raise an error. */
static bool
may_end(const PGPROC *process)
{
    return OidIsValid(process->roleId) && (superuser() || !superuser_arg(process->roleId)) &&
           (has_privs_of_role(GetUserId(), process->roleId) ||
            has_privs_of_role(GetUserId(), ROLE_PG_SIGNAL_BACKEND)) &&
           DatumGetBool(DirectFunctionCall2(has_function_privilege_id,
                                            ObjectIdGetDatum(F_PG_TERMINATE_BACKEND),
                                            CStringGetTextDatum("EXECUTE")));
}

static bool
waits_for_client(const Holder *holder, const PGPROC *process)
{
    uint32 event = *(volatile const uint32 *) &process->wait_event_info;

    return (event == WAIT_EVENT_CLIENT_READ || event == WAIT_EVENT_CLIENT_WRITE) &&
           process->pid == holder->pid && transaction_in(process) == holder->transaction;
}

/* Of the COPY that it runs, or 0. */
static int64
bytes_copied(const Holder *holder)
{
    int64 bytes = 0;

    pgstat_clear_backend_activity_snapshot();
    for (int i = pgstat_fetch_stat_numbackends(); i > 0; i--)
    {
        const PgBackendStatus *status = backend_status_at(i);

        if (status && status->st_procpid == holder->pid &&
            status->st_progress_command == PROGRESS_COMMAND_COPY)
            bytes = status->st_progress_param[PROGRESS_COPY_BYTES_PROCESSED];
    }
    pgstat_clear_backend_activity_snapshot();
    return bytes;
}

static bool
has_stalled(const Holder *holder, const PGPROC *process)
{
    int64 bytes = bytes_copied(holder);

    for (int i = 0; i < GLANCES && waits_for_client(holder, process); i++)
        wait_a_moment(MILLISECONDS_BETWEEN_GLANCES);
    return waits_for_client(holder, process) && bytes_copied(holder) == bytes;
}

static bool
may_take_over(const Takeover *takeover, Key *key)
{
    if (takeover->force)
        return true;
    store_open(key->call, &lease_table, AccessShareLock);
    store_refresh(key->call);
    key_read(key);
    return !lease_is_live(key);
}

static void
end_if_stalled(const Takeover *takeover, Key *key, const Holder *holder)
{
    const PGPROC *process = BackendPidGetProc(holder->pid);

    if (process && may_end(process) && has_stalled(holder, process) && may_take_over(takeover, key) &&
        !is_repair(holder) && waits_for_client(holder, process))
    {
        ereport(LOG, errmsg("ckpt.lease_acquire ends backend %d, which has stalled while it holds key %s",
                            holder->pid, text_quoted(key->name)));
        DirectFunctionCall2(pg_terminate_backend, Int32GetDatum(holder->pid), Int64GetDatum(0));
    }
}

/* Ends those who have stalled. Returns the microseconds until the next one has had its time, or 0 if one has.
 */
static int64
visit_holders(Takeover *takeover)
{
    int64 soonest = takeover->ttl;
    const ListCell *cell;
    Call call;
    Key key;

    call_begin_within(&call, takeover->key->call);
    key_init(&key, &call, takeover->key->name);
    takeover->holders = holders_of(takeover, &key);
    foreach (cell, takeover->holders)
    {
        const Holder *holder = lfirst(cell);
        int64 left = holder->since + takeover->ttl - GetCurrentTimestamp();

        if (left <= 0)
            end_if_stalled(takeover, &key, holder);
        soonest = Min(soonest, Max(left, 0));
    }
    call_end(&call);
    return soonest;
}

/*
 * Looks again when a holder can have had its time. Behind others in the queue, each look costs the takeover
 * its place. So there the looks get rarer, until one pause is long enough to reach the head.
 */
static int
look(Watch *watch)
{
    Takeover *takeover = (Takeover *) watch;
    int64 soonest = visit_holders(takeover);
    int64 pause = soonest > 0 ? soonest / 1000 + 1 : LEAST_QUIET_MILLISECONDS;

    if (!takeover->key->in_queue)
    {
        pause = Max(pause, takeover->least_pause);
        takeover->least_pause = Min(2 * pause, MOST_QUIET_MILLISECONDS);
    }
    return (int) Min(pause, MOST_QUIET_MILLISECONDS);
}

void
stall_lock_past(Key *key, int64 ttl, bool force)
{
    Takeover takeover = {{look}, key, ttl, force};

    key->call->watch = &takeover.watch;
    key_lock_alone(key);
    key->call->watch = NULL;
}
