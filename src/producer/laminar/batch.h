/* The commit and abort batches of LaminarDB's coordinated commits. */
#ifndef CKPT_PRODUCER_LAMINAR_BATCH_H
#define CKPT_PRODUCER_LAMINAR_BATCH_H

#include "producer/laminar/namespace.h"
#include "producer/laminar/payload.h"

extern const DocType cursor_type, commit_batch_type, abort_batch_type;

typedef struct Cursor
{
    uint64 checkpoint_id;
    uint64 token;
} Cursor;

typedef struct BatchEntry
{
    uint64 checkpoint_id;
    uint64 participant_id;
    bool prepared;
    bytea *payload; /* NULL for none */
    bytea *artifact_intent;
} BatchEntry;

typedef struct Batch
{
    Namespace namespace;
    char key[NAMESPACE_KEY_BYTES];
    Cursor predecessor;
    uint64 token;
    uint64 target;
    /* Of a commit, its fingerprint. Of an abort, a hash of its entries alone, which a new leader can repeat.
     */
    uint8 digest[SHA256_BYTES];
    BatchEntry *entries;
    int entry_count;

    PayloadPass pass;
    bool keep_entries;
} Batch;

typedef enum BatchPurpose
{
    BATCH_FOR_FINGERPRINT, /* the key and the digest, whatever the content rules say */
    BATCH_FOR_VERDICT,     /* the entries without their bytes */
    BATCH_FOR_CATALOG      /* all of it */
} BatchPurpose;

/* Validates, hashes and decodes a batch of either type in one pass. Both raise 23514 for an invalid document.
 */
void batch_read(const DocType *type, RawValue document, BatchPurpose purpose, Batch *batch);
Cursor cursor_read(RawValue document);

/* "ok", or why the batch cannot follow the observed cursor, which is NULL for none. */
const char *batch_verdict(const Batch *batch, const Cursor *observed);

#endif
