/*
 * Writes jsonb in one pass, byte for byte as PostgreSQL would. JsonbValueToJsonb needs a tree several times
 * the document's size, takes apart the containers that it is given, and cannot be cancelled.
 */
#ifndef CKPT_VALUE_RAW_WRITE_H
#define CKPT_VALUE_RAW_WRITE_H

#include "lib/stringinfo.h"

#include "value/raw.h"

/* An array takes its items. An object takes all its keys, distinct and in raw_key_order, and then their
 * values. */
typedef struct RawWriter
{
    StringInfo out;
    struct RawWriter *parent;
    int entries; /* places in out */
    int base;
    int last_end;
    uint32 written;
} RawWriter;

/* count is of items, or of pairs. expected_bytes only saves growing the buffer. */
RawWriter raw_begin_document(RawType type, uint32 count, size_t expected_bytes);
Datum raw_end_document(const RawWriter *root);

RawWriter raw_begin_child(RawWriter *parent, RawType type, uint32 count);
void raw_end_child(const RawWriter *child);

void raw_write_string(RawWriter *writer, Span text);
void raw_write_integer(RawWriter *writer, int64 value);

/* A scalar, or a jbvBinary container. */
void raw_write_value(RawWriter *writer, const JsonbValue *value);

#endif
