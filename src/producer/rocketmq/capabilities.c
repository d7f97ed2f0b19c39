/* The kinds of capabilities, and where a set exceeds them. */
#include "postgres.h"

#include "producer/rocketmq/capabilities.h"
#include "producer/rocketmq/checkpoint.h"

typedef struct ClaimedIdentity
{
    DocValue self, volume_id, wal_generation;
} ClaimedIdentity;

typedef struct StoreCapabilities
{
    DocValue self, member_id, backend;
    ClaimedIdentity identity;
} StoreCapabilities;

typedef struct Capabilities
{
    DocValue self, schema_version, policy_id, policy_version, operations, max_bytes, max_stores,
        max_operations;
    StoreCapabilities store;
} Capabilities;

static const DocField identity_fields[] = {
    DOC_FIELD("volumeId", doc_string, ClaimedIdentity, volume_id),
    DOC_FIELD("walGeneration", doc_u64, ClaimedIdentity, wal_generation),
};
static const DocType identity = DOC_OBJECT(ClaimedIdentity, identity_fields);

static const DocField store_fields[] = {
    DOC_FIELD("memberId", doc_string, StoreCapabilities, member_id),
    DOC_FIELD("backend", rocketmq_backend_type, StoreCapabilities, backend),
    DOC_FIELD("storageIdentity", identity, StoreCapabilities, identity),
};
const DocType store_capabilities_type = DOC_OBJECT(StoreCapabilities, store_fields);

static const DocType operations = {DOC_LIST(doc_string)};

static void
capabilities_rule(DocReading *reading, const DocPath *path, const void *object)
{
    DocItems items;
    DocValue operation;

    doc_begin_items(&items, reading, path, "operations", &operations,
                    &((const Capabilities *) object)->operations);
    while (doc_next_item(&items, &operation))
        ;
}

static const DocField capabilities_fields[] = {
    DOC_FIELD("schemaVersion", doc_u16, Capabilities, schema_version),
    DOC_FIELD("policyId", doc_string, Capabilities, policy_id),
    DOC_FIELD("policyVersion", doc_u64, Capabilities, policy_version),
    DOC_FIELD("operations", operations, Capabilities, operations),
    DOC_FIELD("maxCheckpointBytes", doc_u64, Capabilities, max_bytes),
    DOC_FIELD("maxStoreMembers", doc_u32, Capabilities, max_stores),
    DOC_FIELD("maxConcurrentOperations", doc_u32, Capabilities, max_operations),
    DOC_OPTIONAL("store", store_capabilities_type, Capabilities, store),
};
const DocType capabilities_type = DOC_OBJECT(Capabilities, capabilities_fields, .rule = capabilities_rule);

void
capabilities_check_set(RawValue manifest, RawValue capabilities, DocReading *reading)
{
    CheckpointSet set;
    List *members = rocketmq_read_set(manifest, &set);
    Capabilities allowed;

    doc_read_valid("capabilities", &capabilities_type, capabilities, &allowed, NULL);

    if (set.policy_version.u64 != allowed.policy_version.u64)
        doc_report_content(reading, NULL, ".policyVersion", "policy_version",
                           "expected the policy's version " UINT64_FORMAT ", found " UINT64_FORMAT,
                           allowed.policy_version.u64, set.policy_version.u64);
    if (set.stores.u64 > allowed.max_stores.u64)
        doc_report_content(reading, NULL, ".stores", "too_many_stores",
                           "expected at most " UINT64_FORMAT " stores, found " UINT64_FORMAT,
                           allowed.max_stores.u64, set.stores.u64);

    for (int i = 0; i < list_length(members) && !reading->done; i++)
    {
        uint64 length = ((const SetMember *) list_nth(members, i))->artifact.length.u64;

        if (length > allowed.max_bytes.u64)
            doc_report_content(reading, NULL,
                               i == 0 ? ".controller.artifact.lengthBytes"
                                      : psprintf(".stores[%d].artifact.lengthBytes", i - 1),
                               "checkpoint_too_large",
                               "expected at most " UINT64_FORMAT " bytes, found " UINT64_FORMAT,
                               allowed.max_bytes.u64, length);
    }
}
