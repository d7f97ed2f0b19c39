/* Reading, locking and writing a key's row. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "gate/key.h"
#include "gate/key_state.h"
#include "gate/prefix_pause.h"
#include "gate/progress.h"
#include "store/executor.h"
#include "store/wait.h"

Table key_table = {
    "key_data",
    {
        [KEY_NAME] = {"key", TEXTOID},
        [KEY_FENCE_SOURCE] = {"fence_source", CHAROID},
        [KEY_FENCE] = {"fence", NUMERICOID},
        [KEY_HOLDER] = {"holder", TEXTOID},
        [KEY_CURSOR_ID] = {"cursor_id", NUMERICOID},
        [KEY_CURSOR_TOKEN] = {"cursor_token", NUMERICOID},
        [KEY_CURSOR_FROM] = {"cursor_from", NUMERICOID},
        [KEY_CURSOR_DIGEST] = {"cursor_digest", BYTEAOID},
        [KEY_CURSOR_PEAK] = {"cursor_peak", NUMERICOID},
        [KEY_CURSOR_UPDATED_AT] = {"cursor_updated_at", TIMESTAMPTZOID},
        [KEY_NAMESPACE] = {"namespace", JSONBOID},
        [KEY_BOOKMARK_REVISION] = {"bookmark_revision", INT8OID},
        [KEY_HAS_BOOKMARK] = {"has_bookmark", BOOLOID},
        [KEY_BOOKMARK_TID] = {"bookmark_tid", TIDOID},
        [KEY_CHAIN_LENGTH] = {"chain_length", INT8OID},
        [KEY_LAST_WRITE_AT] = {"last_write_at", TIMESTAMPTZOID},
        [KEY_LAST_MOVED_AT] = {"last_moved_at", TIMESTAMPTZOID},
        [KEY_HELD_SINCE] = {"held_since", TIMESTAMPTZOID},
    },
    {{1, {KEY_NAME}}},
};

void
key_init(Key *key, Call *call, Span name)
{
    key->call = call;
    key->name = name;
    key->datum = span_to_datum(name);
    key->hash = span_hash(name, 0);
    key->in_queue = false;
    key->is_being_created = false;
    key->keeps_claims_out = false;
}

static Range
range_of_key(const Key *key, Snapshot snapshot)
{
    return (Range){&key_table, 1, {key->datum}, .snapshot = snapshot};
}

static bool
find_row(Key *key, Snapshot snapshot)
{
    Range range = range_of_key(key, snapshot);

    return store_find(key->call, &range, &key->row);
}

static void
set_found(Key *key, bool found)
{
    key->exists = found;
    if (found)
        return;
    ROW_BUILD(&key->row, &key_table, some(key->datum),
              some(CharGetDatum(key_state_letter(KEY_RUNNING, FENCE_NONE))));
    row_set(&key->row, KEY_BOOKMARK_REVISION, some(Int64GetDatum(0)));
    row_set(&key->row, KEY_HAS_BOOKMARK, some(BoolGetDatum(false)));
    row_set(&key->row, KEY_CHAIN_LENGTH, some(Int64GetDatum(0)));
}

void
key_read(Key *key)
{
    set_found(key, find_row(key, NULL));
}

static bool
is_own_row(const Key *key)
{
    return key->exists && TransactionIdIsCurrentTransactionId(key->row.xmin);
}

/* The latest row is nearly always the snapshot's too. */
void
key_read_for_statement(Key *key)
{
    key_read(key);
    if (key->exists && !is_own_row(key) && ActiveSnapshotSet() &&
        XidInMVCCSnapshot(key->row.xmin, GetActiveSnapshot()))
    {
        store_use_statement_snapshot(key->call);
        key_read(key);
    }
}

bool
key_is_locked(const Key *key)
{
    return key->in_queue || is_own_row(key);
}

static bool
find_newest_row(Key *key, TransactionId *writer)
{
    return store_find_newest(key->call, range_of_key(key, NULL), &key->row, writer);
}

