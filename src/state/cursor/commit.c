/* The calls that commit or abort a batch, and that ask what became of it. */
#include "postgres.h"

#include "gate/gate.h"
#include "state/cursor/commit.h"
#include "state/cursor/cursor.h"
#include "state/cursor/ledger.h"
#include "state/cursor/sink.h"

int required_identity_version = 0;

/* Reads the call's first argument, and passes the gate with its key and token. */
static void
guard_batch(Call *call, const DocType *type, Batch *batch, Key *key)
{
    Span name = span_of(batch->key, sizeof batch->key);
    uint64 version;

    batch_read(type, raw_of_jsonb(call->fcinfo->args[0].value), BATCH_FOR_CATALOG, batch);
    version = batch->namespace.identity.canonical_version.u64;
    if (required_identity_version != 0 && version != (uint64) required_identity_version)
        ereport(ERROR, errcode(ERRCODE_INCOMPATIBLE), errkey(name),
                errmsg("the namespace of key %s has canonical_version " UINT64_FORMAT ", expected %d",
                       text_quoted(name), version, required_identity_version),
                errhint("Another version gives the pipeline another key, with no cursor. Run the matching "
                        "release, or "
                        "change the setting ckpt.identity_version."));
    gate_guard(key, call, name, ACCESS_WRITE, batch->token);
}

static void
check_against_cursor(const Key *key, const Batch *batch)
{
    uint64 position = cursor_position(key);
    const char *verdict =
        batch_verdict(batch, position > 0 ? &(Cursor){position, row_u64(&key->row, KEY_CURSOR_TOKEN)} : NULL);

    if (strcmp(verdict, "ok") != 0)
        ereport(ERROR, errcode(ERRCODE_CONFLICT), errkey(key->name),
                errmsg("the batch does not follow the cursor of key %s", text_quoted(key->name)),
                errdetail("%s: the cursor is %s, and the batch expects it %s and targets " UINT64_FORMAT ".",
                          verdict, cursor_describe(position),
                          cursor_describe(batch->predecessor.checkpoint_id), batch->target),
                errhint("Read the cursor with ckpt.cursor_get, and send the checkpoints above it, with it as "
                        "expected_predecessor."));
}

static void
refuse_overlap(const Key *key, const Batch *batch)
{
    uint64 position = cursor_position(key);

    if (position >= batch->target)
        ereport(ERROR, errcode(ERRCODE_ALREADY_COMMITTED), errkey(key->name),
                errmsg("checkpoint " UINT64_FORMAT " of key %s is already committed", batch->target,
                       text_quoted(key->name)),
                errdetail("The cursor is %s.", cursor_describe(position)),
                errhint("Roll back, read the cursor again, and resume from there."));
    if (position > batch->predecessor.checkpoint_id)
        ereport(ERROR, errcode(ERRCODE_CONFLICT), errkey(key->name),
                errmsg("part of the batch is already committed on key %s", text_quoted(key->name)),
                errdetail("The cursor is %s, and the batch expects it %s.", cursor_describe(position),
                          cursor_describe(batch->predecessor.checkpoint_id)),
                errhint("Send only the checkpoints above the cursor, or turn allow_replay on."));
}

static void
commit_new_entries(FunctionCallInfo fcinfo, Key *key, const Batch *batch)
{
    bool is_first_batch = !row_has(&key->row, KEY_NAMESPACE);
    LOCKTAG sink;
    int first = 0;

    /* The last entry is at the target, which is above the cursor. */
    while (batch->entries[first].checkpoint_id <= cursor_position(key))
        first++;
    if (is_first_batch)
    {
        Datum namespace = namespace_to_jsonb(&batch->namespace);

        /* This may save the row, in which a rival must not find the namespace yet. */
        sink = sink_require_one_version(key, namespace);
        row_set(&key->row, KEY_NAMESPACE, some(namespace));
    }
    ledger_record_commit(key, batch, first);
    cursor_set(key, batch->target, batch->token);
    progress_note(key->name);
    key_save(key, KEY_MOVED);
    if (is_first_batch)
        LockRelease(&sink, ExclusiveLock, false);

    for (const BatchEntry *entry = batch->entries + first; entry < batch->entries + batch->entry_count;
         entry++)
    {
        RESULT_ADD(some_u64(entry->checkpoint_id), some_u64(entry->participant_id),
                   some_pointer(entry->payload));
        /* With a large work_mem the result holds its own copy. */
        if (entry->payload)
            pfree(entry->payload);
    }
}

