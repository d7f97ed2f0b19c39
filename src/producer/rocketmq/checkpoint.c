/* The kinds of a checkpoint set and its parts, with their rules. */
#include "postgres.h"

#include "codec/chars.h"
#include "codec/utf8.h"
#include "document/repeats.h"
#include "document/step.h"
#include "producer/rocketmq/checkpoint.h"
#include "value/text.h"

#define MAX_IDENTIFIER_BYTES 256

/* Single fields */

static inline bool
is_identifier(Span text)
{
    return text.len >= 1 && text.len <= MAX_IDENTIFIER_BYTES && chars_are_identifier(text);
}

static bool
is_uri(Span text)
{
    bool starts_visibly = text.len > 0 && text.data[0] > ' ' && text.data[0] <= '~';

    return chars_are_one_line(text) && (starts_visibly || !utf8_is_white_space(text_to_utf8(text)));
}

static const char *const backends[] = {"local", "rocks_db", NULL};

static const DocType identifier = {
    DOC_STRING, .code = "bad_identifier", .demand = "1 to 256 characters from A-Z a-z 0-9 . _ - : / @",
    .accepts = is_identifier, .schema = "\"pattern\": \"^[A-Za-z0-9._:/@-]{1,256}$\""};
static const DocType uri = {
    DOC_STRING, .code = "bad_uri", .demand = "one line that is not all white space", .accepts = is_uri,
    .schema =
        "\"not\": {\"pattern\": \"[\\\\r\\\\n]\"}, \"pattern\": \"[^\\\\t-\\\\r \\\\u0085\\\\u00a0\\\\u1680"
        "\\\\u2000-\\\\u200a\\\\u2028\\\\u2029\\\\u202f\\\\u205f\\\\u3000]\""};
const DocType rocketmq_backend_type = {DOC_STRING, .code = "bad_value", .demand = "\"local\" or \"rocks_db\"",
                                       .words = backends};
static const DocType version_1 = {DOC_U16, .code = "schema_version", .demand = "version 1", .least = 1,
                                  .most = 1};
static const DocType offset = {DOC_I64, DOC_AT_LEAST(0, "negative_offset", "an offset of 0 or more")};
static const DocType retained = {DOC_BOOLEAN,
                                 DOC_AT_LEAST(1, "destructive_rollback", "true, as a rollback needs it")};
static const DocType verified = {DOC_BOOLEAN, DOC_AT_LEAST(1, "unverified", "true")};
static const DocType voter = {DOC_U64, DOC_AT_LEAST(1, "bad_voters", "a voter id above 0")};
static const DocType voters = {DOC_LIST(voter), DOC_AT_LEAST(1, "bad_voters", "at least one voter")};
static const DocType stores = {DOC_LIST(rocketmq_store_type),
                               DOC_AT_LEAST(1, "no_stores", "at least one store")};

/* offsets */

typedef struct Offsets
{
    DocValue self, appended, durable, consume_queue, index;
} Offsets;

static inline void
check_not_past(DocReading *reading, const DocPath *path, const char *field, const DocValue *value,
               const char *bound_name, const DocValue *bound)
{
    if (value->sound && bound->sound && value->i64 > bound->i64)
        doc_report_content(reading, path, field, "offset_order",
                           "expected at most %s (" INT64_FORMAT "), found " INT64_FORMAT, bound_name,
                           bound->i64, value->i64);
}

static void
offsets_rule(DocReading *reading, const DocPath *path, const void *object)
{
    const Offsets *o = object;

    check_not_past(reading, path, ".durableOffset", &o->durable, "appendedOffset", &o->appended);
    check_not_past(reading, path, ".consumeQueueOffset", &o->consume_queue, "durableOffset", &o->durable);
    check_not_past(reading, path, ".indexOffset", &o->index, "durableOffset", &o->durable);
}

static const DocField offsets_fields[] = {
    DOC_FIELD("indexOffset", offset, Offsets, index),
    DOC_FIELD("durableOffset", offset, Offsets, durable),
    DOC_FIELD("appendedOffset", offset, Offsets, appended),
    DOC_FIELD("consumeQueueOffset", offset, Offsets, consume_queue),
};
DOC_UNROLLED_WALK(walk_offsets, offsets_fields)
const DocType rocketmq_offsets_type =
    DOC_OBJECT(Offsets, offsets_fields, .rule = offsets_rule, .walk = walk_offsets);

/* storage_identity */

typedef struct Identity
{
    DocValue self, volume_id, wal_generation;
} Identity;

