/* krabka's chain records: the receipts that place manifests in a hash chain. */
#ifndef CKPT_PRODUCER_KRABKA_CHAIN_H
#define CKPT_PRODUCER_KRABKA_CHAIN_H

#include "codec/hex.h"
#include "codec/sha256.h"
#include "document/walk.h"

extern const DocType chain_record_type;

typedef struct ChainRecord
{
    uint8 epoch_id[UUID_BYTES];
    uint64 seq;
    uint8 prev_head[SHA256_BYTES];
    bool has_head;
    uint8 head[SHA256_BYTES];
    Span manifest_version_id; /* in the database's encoding; its data is NULL for none */
} ChainRecord;

/* A request has no next stamp, nor has the last receipt that a chain can hold. */
static inline bool
chain_record_has_next(const ChainRecord *record)
{
    return record->has_head && record->seq < PG_UINT64_MAX;
}

Datum chain_record_to_jsonb(const ChainRecord *record);

/* Raises 23514 for an invalid record. */
ChainRecord chain_record_from_jsonb(RawValue document);

/* The stamp that follows a receipt. */
Datum chain_record_next_stamp(const ChainRecord *receipt);
Datum chain_stamp(const uint8 *epoch_id, uint64 seq, const uint8 *prev_head);

void chain_head(const uint8 *prev_head, uint64 seq, Span body, uint8 head[SHA256_BYTES]);

/* The prev_head of a chain's first entry. */
extern const uint8 chain_start[SHA256_BYTES];

typedef enum ChainDecoding
{
    CHAIN_DECODED,
    CHAIN_MALFORMED,
    CHAIN_UNVERSIONED,
    CHAIN_UNKNOWN_VERSION
} ChainDecoding;

typedef struct ChainFault
{
    const char *cause;
    size_t offset;
} ChainFault;

/* Fills in record if it is decoded, and fault if it is malformed. */
ChainDecoding chain_record_decode(Span bytes, ChainRecord *record, ChainFault *fault);

#endif
