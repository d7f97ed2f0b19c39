/* Release checkpoints, as RocketMQ-Rust defines them. */
#ifndef CKPT_PRODUCER_ROCKETMQ_CHECKPOINT_H
#define CKPT_PRODUCER_ROCKETMQ_CHECKPOINT_H

#include "document/walk.h"

extern const DocType rocketmq_offsets_type, rocketmq_identity_type, rocketmq_artifact_type,
    rocketmq_controller_request_type, rocketmq_controller_type, rocketmq_store_request_type,
    rocketmq_store_type, rocketmq_set_type, rocketmq_verification_type, rocketmq_backend_type;

typedef struct Artifact
{
    DocValue self, schema_version, checkpoint_id, set_id, generation, barrier_id, created_at, length, sha256,
        uri;
} Artifact;

typedef struct Controller
{
    DocValue self, snapshot_id, applied_index, applied_term, voter_ids;
    Artifact artifact;
} Controller;

typedef struct CheckpointSet
{
    DocValue self, schema_version, set_id, release_id, generation, barrier_id, policy_version, fencing_token,
        created_at, stores;
    Controller controller;
} CheckpointSet;

typedef struct Verification
{
    DocValue self, checkpoint_id, generation, verified_at, checksum, offsets, identity, wal, volume;
} Verification;

typedef struct SetMember
{
    Artifact artifact;
    DocValue member_id; /* not given for the controller */
} SetMember;

/* Raises 23514 for an invalid set. Returns each SetMember: the controller, then the stores in their order. */
List *rocketmq_read_set(RawValue document, CheckpointSet *set);

#endif