static const DocField identity_fields[] = {
    DOC_FIELD("volumeId", identifier, Identity, volume_id),
    DOC_FIELD("walGeneration", doc_positive, Identity, wal_generation),
};
DOC_UNROLLED_WALK(walk_identity, identity_fields)
const DocType rocketmq_identity_type = DOC_OBJECT(Identity, identity_fields, .walk = walk_identity);

/* artifact */

static const DocField artifact_fields[] = {
    DOC_FIELD("uri", uri, Artifact, uri),
    DOC_FIELD("sha256", doc_sha256, Artifact, sha256),
    DOC_FIELD("barrierId", identifier, Artifact, barrier_id),
    DOC_FIELD("generation", doc_positive, Artifact, generation),
    DOC_FIELD("lengthBytes", doc_positive, Artifact, length),
    DOC_FIELD("checkpointId", identifier, Artifact, checkpoint_id),
    DOC_FIELD("schemaVersion", version_1, Artifact, schema_version),
    DOC_FIELD("checkpointSetId", identifier, Artifact, set_id),
    DOC_FIELD("createdAtUnixMillis", doc_positive, Artifact, created_at),
};
DOC_UNROLLED_WALK(walk_artifact, artifact_fields)
const DocType rocketmq_artifact_type = DOC_OBJECT(Artifact, artifact_fields, .walk = walk_artifact);

/* controller_request and store_request */

typedef struct Request
{
    DocValue self, checkpoint_id, set_id, generation, barrier_id, member_id;
    Offsets offsets;
    Identity identity;
} Request;

#define REQUEST_FIELDS                                                                                       \
    DOC_FIELD("checkpointId", identifier, Request, checkpoint_id),                                           \
        DOC_FIELD("checkpointSetId", identifier, Request, set_id),                                           \
        DOC_FIELD("generation", doc_positive, Request, generation),                                          \
        DOC_FIELD("barrierId", identifier, Request, barrier_id)

static const DocField controller_request_fields[] = {REQUEST_FIELDS};
const DocType rocketmq_controller_request_type = DOC_OBJECT(Request, controller_request_fields);

static const DocField store_request_fields[] = {
    REQUEST_FIELDS,
    DOC_FIELD("memberId", identifier, Request, member_id),
    DOC_FIELD("offsets", rocketmq_offsets_type, Request, offsets),
    DOC_FIELD("storageIdentity", rocketmq_identity_type, Request, identity),
};
const DocType rocketmq_store_request_type = DOC_OBJECT(Request, store_request_fields);

/* controller_manifest */

static void
controller_rule(DocReading *reading, const DocPath *path, const void *object)
{
    const Controller *controller = object;
    DocItems items;
    DocValue id;
    Repeats seen;

    doc_begin_items(&items, reading, path, "voterIds", &voters, &controller->voter_ids);
    repeats_begin(&seen, items.count);
    while (doc_next_item(&items, &id))
    {
        uint32 index = items.path.index;
        uint32 first = id.sound && id.u64 > 0 ? repeats_first_integer(&seen, id.u64, index) : index;

        if (first != index)
            doc_report_content(reading, &items.path, "", "bad_voters",
                               "expected distinct voters, found " UINT64_FORMAT " again after voterIds[%u]",
                               id.u64, first);
    }
    repeats_end(&seen);
}

static const DocField controller_fields[] = {
    DOC_FIELD("artifact", rocketmq_artifact_type, Controller, artifact),
    DOC_FIELD("voterIds", voters, Controller, voter_ids),
    DOC_FIELD("snapshotId", identifier, Controller, snapshot_id),
    DOC_FIELD("lastAppliedTerm", doc_positive, Controller, applied_term),
    DOC_FIELD("lastAppliedIndex", doc_positive, Controller, applied_index),
};
DOC_UNROLLED_WALK(walk_controller, controller_fields)
const DocType rocketmq_controller_type =
    DOC_OBJECT(Controller, controller_fields, .rule = controller_rule, .walk = walk_controller);

/* store_manifest */

typedef struct Store
{
    DocValue self, member_id, backend, wal, volume;
    Artifact artifact;
    Offsets offsets;
    Identity identity;
} Store;

static const DocField store_fields[] = {
    DOC_FIELD("backend", rocketmq_backend_type, Store, backend),
    DOC_FIELD("offsets", rocketmq_offsets_type, Store, offsets),
    DOC_FIELD("artifact", rocketmq_artifact_type, Store, artifact),
    DOC_FIELD("memberId", identifier, Store, member_id),
    DOC_FIELD("walRetained", retained, Store, wal),
    DOC_FIELD("storageIdentity", rocketmq_identity_type, Store, identity),
    DOC_FIELD("persistentVolumeRetained", retained, Store, volume),
};
DOC_UNROLLED_WALK(walk_store, store_fields)
const DocType rocketmq_store_type = DOC_OBJECT(Store, store_fields, .walk = walk_store);

