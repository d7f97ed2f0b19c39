/* The kind commit_batch, and the bytes that its fingerprint covers. */
#include "postgres.h"

#include "codec/big_endian.h"
#include "document/step.h"
#include "producer/laminar/batch_parts.h"
#include "value/text.h"

#define FINGERPRINT_DOMAIN "laminardb/coordinated-commit-batch/v1"

static const DocField commit_entry_fields[] = {
    DOC_FIELD("attempt", checked_attempt_type, EntryDoc, attempt),
    DOC_OPTIONAL("payload", payload_type, EntryDoc, payload),
    DOC_FIELD("participant_id", doc_positive, EntryDoc, participant_id),
};
DOC_UNROLLED_WALK(walk_entry, commit_entry_fields)
static const DocType commit_entry = DOC_OBJECT(EntryDoc, commit_entry_fields, .walk = walk_entry);
static const DocType commit_entries = {ENTRY_LIST(commit_entry)};

static void
check_predecessor(DocReading *reading, const DocPath *path, const BatchDoc *doc)
{
    const DocValue *id = &doc->predecessor.checkpoint_id;
    const DocValue *token = &doc->predecessor.fencing_token;

    if (both_sound(id, &doc->target.checkpoint_id) && id->u64 >= doc->target.checkpoint_id.u64)
        doc_report_content(reading, path, ".expected_predecessor", "bad_predecessor",
                           "expected a checkpoint_id below the target's " UINT64_FORMAT
                           ", found " UINT64_FORMAT,
                           doc->target.checkpoint_id.u64, id->u64);
    else if (both_sound(id, token) && (id->u64 == 0) != (token->u64 == 0))
        doc_report_content(
            reading, path, ".expected_predecessor", "bad_predecessor",
            "expected checkpoint_id and fencing_token both 0 or both above 0, found only %s at 0",
            id->u64 == 0 ? "checkpoint_id" : "fencing_token");
}

static void
check_commit_entry(DocReading *reading, const DocPath *path, const BatchDoc *doc, const EntryDoc *entry,
                   const DocValue *last_id, const DocValue *last_participant)
{
    const DocValue *id = &entry->attempt.checkpoint_id;
    const DocValue *from = &doc->predecessor.checkpoint_id;
    const DocValue *to = &doc->target.checkpoint_id;

    if (both_sound(id, last_id) &&
        (id->u64 < last_id->u64 ||
         (id->u64 == last_id->u64 && both_sound(&entry->participant_id, last_participant) &&
          entry->participant_id.u64 <= last_participant->u64)))
        doc_report_content(
            reading, path, "", "entry_order",
            "expected (checkpoint_id, participant_id) above the previous entry's (" UINT64_FORMAT
            ", %s), found (" UINT64_FORMAT ", %s)",
            last_id->u64, describe_value(last_participant->raw), id->u64,
            describe_value(entry->participant_id.raw));
    if (both_sound(id, from) && id->u64 <= from->u64)
        doc_report_content(reading, path, ".attempt.checkpoint_id", "entry_outside_interval",
                           "expected above the predecessor's " UINT64_FORMAT ", found " UINT64_FORMAT,
                           from->u64, id->u64);
    else if (both_sound(id, to) && id->u64 > to->u64)
        doc_report_content(reading, path, ".attempt.checkpoint_id", "entry_outside_interval",
                           "expected at most the target's " UINT64_FORMAT ", found " UINT64_FORMAT, to->u64,
                           id->u64);
}

static uint8 *
frame(uint8 *out, const char *bytes, size_t len)
{
    return (uint8 *) memcpy(frame_length(out, len), bytes, len) + len;
}

static void
hash_commit_header(const BatchDoc *doc, const char *key)
{
    uint8 header[256];
    uint8 *at = frame(header, FINGERPRINT_DOMAIN, strlen(FINGERPRINT_DOMAIN));

    at = frame(at, key, NAMESPACE_KEY_BYTES);
    at = big_endian_store(at, doc->predecessor.checkpoint_id.u64, 8);
    at = big_endian_store(at, doc->predecessor.fencing_token.u64, 8);
    at = big_endian_store(at, doc->fencing_token.u64, 8);
    at = big_endian_store(at, doc->target.epoch.u64, 8);
    at = big_endian_store(at, doc->target.checkpoint_id.u64, 8);
    at = frame_length(at, doc->entries.u64);
    sha256_add(header, (size_t) (at - header));
}

static void
hash_entry_header(const EntryDoc *entry)
{
    uint8 *header = sha256_room(3 * sizeof(uint64));
    uint8 *at = big_endian_store(header, entry->attempt.epoch.u64, 8);

    at = big_endian_store(at, entry->attempt.checkpoint_id.u64, 8);
    at = big_endian_store(at, entry->participant_id.u64, 8);
    sha256_add_written((size_t) (at - header));
}

static void
commit_rule(DocReading *reading, const DocPath *path, const void *object)
{
    const BatchDoc *doc = object;
    Batch check_only;
    Batch *batch;
    DocItems items;
    EntryDoc entry;
    DocValue last_id = {0};
    DocValue last_participant = {0};

    check_predecessor(reading, path, doc);
    batch = batch_begin_entries(reading, doc, &check_only);
    batch->predecessor = (Cursor){doc->predecessor.checkpoint_id.u64, doc->predecessor.fencing_token.u64};
    if (batch->pass.hash)
        hash_commit_header(doc, batch->key);

    doc_begin_items(&items, reading, path, "entries", &commit_entries, &doc->entries);
    while (doc_next_item(&items, &entry))
    {
        check_commit_entry(reading, &items.path, doc, &entry, &last_id, &last_participant);
        if (items.path.index + 1 == items.count)
            batch_check_is_target(reading, &items.path, "target_not_last", &entry.attempt, &doc->target);
        last_id = entry.attempt.checkpoint_id;
        last_participant = entry.participant_id;

        if (batch->pass.hash)
            hash_entry_header(&entry);
        batch_add_entry(batch, &entry,
                        payload_read(reading, &items.path, ".payload", &entry.payload, &batch->pass), NULL,
                        true);
    }
    batch_end_entries(reading, path, batch);
}

static const DocField commit_fields[] = {
    DOC_FIELD("target", checked_attempt_type, BatchDoc, target),
    DOC_FIELD("entries", commit_entries, BatchDoc, entries),
    DOC_FIELD("namespace", namespace_type, BatchDoc, namespace),
    DOC_FIELD("fencing_token", doc_token, BatchDoc, fencing_token),
    DOC_FIELD("expected_predecessor", cursor_type, BatchDoc, predecessor),
};
DOC_UNROLLED_WALK(walk_batch, commit_fields)
const DocType commit_batch_type =
    DOC_OBJECT(BatchDoc, commit_fields, .rule = commit_rule, .walk = walk_batch);
