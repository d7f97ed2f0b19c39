#include "postgres.h"

#include "access/xact.h"

#include "gate/item_table.h"
#include "gate/share.h"
#include "gate/standing.h"
#include "store/wait.h"

/* Each takes an entry of the server's lock table. A transaction holds any further keys as a writer does. */
#define MAX_SHARED_KEYS 64

static uint64 shared_keys[MAX_SHARED_KEYS];
static int shared_key_count;

static void
forget_shared_keys(XactEvent event pg_attribute_unused(), void *unused pg_attribute_unused())
{
    shared_key_count = 0;
}

void
shares_init(void)
{
    RegisterXactCallback(forget_shared_keys, NULL);
}

static bool
make_room_for(const Key *key)
{
    for (int i = 0; i < shared_key_count; i++)
        if (shared_keys[i] == key->hash)
            return true;
    if (shared_key_count == MAX_SHARED_KEYS)
        return false;
    shared_keys[shared_key_count++] = key->hash;
    return true;
}

static bool
can_be_shared(const Key *key)
{
    return key->exists && fence_source(key) == FENCE_NONE && key_mode(key) == KEY_RUNNING;
}

static bool
try_lock(const LOCKTAG *claims, LOCKMODE mode)
{
    return LockAcquire(claims, mode, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

static bool
share_at_once(Key *key, const LOCKTAG *claims)
{
    LockAcquireResult result = LockAcquire(claims, SHARING_CLAIMS, false, true);

    if (result == LOCKACQUIRE_NOT_AVAIL)
        return false;
    /* With the lock held since an earlier claim, no one else's open write can be a fence or a pause. */
    if (result != LOCKACQUIRE_OK)
        key_read(key);
    if ((result != LOCKACQUIRE_OK || key_peek(key)) && can_be_shared(key) && make_room_for(key))
        return true;
    LockRelease(claims, SHARING_CLAIMS, false);
    return false;
}

bool
key_share(Key *key)
{
    LOCKTAG claims = advisory_lock(KEY_SHARE_LOCKS, key->hash);

    call_require_writable(key->call);
    store_open(key->call, &key_table, RowExclusiveLock);
    if (share_at_once(key, &claims))
        return true;

    for (key_await(key); can_be_shared(key) && make_room_for(key); key_await(key))
    {
        /* The holder of the row keeps everyone out already. */
        bool shares = TransactionIdIsCurrentTransactionId(key->row.xmin) || try_lock(&claims, SHARING_CLAIMS);

        key_leave(key);
        if (shares)
            return true;
        /* Whoever keeps claims out needs the queue next, so we wait outside it. */
        wait_for_lock(key->call, &claims, SHARING_CLAIMS);
        LockRelease(&claims, SHARING_CLAIMS, false);
    }
    if (key->exists)
        key_require_seen(key, &key->row);
    return false;
}

void
key_lock_alone(Key *key)
{
    LOCKTAG claims = advisory_lock(KEY_SHARE_LOCKS, key->hash);

    key_lock(key);
    if (!can_be_shared(key))
        return;
    if (!try_lock(&claims, KEEPING_CLAIMS_OUT))
    {
        /* A transaction that has claimed may go on to write the key, so we wait outside the queue. */
        key_leave(key);
        wait_for_lock(key->call, &claims, KEEPING_CLAIMS_OUT);
        key_lock(key);
    }
    key->keeps_claims_out = true;
}

void
key_require_claims_seen(const Key *key)
{
    RowScan scan;
    Row item;

    if (!IsolationUsesXactSnapshot() || !key->exists || !table_is_installed(&item_table))
        return;
    /* A claim may have committed between key_lock and the lock that keeps claims out. */
    store_refresh(key->call);
    scan_begin(key->call, &scan, &(Range){&item_table, 1, {key->datum}});
    while (scan_next(&scan, &item))
        key_require_seen(key, &item);
    scan_end(&scan);
}