SQL_FUNCTION(ckpt_batch_commit)
{
    Call call;
    Key key;
    Batch batch;
    bool allow_replay;

    call_begin(&call, "batch_commit", fcinfo);
    required_argument(&call, 0, "batch");
    allow_replay = DatumGetBool(required_argument(&call, 1, "allow_replay"));
    optional_timeout_argument(&call, 2);
    guard_batch(&call, &commit_batch_type, &batch, &key);

    check_against_cursor(&key, &batch);
    ledger_check_batch(&key, &batch);
    if (!allow_replay)
        refuse_overlap(&key, &batch);

    result_begin(fcinfo);
    if (cursor_position(&key) < batch.target)
        commit_new_entries(fcinfo, &key, &batch);
    else
        key_save(&key, KEY_HELD);
    call_end(&call);
    PG_RETURN_VOID();
}

static KeyChange
record_abort(const Key *key, const Batch *batch)
{
    Row earlier;
    Outcome outcome;

    if (ledger_find_abort(key, batch->target, &earlier))
    {
        if (memcmp(row_sha256(&earlier, ABORT_DIGEST), batch->digest, SHA256_BYTES) != 0)
            ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
                    errmsg("checkpoint " UINT64_FORMAT " of key %s was aborted with other entries",
                           batch->target, text_quoted(key->name)),
                    errhint("This is no retry. Stop, and find out which entries are the checkpoint's own."));
        return KEY_HELD;
    }

    outcome = ledger_outcome(key, batch->target);
    if (outcome == OUTCOME_COMMITTED || outcome == OUTCOME_UNKNOWN)
        ereport(ERROR, errcode(ERRCODE_ALREADY_COMMITTED), errkey(key->name),
                errmsg("checkpoint " UINT64_FORMAT " of key %s %s committed, and cannot be aborted",
                       batch->target, text_quoted(key->name),
                       outcome == OUTCOME_COMMITTED ? "is" : "may have been"),
                errdetail("Its outcome is %s. The cursor is %s.", outcome_names[outcome],
                          cursor_describe(cursor_position(key))),
                errhint("Keep its artifacts."));
    ledger_record_abort(key, batch);
    return KEY_WRITTEN;
}

SQL_FUNCTION(ckpt_batch_abort)
{
    Call call;
    Key key;
    Batch batch;

    call_begin(&call, "batch_abort", fcinfo);
    required_argument(&call, 0, "batch");
    optional_timeout_argument(&call, 1);
    guard_batch(&call, &abort_batch_type, &batch, &key);

    key_save(&key, record_abort(&key, &batch));
    call_require_durable_commit();

    result_begin(fcinfo);
    for (const BatchEntry *entry = batch.entries; entry < batch.entries + batch.entry_count; entry++)
        RESULT_ADD(some_u64(entry->participant_id), some(BoolGetDatum(entry->prepared)),
                   some_pointer(entry->payload), some_pointer(entry->artifact_intent));
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_commit_outcome)
{
    Call call;
    Key key;
    Span name;
    uint64 checkpoint_id;
    Outcome outcome;

    call_begin(&call, "commit_outcome", fcinfo);
    name = key_argument(&call, 0);
    checkpoint_id = u64_argument(required_argument(&call, 1, "checkpoint_id"), "checkpoint_id", 1);
    optional_timeout_argument(&call, 2);
    gate_enter(&key, &call, name, ACCESS_READ);

    key_await(&key);
    ledger_open(&call);
    /* On a standby the queue holds no writer back, so the row is read again in the ledger's snapshot. */
    key_read(&key);
    outcome = ledger_outcome(&key, checkpoint_id);
    key_leave(&key);
    return call_return(&call, some_text(outcome_names[outcome]));
}