bool
key_peek(Key *key)
{
    Range range = range_of_key(key, NULL);
    TransactionId writer = InvalidTransactionId;

    key->exists = store_find_own(key->call, &range, &key->row) || find_newest_row(key, &writer);
    return key->exists && !TransactionIdIsValid(writer);
}

TransactionId
key_read_newest(Key *key)
{
    TransactionId writer;

    set_found(key, find_newest_row(key, &writer));
    return writer;
}

TimestampTz
key_held_since(const Key *key, TransactionId writer)
{
    Range range = range_of_key(key, SnapshotAny);
    TimestampTz since = GetCurrentTimestamp();
    bool found = false;
    RowScan scan;
    Row row;

    scan_begin(key->call, &scan, &range);
    while (!found && scan_next(&scan, &row))
        found = row.xmin == writer && row_has(&row, KEY_HELD_SINCE);
    if (found)
        since = Min(since, row_i64(&row, KEY_HELD_SINCE));
    scan_end(&scan);
    return since;
}

/*
 * When a writer ends, all who wait on its row race for the next version, and a takeover could lose for ever.
 * So callers line up on a heavyweight lock, which is fair, and only the first of them waits on the row. That
 * also settles who creates the row of a new key.
 */
static bool
await_row(Key *key)
{
    LOCKTAG queue = advisory_lock(KEY_QUEUE_LOCKS, key->hash);
    Range range = range_of_key(key, NULL);
    TransactionId writer;

    /* The key's holder must not queue: those ahead of it are waiting for it. */
    if (store_find_own(key->call, &range, &key->row))
        return true;
    if (LockAcquire(&queue, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
    {
        if (find_newest_row(key, &writer) && TransactionIdIsCurrentTransactionId(key->row.xmin))
            return true;
        if (!wait_in_queue(key->call, &queue))
        {
            find_newest_row(key, &writer);
            raise_queue_timeout(key->call, &queue, writer);
        }
    }
    key->in_queue = true;

    /* No one else can start a write now, so this ends once the writer that was ahead of the queue has. */
    for (;;)
    {
        if (find_newest_row(key, &writer))
        {
            if (!TransactionIdIsValid(writer))
                return true;
            wait_for_writer(key->call, writer);
            continue;
        }
        /* A scan misses a row whose writer moves it and commits meanwhile, which cannot happen twice. */
        if (!find_row(key, SnapshotSelf))
            return false;
    }
}

void
key_await(Key *key)
{
    set_found(key, await_row(key));
    /* The call's later reads must see all that the writer it waited for has committed. */
    store_refresh(key->call);
}

void
key_require_seen(const Key *key, const Row *row)
{
    if (IsolationUsesXactSnapshot() && !TransactionIdIsCurrentTransactionId(row->xmin) &&
        XidInMVCCSnapshot(row->xmin, GetTransactionSnapshot()))
        ereport(
            ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not serialize access to key %s due to a concurrent write", text_quoted(key->name)),
            errhint("Retry the transaction."));
}

void
key_begin_write(Key *key)
{
    const Call *outer = executor_call_on(key->name);

    if (outer)
        ereport(
            ERROR, errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
            errmsg("a trigger on one of ckpt's tables called ckpt.%s on key %s, which ckpt.%s is writing",
                   key->call->name, text_quoted(key->name), outer->name),
            errhint("Make that call after the other has returned, or from a deferred constraint trigger."));
    call_require_writable(key->call);
    store_open(key->call, &key_table, RowExclusiveLock);
}

void
key_settle(Key *key)
{
    LOCKTAG new_keys = advisory_lock(NEW_KEY_LOCK, 0);

    for (;;)
    {
        TransactionId pauser;

        AssertHeld(key_is_locked(key));
        /* A prefix pause cannot queue for a key that it cannot see, so it waits for this lock. */
        if (!key->exists)
            wait_for_lock(key->call, &new_keys, ShareLock);
        key->is_being_created = !key->exists;
        pauser = prefix_pause_pending(key->call, key->name);
        if (!TransactionIdIsValid(pauser))
            break;
        key_leave(key);
        prefix_pause_await(key->call, pauser);
        key_await(key);
    }
    key->call->holds_key = true;
    if (key->exists)
        key_require_seen(key, &key->row);
}

void
key_lock(Key *key)
{
    key_begin_write(key);
    key_await(key);
    key_settle(key);
}

void
key_save(Key *key, KeyChange change)
{
    NullableDatum now = some_now();

    AssertHeld(key_is_locked(key));
    deeds_note(key->name, HELD_KEY);
    if (key->in_queue && !is_own_row(key))
        row_set(&key->row, KEY_HELD_SINCE, now);
    if (change >= KEY_WRITTEN)
    {
        row_set(&key->row, KEY_LAST_WRITE_AT, now);
        call_notify(key->call, key->name);
    }
    if (change == KEY_MOVED)
        row_set(&key->row, KEY_LAST_MOVED_AT, row_nullable(&key->row, KEY_LAST_WRITE_AT));

    if (key->exists)
        store_update(key->call, &key->row);
    else
        store_insert(key->call, &key->row);
    key_leave(key);
}

void
key_create_before_wait(Key *key)
{
    if (!key->is_being_created)
        return;
    key_save(key, KEY_HELD);
    key_await(key);
}

void
key_create_if_idle(Key *key)
{
    LOCKTAG queue = advisory_lock(KEY_QUEUE_LOCKS, key->hash);
    LOCKTAG new_keys = advisory_lock(NEW_KEY_LOCK, 0);
    TransactionId writer;

    key_begin_write(key);
    if (LockAcquire(&queue, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
        return;
    key->in_queue = true;
    /* As in key_settle: a prefix pause must wait for this transaction, which may go on to write the key. */
    key->is_being_created = LockAcquire(&new_keys, ShareLock, false, true) != LOCKACQUIRE_NOT_AVAIL;
    if (key->is_being_created && !TransactionIdIsValid(prefix_pause_pending(key->call, key->name)) &&
        !find_newest_row(key, &writer))
    {
        store_refresh(key->call);
        key_read(key);
        if (!key->exists)
            key_save(key, KEY_HELD);
    }
    key_leave(key);
}

void
key_leave(Key *key)
{
    LOCKTAG queue = advisory_lock(KEY_QUEUE_LOCKS, key->hash);
    LOCKTAG claims = advisory_lock(KEY_SHARE_LOCKS, key->hash);
    LOCKTAG new_keys = advisory_lock(NEW_KEY_LOCK, 0);

    if (key->is_being_created)
        LockRelease(&new_keys, ShareLock, false);
    if (key->in_queue)
        LockRelease(&queue, ExclusiveLock, false);
    if (key->keeps_claims_out)
        LockRelease(&claims, KEEPING_CLAIMS_OUT, false);
    key->in_queue = false;
    key->is_being_created = false;
    key->keeps_claims_out = false;
}

void
key_walk_begin(KeyWalk *walk, Call *call, Span from)
{
    walk->call = call;
    walk->outer = CurrentMemoryContext;
    walk->visit = AllocSetContextCreate(walk->outer, "ckpt key", ALLOCSET_DEFAULT_SIZES);
    scan_begin(call, &walk->scan, &(Range){&key_table, 0, {span_to_datum(from)}, .at_least = 1});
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

void
key_prune_each(Pruning *pruning, Span prefix, PruneKey *prune)
{
    Span first = pruning->resume ? span_of_datum(pruning->resume[0]) : prefix;
    KeyWalk walk;
    Key key;

    /* A trigger on the pruned table may write a key, which must not happen under a reader's hold on the
     * index. */
    store_open(pruning->call, &key_table, RowExclusiveLock);
    key_walk_begin(&walk, pruning->call, first);
    while (pruning->room > 0 && key_walk_next(&walk, &key) && span_starts_with(key.name, prefix))
        prune(pruning, &key, pruning->resume && span_equal(key.name, first) ? &pruning->resume[1] : NULL);
    key_walk_end(&walk);
}
