#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "gate/key.h"
#include "store/wait.h"

#define REMEMBERED_KEYS 1024

/*
 * Where this transaction left the rows that it wrote. The index would lead through every version that it has
 * made, which nothing can remove before it ends. An entry is only a hint, and is checked against the row.
 */
static struct
{
    TransactionId xid;
    uint64 hash;
    ItemPointerData tid;
} own_rows[REMEMBERED_KEYS];

void
key_init(Key *key, Call *call, Span name)
{
    key->call = call;
    key->name = name;
    key->datum = span_to_datum(name);
    key->hash = hash_bytes_extended((const unsigned char *) name.data, (int) name.len, 0);
    key->in_queue = false;
}

static bool
find_own_row(Key *key)
{
    int slot = (int) (key->hash % REMEMBERED_KEYS);

    return own_rows[slot].hash == key->hash && TransactionIdIsValid(own_rows[slot].xid) &&
           own_rows[slot].xid == GetTopTransactionIdIfAny() &&
           store_fetch(key->call, KEY_TABLE, own_rows[slot].tid, &key->row) &&
           TransactionIdIsCurrentTransactionId(key->row.xmin) &&
           span_equal(row_span(&key->row, KEY_NAME), key->name);
}

static bool
find_row(Key *key, Snapshot snapshot)
{
    return store_find(key->call, &(Range){&keys_by_name, 1, {key->datum}, .snapshot = snapshot}, &key->row);
}

static void
set_found(Key *key, bool found)
{
    key->exists = found;
    if (found)
        return;
    ROW_BUILD(&key->row, KEY_TABLE, some(key->datum), some(CharGetDatum(FENCE_NONE)));
    row_set(&key->row, KEY_BOOKMARK_REVISION, some(Int64GetDatum(0)));
    row_set(&key->row, KEY_HAS_BOOKMARK, some(BoolGetDatum(false)));
    row_set(&key->row, KEY_CHAIN_LENGTH, some(Int64GetDatum(0)));
}

void
key_read(Key *key)
{
    set_found(key, find_own_row(key) || find_row(key, NULL));
}

/* Finds the row whether or not its writer has committed, and names that writer if it is still at work. */
static bool
find_newest_row(Key *key, TransactionId *writer)
{
    SnapshotData dirty;
    bool found;

    InitDirtySnapshot(dirty);
    found = find_row(key, &dirty);
    *writer = !found ? InvalidTransactionId : TransactionIdIsValid(dirty.xmin) ? dirty.xmin : dirty.xmax;
    return found;
}

static LOCKTAG
queue_of(const Key *key)
{
    LOCKTAG queue;

    SET_LOCKTAG_ADVISORY(queue, MyDatabaseId, (uint32) (key->hash >> 32), (uint32) key->hash,
                         KEY_QUEUE_LOCKS);
    return queue;
}

/*
 * When a writer ends, all who wait on its row race for the next version, and a takeover could lose for ever.
 * So callers line up on a heavyweight lock, which is fair, and only the first of them waits on the row. That
 * also settles who creates the row of a new key.
 */
static bool
await_row(Key *key)
{
    LOCKTAG queue = queue_of(key);
    TransactionId writer;

    /* The key's holder must not queue: those ahead of it are waiting for it. */
    if (find_own_row(key))
        return true;
    if (LockAcquire(&queue, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
    {
        if (find_newest_row(key, &writer) && TransactionIdIsCurrentTransactionId(key->row.xmin))
            return true;
        if (!wait_in_queue(key->call, &queue))
        {
            find_newest_row(key, &writer);
            raise_queue_timeout(key->call, key->name, &queue, writer);
        }
    }
    key->in_queue = true;

    for (;;)
    {
        if (find_newest_row(key, &writer))
        {
            if (!TransactionIdIsValid(writer))
                return true;
            wait_for_writer(key->call, key->name, writer);
            continue;
        }
        /* A dirty scan misses a row whose writer moves it and commits during the scan. A snapshot does not.
         */
        store_refresh(key->call);
        if (!find_row(key, NULL))
            return false;
    }
}

void
key_await(Key *key)
{
    set_found(key, await_row(key));
    store_refresh(key->call);
}

void
key_lock(Key *key)
{
    call_require_writable(key->call);
    store_open(key->call, KEY_TABLE, RowExclusiveLock);
    key_await(key);

    if (IsolationUsesXactSnapshot() && key->exists && !TransactionIdIsCurrentTransactionId(key->row.xmin) &&
        XidInMVCCSnapshot(key->row.xmin, GetTransactionSnapshot()))
        ereport(
            ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not serialize access to key %s due to a concurrent write", text_quoted(key->name)),
            errhint("Retry the transaction."));
}

void
key_save(Key *key, KeyChange change)
{
    int slot = (int) (key->hash % REMEMBERED_KEYS);

    if (change >= KEY_WRITTEN)
    {
        row_set(&key->row, KEY_LAST_WRITE_AT, some_now());
        call_notify(key->call, key->name);
    }
    if (change == KEY_MOVED)
        row_set(&key->row, KEY_LAST_MOVED_AT, row_nullable(&key->row, KEY_LAST_WRITE_AT));

    if (key->exists)
        store_update(key->call, &key->row);
    else
        store_insert(key->call, &key->row);

    own_rows[slot].xid = GetTopTransactionIdIfAny();
    own_rows[slot].hash = key->hash;
    own_rows[slot].tid = key->row.tid;
    key_leave(key);
}

void
key_leave(Key *key)
{
    LOCKTAG queue = queue_of(key);

    if (key->in_queue)
        LockRelease(&queue, ExclusiveLock, false);
    key->in_queue = false;
}

void
key_walk_begin(KeyWalk *walk, Call *call, Span from)
{
    walk->call = call;
    walk->outer = CurrentMemoryContext;
    walk->visit = AllocSetContextCreate(walk->outer, "ckpt key", ALLOCSET_DEFAULT_SIZES);
    scan_begin(call, &walk->scan, &(Range){&keys_by_name, 0, {span_to_datum(from)}, .has_lower_bound = true});
}

bool
key_walk_next(KeyWalk *walk, Key *key)
{
    MemoryContextSwitchTo(walk->outer);
    MemoryContextReset(walk->visit);
    if (!scan_next(&walk->scan, &key->row))
        return false;
    MemoryContextSwitchTo(walk->visit);
    key_init(key, walk->call, row_span(&key->row, KEY_NAME));
    key->exists = true;
    return true;
}

void
key_walk_end(KeyWalk *walk)
{
    MemoryContextSwitchTo(walk->outer);
    scan_end(&walk->scan);
    MemoryContextDelete(walk->visit);
}