/* checkpoint_set */

static inline void
check_bound(DocReading *reading, const DocPath *member, const char *field, const DocValue *value,
            const DocValue *of_set)
{
    if (value->sound && of_set->sound &&
        !(value->raw.type == RAW_STRING ? span_equal(doc_text(value), doc_text(of_set))
                                        : value->u64 == of_set->u64))
        doc_report_content(reading, member, field, "binding_mismatch", "expected the set's %s, found %s",
                           describe_value(of_set->raw), describe_value(value->raw));
}

/* The context of a reading, if any, is a List ** that collects each SetMember. */
static pg_attribute_always_inline void
check_member(DocReading *reading, const DocPath *path, const CheckpointSet *set, const Artifact *artifact,
             DocValue member_id)
{
    List **members = reading->context;

    check_bound(reading, path, ".artifact.checkpointSetId", &artifact->set_id, &set->set_id);
    check_bound(reading, path, ".artifact.generation", &artifact->generation, &set->generation);
    check_bound(reading, path, ".artifact.barrierId", &artifact->barrier_id, &set->barrier_id);
    if (members && !reading->invalid)
    {
        SetMember *member = palloc(sizeof *member);

        *member = (SetMember){*artifact, member_id};
        *members = lappend(*members, member);
    }
}

static void
set_rule(DocReading *reading, const DocPath *path, const void *object)
{
    const CheckpointSet *set = object;
    Span controller = span_of_cstring("controller");
    DocItems items;
    Store store;
    Repeats seen;

    check_member(reading, &(DocPath){path, &controller, 0}, set, &set->controller.artifact, (DocValue){0});

    doc_begin_items(&items, reading, path, "stores", &stores, &set->stores);
    repeats_begin(&seen, items.count);
    while (doc_next_item(&items, &store))
    {
        uint32 index = items.path.index;
        uint32 first =
            store.member_id.sound ? repeats_first_text(&seen, doc_text(&store.member_id), index) : index;

        check_member(reading, &items.path, set, &store.artifact, store.member_id);
        if (first != index)
            doc_report_content(reading, &items.path, ".memberId", "duplicate_member",
                               "expected distinct members, found %s again after stores[%u]",
                               describe_value(store.member_id.raw), first);
    }
    repeats_end(&seen);
}

static const DocField set_fields[] = {
    DOC_FIELD("stores", stores, CheckpointSet, stores),
    DOC_FIELD("barrierId", identifier, CheckpointSet, barrier_id),
    DOC_FIELD("releaseId", identifier, CheckpointSet, release_id),
    DOC_FIELD("controller", rocketmq_controller_type, CheckpointSet, controller),
    DOC_FIELD("generation", doc_positive, CheckpointSet, generation),
    DOC_FIELD("fencingToken", doc_token, CheckpointSet, fencing_token),
    DOC_FIELD("policyVersion", doc_positive, CheckpointSet, policy_version),
    DOC_FIELD("schemaVersion", version_1, CheckpointSet, schema_version),
    DOC_FIELD("checkpointSetId", identifier, CheckpointSet, set_id),
    DOC_FIELD("createdAtUnixMillis", doc_positive, CheckpointSet, created_at),
};
DOC_UNROLLED_WALK(walk_set, set_fields)
const DocType rocketmq_set_type = DOC_OBJECT(CheckpointSet, set_fields, .rule = set_rule, .walk = walk_set);

List *
rocketmq_read_set(RawValue document, CheckpointSet *set)
{
    List *members = NIL;

    doc_read_valid("checkpoint_set", &rocketmq_set_type, document, set, &members);
    return members;
}

/* restore_verification */

static const DocField verification_fields[] = {
    DOC_FIELD("checkpointId", identifier, Verification, checkpoint_id),
    DOC_FIELD("generation", doc_positive, Verification, generation),
    DOC_FIELD("verifiedAtUnixMillis", doc_positive, Verification, verified_at),
    DOC_FIELD("checksumVerified", verified, Verification, checksum),
    DOC_FIELD("offsetsVerified", verified, Verification, offsets),
    DOC_FIELD("storageIdentityVerified", verified, Verification, identity),
    DOC_FIELD("walRetained", verified, Verification, wal),
    DOC_FIELD("persistentVolumeRetained", verified, Verification, volume),
};
const DocType rocketmq_verification_type = DOC_OBJECT(Verification, verification_fields);
