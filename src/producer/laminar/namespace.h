/* The namespace of a LaminarDB sink, and the key that is made from it. */
#ifndef CKPT_PRODUCER_LAMINAR_NAMESPACE_H
#define CKPT_PRODUCER_LAMINAR_NAMESPACE_H

#include "codec/sha256.h"
#include "document/walk.h"

#define NAMESPACE_KEY_PREFIX "ldb-c3-"
#define NAMESPACE_KEY_BYTES (sizeof NAMESPACE_KEY_PREFIX - 1 + SHA256_CHARS)

typedef struct PipelineIdentity
{
    DocValue self, canonical_version, sha256;
} PipelineIdentity;

typedef struct Namespace
{
    DocValue self, deployment_id, sink_id;
    PipelineIdentity identity;
} Namespace;

extern const DocType namespace_type;

/* Both take a namespace that is structurally sound. The key has no terminator. */
void namespace_key(const Namespace *namespace, char key[NAMESPACE_KEY_BYTES]);

/* The fields that make the key, without any others that the open object had. */
Datum namespace_to_jsonb(const Namespace *namespace);

#endif
