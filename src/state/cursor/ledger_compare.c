/* Whether a batch agrees with what the ledger has recorded. */
#include "postgres.h"

#include "utils/datum.h"

#include "state/cursor/cursor.h"
#include "state/cursor/entries.h"
#include "state/cursor/ledger.h"
#include "store/scratch.h"

static void
check_not_aborted(const Key *key, const Batch *batch)
{
    Row record;

    for (int i = 0; i < batch->entry_count; i++)
    {
        uint64 checkpoint_id = batch->entries[i].checkpoint_id;

        if ((i == 0 || checkpoint_id != batch->entries[i - 1].checkpoint_id) &&
            ledger_find_abort(key, checkpoint_id, &record))
            ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
                    errmsg("checkpoint " UINT64_FORMAT " of key %s was aborted, and can never commit",
                           checkpoint_id, text_quoted(key->name)),
                    errdetail("The cursor is %s.", cursor_describe(cursor_position(key))),
                    errhint("Its artifacts may be gone. Stop, and find out why it was sent; its work needs a "
                            "new checkpoint."));
    }
}

static void
raise_diverged(const Key *key, uint64 checkpoint_id, uint64 participant_id, const char *difference)
{
    ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
            errmsg("the batch differs from what key %s committed at checkpoint " UINT64_FORMAT,
                   text_quoted(key->name), checkpoint_id),
            errdetail("The entry of participant " UINT64_FORMAT " %s. The cursor is %s.", participant_id,
                      difference, cursor_describe(cursor_position(key))),
            errhint("This is no retry. Stop, and compare the batch with what ckpt.commit_range returns."));
}

static void
raise_not_recorded(const Key *key, const BatchEntry *entry)
{
    raise_diverged(key, entry->checkpoint_id, entry->participant_id,
                   "is in the batch, but was not committed");
}

static bool
same_payload(const bytea *a, const bytea *b)
{
    return a && b ? datum_image_eq(PointerGetDatum(a), PointerGetDatum(b), false, -1) : a == b;
}

static void
compare_entry(const Key *key, const BatchEntry *recorded, const BatchEntry *sent)
{
    uint64 checkpoint_id = recorded->checkpoint_id;
    uint64 participant_id = recorded->participant_id;

    if (sent == NULL || sent->checkpoint_id > checkpoint_id ||
        (sent->checkpoint_id == checkpoint_id && sent->participant_id > participant_id))
        raise_diverged(key, checkpoint_id, participant_id, "was committed, but is not in the batch");
    else if (sent->checkpoint_id != checkpoint_id || sent->participant_id != participant_id)
        raise_not_recorded(key, sent);
    else if (!same_payload(recorded->payload, sent->payload))
        raise_diverged(key, checkpoint_id, participant_id, "was committed with another payload");
}

/* Compares the recorded entries in (from, to] with the batch's from "next" on. Returns the first one after
 * them. */
static const BatchEntry *
compare_entries(const Key *key, uint64 from, uint64 to, const BatchEntry *next, const BatchEntry *end)
{
    Range range = ledger_rows_from(&entry_table, key, from + 1);
    MemoryContext scratch;
    RowScan scan;
    Row row;

    scan_begin(key->call, &scan, &range);
    scratch = scratch_begin();
    while (scratch_scan_next(scratch, &scan, &row) && row_u64(&row, ENTRY_CHECKPOINT) <= to)
    {
        int count;
        const BatchEntry *recorded = entries_of_row(&row, &count);

        for (int i = 0; i < count; i++, next++)
            compare_entry(key, &recorded[i], next < end ? next : NULL);
    }
    scratch_end(scratch);
    scan_end(&scan);
    if (next < end && next->checkpoint_id <= to)
        raise_not_recorded(key, next);
    return next;
}

static void
check_overlap(const Key *key, const Batch *batch)
{
    const BatchEntry *next = batch->entries;
    const BatchEntry *end = next + batch->entry_count;
    const BatchEntry *pruned = NULL;
    Range range = ledger_rows_from(&commit_table, key, batch->predecessor.checkpoint_id + 1);
    RowScan scan;
    Row commit;

    ledger_open(key->call);
    scan_begin(key->call, &scan, &range);
    while (scan_next(&scan, &commit) && row_u64(&commit, COMMIT_PREDECESSOR) < batch->target)
    {
        uint64 from = Max(row_u64(&commit, COMMIT_PREDECESSOR), batch->predecessor.checkpoint_id);

        for (; next < end && next->checkpoint_id <= from; next++)
            pruned = next;
        next = compare_entries(key, from, Min(row_u64(&commit, COMMIT_ID), batch->target), next, end);
    }
    scan_end(&scan);

    if (next < end && next->checkpoint_id <= cursor_position(key))
        pruned = next;
    if (pruned)
        ereport(
            ERROR, errcode(ERRCODE_CONFLICT), errkey(key->name),
            errmsg("checkpoint " UINT64_FORMAT " of key %s cannot be compared with the batch: it was pruned",
                   pruned->checkpoint_id, text_quoted(key->name)),
            errdetail("The cursor is %s, and the batch expects it %s.", cursor_describe(cursor_position(key)),
                      cursor_describe(batch->predecessor.checkpoint_id)),
            errhint("Read it again with ckpt.cursor_get, and send only the checkpoints above it."));
}

void
ledger_check_batch(const Key *key, const Batch *batch)
{
    check_not_aborted(key, batch);
    if (cursor_position(key) > batch->predecessor.checkpoint_id)
        check_overlap(key, batch);
}
