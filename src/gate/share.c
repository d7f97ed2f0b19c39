/* Sharing a key among claims, and waiting for those who share it. */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "gate/item_table.h"
#include "gate/key_state.h"
#include "gate/prefix_pause.h"
#include "gate/share.h"
#include "store/wait.h"

/*
 * The hashes of the keys that this transaction has shared. Each takes an entry of the server's lock table, so
 * past max_locks_per_transaction of them it holds a key as a writer does.
 */
static uint64 *shared_keys;
static int shared_key_count;

static void
forget_shared_keys(XactEvent event pg_attribute_unused(), void *unused pg_attribute_unused())
{
    shared_key_count = 0;
}

void
shares_init(void)
{
    shared_keys = MemoryContextAlloc(TopMemoryContext, max_locks_per_xact * sizeof *shared_keys);
    RegisterXactCallback(forget_shared_keys, NULL);
}

static bool
make_room_for(const Key *key)
{
    for (int i = 0; i < shared_key_count; i++)
        if (shared_keys[i] == key->hash)
            return true;
    if (shared_key_count == max_locks_per_xact)
        return false;
    shared_keys[shared_key_count++] = key->hash;
    return true;
}

static bool
can_be_shared(const Key *key)
{
    return key->exists && fence_source(key) == FENCE_NONE && key_mode(key) == KEY_RUNNING;
}

/* The caller holds the share lock or has locked the key, so a prefix pause that is not seen here waits for
 * it. */
static bool
may_share(const Key *key)
{
    return can_be_shared(key) && !TransactionIdIsValid(prefix_pause_pending(key->call, key->name)) &&
           !key_is_paused(key) && make_room_for(key);
}

/*
 * A share must last as long as the claim's row, so it belongs to the transaction or savepoint. The
 * statement's own locks can go sooner: a cursor loses them when a later fetch fails.
 */
static LockAcquireResult
take_share(const Key *key, Patience patience)
{
    LOCKTAG claims = advisory_lock(KEY_SHARE_LOCKS, key->hash);
    ResourceOwner statement = CurrentResourceOwner;
    LockAcquireResult result = LOCKACQUIRE_OK;

    CurrentResourceOwner = CurTransactionResourceOwner;
    if (patience == WAIT_IF_BUSY)
        wait_for_lock(key->call, &claims, SHARING_CLAIMS);
    else
        result = LockAcquire(&claims, SHARING_CLAIMS, false, true);
    CurrentResourceOwner = statement;
    return result;
}

static void
give_share_back(const Key *key)
{
    LOCKTAG claims = advisory_lock(KEY_SHARE_LOCKS, key->hash);
    ResourceOwner statement = CurrentResourceOwner;

    CurrentResourceOwner = CurTransactionResourceOwner;
    LockRelease(&claims, SHARING_CLAIMS, false);
    CurrentResourceOwner = statement;
}

/* Waits for no writer of the row. */
static bool
share_if_idle(Key *key, Patience patience)
{
    LockAcquireResult result = take_share(key, patience);

    if (result == LOCKACQUIRE_NOT_AVAIL)
        return false;
    /* With the lock held since an earlier claim, no one else's open write can be a fence or a pause. */
    if (result != LOCKACQUIRE_OK)
        key_read(key);
    if ((result != LOCKACQUIRE_OK || key_peek(key)) && may_share(key))
        return true;
    give_share_back(key);
    return false;
}

bool
key_share(Key *key)
{
    key_begin_write(key);
    if (share_if_idle(key, SKIP_IF_BUSY))
        return true;

    for (key_await(key); may_share(key); key_await(key))
    {
        /* The holder of the row keeps everyone out already. */
        bool shares = TransactionIdIsCurrentTransactionId(key->row.xmin) ||
                      take_share(key, SKIP_IF_BUSY) != LOCKACQUIRE_NOT_AVAIL;

        /* Whoever keeps claims out needs the queue next, so the wait for them is outside it. */
        key_leave(key);
        if (shares || share_if_idle(key, WAIT_IF_BUSY))
            return true;
    }
    key_settle(key);
    return false;
}

void
key_lock_alone(Key *key)
{
    LOCKTAG claims = advisory_lock(KEY_SHARE_LOCKS, key->hash);

    key_lock(key);
    while (can_be_shared(key) && !key->keeps_claims_out)
    {
        key->keeps_claims_out =
            LockAcquire(&claims, KEEPING_CLAIMS_OUT, false, true) != LOCKACQUIRE_NOT_AVAIL;
        if (key->keeps_claims_out)
            return;
        /* A transaction that has claimed may go on to write the key, so we wait outside the queue. */
        key_leave(key);
        wait_for_lock(key->call, &claims, KEEPING_CLAIMS_OUT);
        /* key_lock gives this up to wait for a prefix pause, which may be waiting for one who will claim. */
        key->keeps_claims_out = true;
        key_lock(key);
    }
}

void
key_await_claims(Key *key)
{
    LOCKTAG claims = advisory_lock(KEY_SHARE_LOCKS, key->hash);

    AssertHeld(!key->in_queue);
    wait_for_lock(key->call, &claims, KEEPING_CLAIMS_OUT);
    LockRelease(&claims, KEEPING_CLAIMS_OUT, false);
}

void
key_require_claims_seen(const Key *key)
{
    RowScan scan;
    Row item;

    AssertHeld(key_is_locked(key));
    if (!IsolationUsesXactSnapshot() || !key->exists)
        return;
    /* A claim may have committed between key_lock and the lock that keeps claims out. */
    store_refresh(key->call);
    scan_begin(key->call, &scan, &(Range){&item_table, 1, {key->datum}});
    while (scan_next(&scan, &item))
        key_require_seen(key, &item);
    scan_end(&scan);
}
