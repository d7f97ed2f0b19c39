/* The key and value of a barrier record. Decoding allocates nothing: it tells a visitor what it has read. */
#ifndef CKPT_CODEC_CUT_RECORD_H
#define CKPT_CODEC_CUT_RECORD_H

#include "codec/span.h"

#define CUT_RECORD_VERSION 0
#define CUT_RECORD_KIND 2

typedef struct CutKey
{
    int16_t kind;
    Span group;
    int64_t epoch;
} CutKey;

typedef struct CutHeader
{
    int64_t triggered_at;
    int64_t completed_at;
    bool partial;
} CutHeader;

typedef struct CutFault
{
    const char *field;
    const char *cause;
    size_t offset;
} CutFault;

/* Called in the record's order. An offset belongs to the topic before it. */
typedef struct CutVisitor
{
    void (*topic)(void *state, Span name);
    void (*offset)(void *state, int32_t partition, int64_t offset);
    void (*missing)(void *state, Span topic, int32_t partition);
    void *state;
} CutVisitor;

/* Both return false, and fill in fault, for malformed bytes. Spans point into the input and are UTF-8. */
bool cut_record_read_key(Span bytes, CutKey *key, CutFault *fault);
bool cut_record_read_value(Span bytes, CutHeader *header, const CutVisitor *visitor, CutFault *fault);

#endif
