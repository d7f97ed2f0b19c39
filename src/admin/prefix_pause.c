/* Pausing and resuming every key under a prefix. store/README has the protocol. */
#include "postgres.h"

#include "utils/inval.h"
#include "utils/snapmgr.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "gate/prefix_pause.h"
#include "gate/share.h"
#include "gate/stall.h"
#include "store/wait.h"

static void
begin_change(Call *call, Span prefix)
{
    access_require(call, prefix, ACCESS_ADMIN);
    call_require_writable(call);
    stall_mark_repair();
    store_open(call, &key_table, RowExclusiveLock);
    CacheInvalidateRelcache(store_open(call, &pause_table, RowExclusiveLock)->relation);
}

/* Adds or removes the pause's row, after any open change of it. False if there was nothing to do. */
static bool
set_paused(Call *call, Span prefix, bool paused)
{
    LOCKTAG lock = advisory_lock(PREFIX_PAUSE_LOCKS, span_hash(prefix, 0));
    TransactionId writer;
    bool was_paused;
    Row row;

    for (;;)
    {
        wait_for_lock(call, &lock, ExclusiveLock);
        was_paused =
            store_find_newest(call, (Range){&pause_table, 1, {span_to_datum(prefix)}}, &row, &writer);
        if (!TransactionIdIsValid(writer))
            break;
        LockRelease(&lock, ExclusiveLock, false);
        wait_for_writer(call, writer);
    }
    if (was_paused && !paused)
        store_delete(call, &row, WAIT_IF_BUSY);
    else if (paused && !was_paused)
    {
        ROW_BUILD(&row, &pause_table, some_span(prefix), some_now());
        store_insert(call, &row);
    }
    LockRelease(&lock, ExclusiveLock, false);
    return was_paused != paused;
}

static void
record_change(Call *call, Span prefix)
{
    event_record(call, prefix, JSON_OBJECT_OF({"prefix", json_string(prefix)}));
    call_notify(call, NO_KEY);
    call_require_durable_commit();
}

/* First for the calls that looked before the pause was announced, and then for their transactions. */
static void
await_new_keys(Call *call, Prefix prefix)
{
    LOCKTAG new_keys = advisory_lock(NEW_KEY_LOCK, 0);
    SnapshotData dirty;
    RowScan scan;
    Row row;

    wait_for_lock(call, &new_keys, ExclusiveLock);
    LockRelease(&new_keys, ExclusiveLock, false);

    InitDirtySnapshot(dirty);
    scan_begin(call, &scan,
               &(Range){&key_table, 0, {span_to_datum(prefix.text)}, .at_least = 1, .snapshot = &dirty});
    while (scan_next(&scan, &row) && span_starts_with(row_span(&row, KEY_NAME), prefix.text))
        if (TransactionIdIsValid(dirty.xmin) && prefix_covers(prefix, row_span(&row, KEY_NAME)))
            wait_for_writer(call, dirty.xmin);
    scan_end(&scan);
    store_refresh(call);
}

/* Returns whether the prefix covers any key that is listed. */
static bool
await_writers(Call *call, Prefix prefix)
{
    bool covers_any = false;
    KeyWalk walk;
    Key key;

    key_walk_begin(&walk, call, prefix.text);
    while (key_walk_next(&walk, &key) && span_starts_with(key.name, prefix.text))
        if (prefix_covers(prefix, key.name))
        {
            call->key = key.name;
            key_await(&key);
            key_leave(&key);
            key_await_claims(&key);
            covers_any |= key_is_listed(&key);
            call->key = NO_KEY;
        }
    key_walk_end(&walk);
    return covers_any;
}

SQL_FUNCTION(ckpt_prefix_pause)
{
    Call call;
    Prefix prefix;
    bool is_new;

    call_begin(&call, "prefix_pause", fcinfo);
    prefix = prefix_of(prefix_argument(&call, 0));
    optional_timeout_argument(&call, 1);
    begin_change(&call, prefix.text);

    is_new = set_paused(&call, prefix.text, true);
    if (is_new)
    {
        prefix_pauses_announce();
        await_new_keys(&call, prefix);
        if (!await_writers(&call, prefix))
            ereport(
                ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the prefix %s covers no key", text_quoted(prefix.text)),
                errhint(
                    "The view ckpt.status lists the keys. A prefix that ends in a letter or a digit covers "
                    "that key, and those that go on with a slash."));
        record_change(&call, prefix.text);
    }
    call_end(&call);
    PG_RETURN_VOID();
}

static void
warn_of_other_pauses(Call *call, Prefix prefix)
{
    const ListCell *cell;
    KeyWalk walk;
    Key key;
    int64 count = 0;

    store_refresh(call);
    foreach (cell, prefix_pauses(call))
        if (prefix_overlaps(*(Prefix *) lfirst(cell), prefix))
            ereport(WARNING,
                    errmsg("the prefix %s is still paused", text_quoted(((Prefix *) lfirst(cell))->text)));

    key_walk_begin(&walk, call, prefix.text);
    while (key_walk_next(&walk, &key) && span_starts_with(key.name, prefix.text))
        count += prefix_covers(prefix, key.name) && key_mode(&key) == KEY_PAUSED;
    key_walk_end(&walk);
    if (count > 0)
        ereport(WARNING,
                errmsg_plural(INT64_FORMAT " key under %s has a pause of its own",
                              INT64_FORMAT " keys under %s have pauses of their own", count, count,
                              text_quoted(prefix.text)),
                errhint("The view ckpt.status shows which. ckpt.key_resume ends such a pause."));
}

SQL_FUNCTION(ckpt_prefix_resume)
{
    Call call;
    Span prefix;

    call_begin(&call, "prefix_resume", fcinfo);
    prefix = prefix_argument(&call, 0);
    begin_change(&call, prefix);

    if (!set_paused(&call, prefix, false))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the prefix %s has no pause", text_quoted(prefix)),
                errhint("The view ckpt.pauses lists them. The prefix must be the very one that was paused."));
    record_change(&call, prefix);
    warn_of_other_pauses(&call, prefix_of(prefix));
    call_end(&call);
    PG_RETURN_VOID();
}
