/* Recording commits and aborts, telling a checkpoint's outcome, and forgetting old commits. */
#include "postgres.h"

#include "state/cursor/cursor.h"
#include "state/cursor/entries.h"
#include "state/cursor/ledger.h"

static void prune_commits(Pruning *pruning);

Table commit_table = {
    "commit_data",
    {
        [COMMIT_KEY] = {"key", TEXTOID},
        [COMMIT_ID] = {"checkpoint_id", NUMERICOID},
        [COMMIT_PREDECESSOR] = {"predecessor_id", NUMERICOID},
        [COMMIT_FINGERPRINT] = {"fingerprint", BYTEAOID},
        [COMMIT_ENTRY_COUNT] = {"entry_count", INT4OID},
        [COMMIT_PAYLOAD_BYTES] = {"payload_bytes", INT8OID},
        [COMMIT_AT] = {"committed_at", TIMESTAMPTZOID},
    },
    {{2, {COMMIT_KEY, COMMIT_ID}}},
    .prune = prune_commits,
    .dropped_with_key = true,
};

Table abort_table = {
    "abort_data",
    {
        [ABORT_KEY] = {"key", TEXTOID},
        [ABORT_ID] = {"checkpoint_id", NUMERICOID},
        [ABORT_DIGEST] = {"digest", BYTEAOID},
        [ABORT_ENTRY_COUNT] = {"entry_count", INT4OID},
        [ABORT_AT] = {"aborted_at", TIMESTAMPTZOID},
    },
    {{2, {ABORT_KEY, ABORT_ID}}},
};

enum
{
    FORGOTTEN_KEY,
    FORGOTTEN_THROUGH,
    FORGOTTEN_ABOVE
};

Table forgotten_table = {
    "forgotten_data",
    {
        [FORGOTTEN_KEY] = {"key", TEXTOID},
        [FORGOTTEN_THROUGH] = {"through_id", NUMERICOID},
        [FORGOTTEN_ABOVE] = {"above_id", NUMERICOID},
    },
    {{3, {FORGOTTEN_KEY, FORGOTTEN_THROUGH, FORGOTTEN_ABOVE}}},
};

const char *const outcome_names[] = {
    [OUTCOME_ABORTED] = "aborted", [OUTCOME_ABSENT] = "absent",   [OUTCOME_COMMITTED] = "committed",
    [OUTCOME_SKIPPED] = "skipped", [OUTCOME_UNKNOWN] = "unknown",
};

bool
ledger_owns_key(Span name)
{
    return span_starts_with(name, span_of_cstring(NAMESPACE_KEY_PREFIX));
}

void
ledger_refuse_own_key(Span name)
{
    if (ledger_owns_key(name))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("key %s starts with \"%s\", and so belongs to batches", text_quoted(name),
                       NAMESPACE_KEY_PREFIX),
                errhint("Use ckpt.batch_commit, or another key."));
}

static Range
rows_at(Table *table, const Key *key, uint64 checkpoint_id)
{
    return (Range){table, 2, {key->datum, u64_to_numeric(checkpoint_id)}};
}

Range
ledger_rows_from(Table *table, const Key *key, uint64 checkpoint_id)
{
    return (Range){table, 1, {key->datum, u64_to_numeric(checkpoint_id)}, .at_least = 1};
}

void
ledger_open(Call *call)
{
    store_open(call, &abort_table, AccessShareLock);
    store_open(call, &commit_table, AccessShareLock);
    store_open(call, &entry_table, AccessShareLock);
}

bool
ledger_find_abort(const Key *key, uint64 checkpoint_id, Row *record)
{
    Range range = rows_at(&abort_table, key, checkpoint_id);

    return store_find(key->call, &range, record);
}

static bool
was_forgotten(const Key *key, uint64 checkpoint_id)
{
    Range range = ledger_rows_from(&forgotten_table, key, checkpoint_id);
    bool forgotten = false;
    RowScan scan;
    Row row;

    scan_begin(key->call, &scan, &range);
    while (!forgotten && scan_next(&scan, &row))
        forgotten = row_u64(&row, FORGOTTEN_ABOVE) < checkpoint_id;
    scan_end(&scan);
    return forgotten;
}

void
ledger_record_forgetting(const Key *key, uint64 above)
{
    Row row;

    if (!ledger_owns_key(key->name) || above >= cursor_position(key))
        return;
    ROW_BUILD(&row, &forgotten_table, some(key->datum), some_u64(cursor_position(key)), some_u64(above));
    store_put(key->call, &row);
}

Outcome
ledger_outcome(const Key *key, uint64 checkpoint_id)
{
    Range entries = rows_at(&entry_table, key, checkpoint_id);
    Range commits = ledger_rows_from(&commit_table, key, checkpoint_id);
    Row row;

    ledger_open(key->call);
    if (ledger_find_abort(key, checkpoint_id, &row))
        return OUTCOME_ABORTED;
    if (checkpoint_id > cursor_peak(key))
        return OUTCOME_ABSENT;
    if ((checkpoint_id == cursor_position(key) && !cursor_was_skipped(key)) ||
        store_find(key->call, &entries, &row))
        return OUTCOME_COMMITTED;
    if (store_find(key->call, &commits, &row) && row_u64(&row, COMMIT_PREDECESSOR) < checkpoint_id &&
        !was_forgotten(key, checkpoint_id))
        return OUTCOME_SKIPPED;
    return OUTCOME_UNKNOWN;
}

