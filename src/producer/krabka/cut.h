/* krabka's barrier cuts, between their two forms: a record's bytes and jsonb. */
#ifndef CKPT_PRODUCER_KRABKA_CUT_H
#define CKPT_PRODUCER_KRABKA_CUT_H

#include "codec/cut_record.h"
#include "document/walk.h"

#define MAX_CUT_RECORD_BYTES ((size_t) 32 << 20)

#define PARTITION_CHARS sizeof "-2147483648"

extern const DocType cut_type;

/* By CutHeader.partial. */
extern const char *const cut_statuses[];

typedef struct CutOffset
{
    int32 partition;
    uint32 arrival; /* of two offsets for one partition, the later counts */
    int64 offset;
} CutOffset;

typedef struct CutTopic
{
    Span name;
    uint32 first; /* its part of the cut's offsets */
    uint32 count;
} CutTopic;

typedef struct CutMissing
{
    Span topic;
    int32 partition;
} CutMissing;

/* Names are in UTF-8, and point into the input. */
typedef struct Cut
{
    Span group;
    int64 epoch;
    CutHeader header;
    CutTopic *topics;
    CutOffset *offsets;
    CutMissing *missing;
    uint32 topic_count;
    uint32 offset_count;
    uint32 missing_count;
} Cut;

/* A cut is built by these, from zeroes. An offset belongs to the topic before it. */
void cut_add_topic(void *cut, Span name);
void cut_add_offset(void *cut, int32 partition, int64 offset);
void cut_add_missing(void *cut, Span topic, int32 partition);

/* Sorts topics, partitions and missing pairs, and merges repeats. */
void cut_normalize(Cut *cut);

/* These raise 22P03. The cut is normalized. */
CutKey cut_decode_key(Span bytes);
Cut cut_decode_value(const CutKey *key, Span bytes);

/* Raises 23514. The cut is normalized. */
Cut cut_from_jsonb(RawValue document);
Datum cut_to_jsonb(const Cut *cut);

/* The "offsets" of a cut. Raises 23514 for an invalid cut. */
RawValue cut_valid_offsets(RawValue document);

/* Raises 23514 unless the document is shaped like those offsets. */
void cut_require_positions(RawValue document);

/* Looks among one topic's partitions in valid offsets or positions. They may be absent. */
bool cut_find_offset(RawValue partitions, int32 partition, int64 *offset);

#endif
