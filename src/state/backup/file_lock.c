/*
 * Locking a files_key.
 *
 * Each takes an entry of the server's lock table. So past max_locks_per_transaction of them, a transaction
 * takes one lock on all files instead. For that to conflict, the others hold it in a weaker mode.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "state/backup/file_lock.h"
#include "store/store.h"
#include "store/wait.h"

static const struct
{
    LOCKMODE whole;
    LOCKMODE part;
} modes[] = {
    [NAMING_FILES] = {ShareLock, RowShareLock},
    [CONDEMNING_FILES] = {ExclusiveLock, RowExclusiveLock},
};

static FullTransactionId counted_transaction;
static int locks_taken;

/* False if the transaction has no room for it. */
static bool
lock_one(Call *call, Span files_key, LOCKMODE mode)
{
    LOCKTAG lock = advisory_lock(FILE_NAME_LOCKS, span_hash(files_key, 0));
    LockAcquireResult result;

    if (!FullTransactionIdEquals(counted_transaction, GetTopFullTransactionId()))
        locks_taken = 0;
    counted_transaction = GetTopFullTransactionId();
    if (locks_taken == max_locks_per_xact)
        return false;

    result = LockAcquire(&lock, mode, false, true);
    if (result == LOCKACQUIRE_NOT_AVAIL)
        wait_for_lock(call, &lock, mode);
    locks_taken += result == LOCKACQUIRE_OK || result == LOCKACQUIRE_NOT_AVAIL;
    return true;
}

/* The lock on all comes last, so that a call which waits for one files_key is in the way of no other. */
void
files_lock(Call *call, Span files_key, FileWork work)
{
    LOCKTAG all = advisory_lock(FILE_NAME_LOCKS, 0);
    ResourceOwner statement = CurrentResourceOwner;

    /* A cursor loses its own locks when a later fetch fails, while the rows that it has written stay. */
    CurrentResourceOwner = CurTransactionResourceOwner;
    wait_for_lock(call, &all,
                  lock_one(call, files_key, modes[work].whole) ? modes[work].part : modes[work].whole);
    CurrentResourceOwner = statement;
    store_refresh(call);
}
