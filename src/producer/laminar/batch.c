/* What the batches for commit and for abort share. */
#include "postgres.h"

#include "document/step.h"
#include "producer/laminar/batch_parts.h"
#include "value/digest.h"
#include "value/text.h"

static const DocType cursor_token = {DOC_U64, .secret = true};

static const DocField cursor_fields[] = {
    DOC_FIELD("checkpoint_id", doc_u64, CursorDoc, checkpoint_id),
    DOC_FIELD("fencing_token", cursor_token, CursorDoc, fencing_token),
};
const DocType cursor_type = DOC_OBJECT(CursorDoc, cursor_fields, .open = true);

static const char *
describe_attempt(const Attempt *attempt)
{
    return psprintf("epoch %s and checkpoint_id %s", describe_value(attempt->epoch.raw),
                    describe_value(attempt->checkpoint_id.raw));
}

static void
attempt_rule(DocReading *reading, const DocPath *path, const void *object)
{
    const Attempt *attempt = object;

    if (known_to_differ(&attempt->epoch, &attempt->checkpoint_id) ||
        (attempt->epoch.sound && attempt->epoch.u64 == 0) ||
        (attempt->checkpoint_id.sound && attempt->checkpoint_id.u64 == 0))
        doc_report_content(reading, path, "", "bad_attempt",
                           "expected an epoch that equals checkpoint_id and is above 0, found %s",
                           describe_attempt(attempt));
}

static const DocField attempt_fields[] = {
    DOC_FIELD("epoch", doc_u64, Attempt, epoch),
    DOC_FIELD("checkpoint_id", doc_u64, Attempt, checkpoint_id),
};
DOC_UNROLLED_WALK(walk_attempt, attempt_fields)
const DocType checked_attempt_type =
    DOC_OBJECT(Attempt, attempt_fields, .rule = attempt_rule, .walk = walk_attempt);
const DocType plain_attempt_type = DOC_OBJECT(Attempt, attempt_fields);

void
batch_check_is_target(DocReading *reading, const DocPath *entry, const char *code, const Attempt *attempt,
                      const Attempt *target)
{
    if (known_to_differ(&attempt->epoch, &target->epoch) ||
        known_to_differ(&attempt->checkpoint_id, &target->checkpoint_id))
        doc_report_content(reading, entry, ".attempt", code, "expected the target, which has %s, found %s",
                           describe_attempt(target), describe_attempt(attempt));
}

Batch *
batch_begin_entries(DocReading *reading, const BatchDoc *doc, Batch *check_only)
{
    Batch *batch = reading->context;

    if (batch == NULL || reading->invalid)
    {
        check_only->pass = (PayloadPass){0};
        check_only->keep_entries = false;
        return check_only;
    }
    batch->namespace = doc->namespace;
    batch->token = doc->fencing_token.u64;
    batch->target = doc->target.checkpoint_id.u64;
    if (batch->keep_entries)
        batch->entries = palloc(doc->entries.u64 * sizeof(BatchEntry));
    if (batch->pass.hash)
    {
        namespace_key(&doc->namespace, batch->key);
        sha256_begin();
    }
    return batch;
}

void
batch_end_entries(DocReading *reading, const DocPath *path, Batch *batch)
{
    if (batch->pass.total_bytes > MAX_BATCH_BYTES)
        doc_report_content(reading, path, ".entries", "batch_too_large",
                           "expected at most %zu bytes in all once decoded, found " UINT64_FORMAT,
                           MAX_BATCH_BYTES, batch->pass.total_bytes);
    if (batch->pass.hash)
        digest_end(batch->digest);
}

void
batch_read(const DocType *type, RawValue document, BatchPurpose purpose, Batch *batch)
{
    DocReading reading = {.structure_only = purpose == BATCH_FOR_FINGERPRINT, .context = batch};
    BatchDoc doc;

    *batch = (Batch){.pass = {.hash = purpose != BATCH_FOR_VERDICT, .keep = purpose == BATCH_FOR_CATALOG},
                     .keep_entries = purpose != BATCH_FOR_FINGERPRINT};
    raw_prefetch(document);
    doc_walk(&reading, NULL, type, document, &doc);
    doc_require_valid(&reading, type == &commit_batch_type ? "commit_batch" : "abort_batch");
}

Cursor
cursor_read(RawValue document)
{
    CursorDoc doc;

    doc_read_valid("commit_cursor", &cursor_type, document, &doc, NULL);
    return (Cursor){doc.checkpoint_id.u64, doc.fencing_token.u64};
}
