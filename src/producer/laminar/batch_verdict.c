/* What can be said of a commit batch without the catalog: its fingerprint, and whether it may follow a
 * cursor. */
#include "postgres.h"

#include "producer/laminar/batch.h"
#include "value/sql_function.h"

static bool
has_checkpoint(const Batch *batch, uint64 checkpoint_id)
{
    for (int i = 0; i < batch->entry_count; i++)
        if (batch->entries[i].checkpoint_id == checkpoint_id)
            return true;
    return false;
}

const char *
batch_verdict(const Batch *batch, const Cursor *observed)
{
    Cursor expected = batch->predecessor;

    if (observed == NULL)
        return expected.checkpoint_id == 0 ? "ok" : "cursor_absent";
    if (observed->token == 0)
        return "zero_token";
    if (observed->token > batch->token)
        return "fenced";
    if (observed->checkpoint_id >= batch->target && observed->token != batch->token)
        return "token_mismatch";
    if (observed->checkpoint_id < expected.checkpoint_id)
        return "rolled_back";
    if (observed->checkpoint_id == expected.checkpoint_id)
        return observed->token == expected.token ? "ok" : "predecessor_mismatch";
    if (observed->token < expected.token)
        return "token_regressed";
    if (observed->checkpoint_id < batch->target && !has_checkpoint(batch, observed->checkpoint_id))
        return "not_an_attempt";
    return "ok";
}

SQL_FUNCTION(ckpt_batch_check_cursor)
{
    Batch batch;
    RawValue document = {.type = RAW_NULL};
    Cursor observed;

    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    batch_read(&commit_batch_type, raw_of_jsonb(PG_GETARG_DATUM(0)), BATCH_FOR_VERDICT, &batch);
    if (!PG_ARGISNULL(1))
        document = raw_of_jsonb(PG_GETARG_DATUM(1));
    if (document.type == RAW_NULL)
        return some_text(batch_verdict(&batch, NULL)).value;
    observed = cursor_read(document);
    return some_text(batch_verdict(&batch, &observed)).value;
}

SQL_FUNCTION(ckpt_batch_fingerprint)
{
    Batch batch;

    batch_read(&commit_batch_type, raw_of_jsonb(PG_GETARG_DATUM(0)), BATCH_FOR_FINGERPRINT, &batch);
    return span_to_datum(span_of(batch.digest, sizeof batch.digest));
}
