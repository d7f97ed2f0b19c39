/* The record of a batch key's commits, their entries, and its aborts. */
#ifndef CKPT_STATE_CURSOR_LEDGER_H
#define CKPT_STATE_CURSOR_LEDGER_H

#include "gate/key.h"
#include "producer/laminar/batch.h"

enum
{
    COMMIT_KEY,
    COMMIT_ID,
    COMMIT_PREDECESSOR,
    COMMIT_FINGERPRINT,
    COMMIT_ENTRY_COUNT,
    COMMIT_PAYLOAD_BYTES,
    COMMIT_AT
};

enum
{
    ABORT_KEY,
    ABORT_ID,
    ABORT_DIGEST,
    ABORT_ENTRY_COUNT,
    ABORT_AT
};

extern Table commit_table;
extern Table abort_table;
extern Table forgotten_table;

typedef enum Outcome
{
    OUTCOME_ABORTED,
    OUTCOME_ABSENT,
    OUTCOME_COMMITTED,
    OUTCOME_SKIPPED,
    OUTCOME_UNKNOWN
} Outcome;

extern const char *const outcome_names[];

/* Whether the key is a namespace's, whose cursor only batches move. The second raises 22023 if so. */
bool ledger_owns_key(Span name);
void ledger_refuse_own_key(Span name);

/* Call it before reads that must share a snapshot, so that a prune cannot show them a commit without its
 * entries. */
void ledger_open(Call *call);

Outcome ledger_outcome(const Key *key, uint64 checkpoint_id);

/* The key's rows in one of the ledger's tables, from this checkpoint on. */
Range ledger_rows_from(Table *table, const Key *key, uint64 checkpoint_id);

bool ledger_find_abort(const Key *key, uint64 checkpoint_id, Row *record);

/*
 * Raises KP004 if the batch has an aborted checkpoint, or differs from the recorded batches that it overlaps,
 * and KP002 if it cannot be compared with them any more.
 */
void ledger_check_batch(const Key *key, const Batch *batch);

/* Records the batch as covering what is above the cursor, where its entries start at "first". */
void ledger_record_commit(const Key *key, const Batch *batch, int first);
void ledger_record_abort(const Key *key, const Batch *batch);

/* Before the cursor goes back to "above": no later batch then makes the checkpoints in between look skipped.
 */
void ledger_record_forgetting(const Key *key, uint64 above);

/* Raises 22023 unless checkpoint_id is 0 or a recorded target. */
void ledger_forget_above(const Key *key, uint64 checkpoint_id);

#endif
