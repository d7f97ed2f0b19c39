/* The kind abort_batch. */
#include "postgres.h"

#include "codec/big_endian.h"
#include "producer/laminar/batch_parts.h"

enum
{
    DESCRIPTOR_OPEN,
    DESCRIPTOR_PREPARED
};
static const char *const descriptors[] = {
    [DESCRIPTOR_OPEN] = "open", [DESCRIPTOR_PREPARED] = "prepared", NULL};
static const DocType descriptor = {DOC_STRING, .code = "bad_value", .demand = "\"open\" or \"prepared\"",
                                   .words = descriptors};

static const DocField abort_entry_fields[] = {
    DOC_FIELD("attempt", plain_attempt_type, EntryDoc, attempt),
    DOC_FIELD("participant_id", doc_positive, EntryDoc, participant_id),
    DOC_FIELD("descriptor", descriptor, EntryDoc, descriptor),
    DOC_OPTIONAL("payload", payload_type, EntryDoc, payload),
    DOC_OPTIONAL("artifact_intent", payload_type, EntryDoc, artifact_intent),
};
static const DocType abort_entry = DOC_OBJECT(EntryDoc, abort_entry_fields);
static const DocType abort_entries = {ENTRY_LIST(abort_entry)};

static void
abort_rule(DocReading *reading, const DocPath *path, const void *object)
{
    const BatchDoc *doc = object;
    Batch check_only;
    Batch *batch = batch_begin_entries(reading, doc, &check_only);
    DocItems items;
    EntryDoc entry;
    DocValue last = {0};

    doc_begin_items(&items, reading, path, "entries", &abort_entries, &doc->entries);
    while (doc_next_item(&items, &entry))
    {
        bool prepared = entry.descriptor.u64 == DESCRIPTOR_PREPARED;
        uint8 lead[9];
        bytea *payload;
        bytea *intent;

        batch_check_is_target(reading, &items.path, "bad_attempt", &entry.attempt, &doc->target);
        if (both_sound(&entry.participant_id, &last) && entry.participant_id.u64 <= last.u64)
            doc_report_content(reading, &items.path, ".participant_id", "entry_order",
                               "expected above the previous entry's " UINT64_FORMAT ", found " UINT64_FORMAT,
                               last.u64, entry.participant_id.u64);
        last = entry.participant_id;

        *big_endian_store(lead, entry.participant_id.u64, 8) = prepared;
        if (batch->pass.hash)
            sha256_add(lead, sizeof lead);
        payload = payload_read(reading, &items.path, ".payload", &entry.payload, &batch->pass);
        intent = payload_read(reading, &items.path, ".artifact_intent", &entry.artifact_intent, &batch->pass);
        if (both_sound(&entry.descriptor, &entry.payload) && !prepared)
            doc_report_content(reading, &items.path, ".payload", "open_with_payload",
                               "expected no payload in an \"open\" entry, found one");
        batch_add_entry(batch, &entry, payload, intent, prepared);
    }
    batch_end_entries(reading, path, batch);
}

static const DocField abort_fields[] = {
    DOC_FIELD("namespace", namespace_type, BatchDoc, namespace),
    DOC_FIELD("fencing_token", doc_token, BatchDoc, fencing_token),
    DOC_FIELD("target", checked_attempt_type, BatchDoc, target),
    DOC_FIELD("entries", abort_entries, BatchDoc, entries),
};
const DocType abort_batch_type = DOC_OBJECT(BatchDoc, abort_fields, .rule = abort_rule);