void
ledger_record_commit(const Key *key, const Batch *batch, int first)
{
    int64 payload_bytes = entries_insert(key, batch->entries + first, batch->entry_count - first);
    Row row;

    ROW_BUILD(&row, &commit_table, some(key->datum), some_u64(batch->target), some_u64(cursor_position(key)),
              some_span(span_of(batch->digest, SHA256_BYTES)),
              some(Int32GetDatum(batch->entry_count - first)), some(Int64GetDatum(payload_bytes)),
              some_now());
    store_insert(key->call, &row);
}

void
ledger_record_abort(const Key *key, const Batch *batch)
{
    Row row;

    ROW_BUILD(&row, &abort_table, some(key->datum), some_u64(batch->target),
              some_span(span_of(batch->digest, SHA256_BYTES)), some(Int32GetDatum(batch->entry_count)),
              some_now());
    store_insert(key->call, &row);
}

/* With its entries. False if it was left to another transaction. */
static bool
remove_commit(const Key *key, const Row *commit, Patience patience)
{
    uint64 target = row_u64(commit, COMMIT_ID);
    Range range = ledger_rows_from(&entry_table, key, row_u64(commit, COMMIT_PREDECESSOR) + 1);
    RowScan scan;
    Row entry;

    /* Whoever gets the commit's row has its entries to itself. */
    if (!store_delete(key->call, commit, patience))
        return false;
    store_open(key->call, &entry_table, RowExclusiveLock);
    scan_begin(key->call, &scan, &range);
    while (scan_next(&scan, &entry) && row_u64(&entry, ENTRY_CHECKPOINT) <= target)
        store_delete(key->call, &entry, patience);
    scan_end(&scan);
    pfree(DatumGetPointer(range.values[1]));
    return true;
}

static void
raise_no_target(const Key *key, uint64 checkpoint_id)
{
    Range above = ledger_rows_from(&commit_table, key, checkpoint_id);
    Row next;
    bool has_next = store_find(key->call, &above, &next);

    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("key %s has no recorded batch whose target is " UINT64_FORMAT, text_quoted(key->name),
                   checkpoint_id),
            has_next ? errdetail("The next recorded batch moved the cursor from " UINT64_FORMAT
                                 " to " UINT64_FORMAT ".",
                                 row_u64(&next, COMMIT_PREDECESSOR), row_u64(&next, COMMIT_ID))
                     : 0,
            errhint("Rewind to 0, or to the target of a batch that has not been pruned."));
}

void
ledger_forget_above(const Key *key, uint64 checkpoint_id)
{
    Range range = rows_at(&commit_table, key, checkpoint_id);
    RowScan scan;
    Row commit;

    store_open(key->call, &commit_table, RowExclusiveLock);
    /* Writing the row keeps a prune that began earlier from removing what is about to be the newest commit.
     */
    if (checkpoint_id > 0 &&
        !(store_find(key->call, &range, &commit) && store_try_update(key->call, &commit, WAIT_IF_BUSY)))
        raise_no_target(key, checkpoint_id);
    ledger_record_forgetting(key, checkpoint_id);

    range = ledger_rows_from(&commit_table, key, checkpoint_id);
    scan_begin(key->call, &scan, &range);
    while (scan_next(&scan, &commit))
        if (row_u64(&commit, COMMIT_ID) > checkpoint_id)
            remove_commit(key, &commit, WAIT_IF_BUSY);
    scan_end(&scan);
}

/* The target of the oldest commit that must stay, or 0 if all must. */
static uint64
oldest_kept_commit(const Pruning *pruning, const Key *key)
{
    uint64 target = 0;
    RowScan scan;
    Row row;

    scan_begin(key->call, &scan, &(Range){&commit_table, 1, {key->datum}, .backwards = true});
    for (int64 kept = 1; target == 0 && scan_next(&scan, &row); kept++)
        if (kept == pruning->keep_last)
            target = row_u64(&row, COMMIT_ID);
    scan_end(&scan);
    return target;
}

static void
prune_commits_of(Pruning *pruning, const Key *key, const Datum *from)
{
    RowScan scan;
    Row row;
    uint64 kept;

    /* Both scans share a snapshot: nothing is written in between. */
    scan_begin(key->call, &scan,
               &(Range){&commit_table, 1, {key->datum, from ? *from : 0}, .at_least = from != NULL});
    kept = oldest_kept_commit(pruning, key);
    while (pruning->room > 0 && scan_next(&scan, &row) && row_u64(&row, COMMIT_ID) < kept &&
           pruning_is_old(pruning, &row, COMMIT_AT))
        if (remove_commit(key, &row, SKIP_IF_BUSY))
            pruning_count(pruning, &row);
    scan_end(&scan);
}

/* A key keeps its newest keep_last commits. */
static void
prune_commits(Pruning *pruning)
{
    key_prune_each(pruning, span_of_cstring(NAMESPACE_KEY_PREFIX), prune_commits_of);
}
