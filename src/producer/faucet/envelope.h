/* faucet's bookmark envelope and its exactly-once wrapper. */
#ifndef CKPT_PRODUCER_FAUCET_ENVELOPE_H
#define CKPT_PRODUCER_FAUCET_ENVELOPE_H

#include "value/raw.h"

#define ENVELOPE_FORMAT 1
#define MAX_SCHEMA_VERSION ((int64) PG_UINT32_MAX)

/* Who reads or writes a bookmark, and in which shape. */
typedef struct Shape
{
    Span owner; /* its data is NULL for none */
    int64 version;
} Shape;

typedef struct Bookmark
{
    bool enveloped;
    int64 format;
    Shape shape;
    RawValue data;
} Bookmark;

typedef enum Compatibility
{
    COMPAT_CURRENT,
    COMPAT_MIGRATE,
    COMPAT_NEWER_SCHEMA,
    COMPAT_OTHER_OWNER,
    COMPAT_NEWER_FORMAT
} Compatibility;

extern const char *const compatibility_names[];

/* Raises 22023 or 54000 for an owner or a version out of range. */
Shape shape_arguments(Span owner, int64 version);

/* Never fails: what is no envelope is its own data. */
Bookmark envelope_parse(RawValue stored);
Datum envelope_wrap(Shape shape, RawValue data);

Compatibility envelope_compatibility(const Bookmark *stored, Shape reader);

/* These say why not, to follow "the bookmark ...", or return NULL. */
const char *envelope_unusable_by(const Bookmark *stored, Shape user);
const char *envelope_not_replaceable_by(const Bookmark *stored, const Bookmark *next);

typedef struct ExactlyOnce
{
    bool wrapped;
    RawValue bookmark; /* RAW_NULL for none */
    uint64 seq;
} ExactlyOnce;

ExactlyOnce exactly_once_unwrap(RawValue data);
Datum exactly_once_wrap(RawValue bookmark, uint64 seq);

#endif
