/* Where canonical JSON goes: into a text that grows, or into a hash. */
#ifndef CKPT_VALUE_CANONICAL_WRITER_H
#define CKPT_VALUE_CANONICAL_WRITER_H

#include "common/cryptohash.h"
#include "lib/stringinfo.h"

#include "codec/sha256.h"
#include "value/raw.h"

typedef struct CanonicalWriter
{
    StringInfoData text; /* in UTF-8, with no terminator */
    bool converts;       /* the database has another encoding */
    bool hashes;         /* a full buffer is hashed and emptied */
    pg_cryptohash_ctx *long_hash;
} CanonicalWriter;

void canonical_begin_text(CanonicalWriter *writer);
void canonical_begin_hash(CanonicalWriter *writer);

/* Leaves the writer ready for another value. */
void canonical_end_hash(CanonicalWriter *writer, uint8 digest[SHA256_BYTES]);

void canonical_make_room(CanonicalWriter *writer, size_t len);

/* Ask for room, write there, and give the end of what was written to canonical_advance. */
static inline char *
canonical_room(CanonicalWriter *writer, size_t len)
{
    if (unlikely(len >= (size_t) (writer->text.maxlen - writer->text.len)))
        canonical_make_room(writer, len);
    return writer->text.data + writer->text.len;
}

static inline void
canonical_advance(CanonicalWriter *writer, const char *end)
{
    writer->text.len = (int) (end - writer->text.data);
}

/* Bytes that are canonical already. */
static inline void
canonical_bytes(CanonicalWriter *writer, Span bytes)
{
    memcpy(canonical_room(writer, bytes.len), bytes.data, bytes.len);
    writer->text.len += (int) bytes.len;
}

static inline void
canonical_char(CanonicalWriter *writer, char c)
{
    canonical_bytes(writer, span_of(&c, 1));
}

static inline void
canonical_null(CanonicalWriter *writer)
{
    canonical_bytes(writer, span_of_cstring("null"));
}

static inline void
canonical_boolean(CanonicalWriter *writer, bool value)
{
    if (value)
        canonical_bytes(writer, span_of_cstring("true"));
    else
        canonical_bytes(writer, span_of_cstring("false"));
}

void canonical_utf8_string(CanonicalWriter *writer, Span utf8);

/* The text is in the database's encoding. */
void canonical_string(CanonicalWriter *writer, Span text);

/* The number is finite. */
void canonical_number(CanonicalWriter *writer, RawValue number);

#endif
