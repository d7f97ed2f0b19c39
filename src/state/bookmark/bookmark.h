/* A key's bookmark revisions. */
#ifndef CKPT_STATE_BOOKMARK_BOOKMARK_H
#define CKPT_STATE_BOOKMARK_BOOKMARK_H

#include "gate/key.h"
#include "producer/faucet/envelope.h"

enum
{
    BOOKMARK_KEY,
    BOOKMARK_REVISION,
    BOOKMARK_FORMAT,
    BOOKMARK_OWNER,
    BOOKMARK_VERSION,
    BOOKMARK_ENVELOPED,
    BOOKMARK_STORED,
    BOOKMARK_WRITTEN_BY,
    BOOKMARK_WRITTEN_AT
};

extern Table bookmark_table;

#define ANY_REVISION (-1)

/* A watermark is a bookmark of this owner. */
#define WATERMARK_OWNER "ckpt.watermark"

typedef struct Revision
{
    int64 number;
    NullableDatum stored; /* NULL for a delete */
    Bookmark bookmark;    /* without its data, until revision_content */
    bool is_own;          /* this transaction wrote it */
} Revision;

/* False if it is not kept. */
bool revision_find(const Key *key, int64 number, Revision *revision);

/* False, with the number 0, if the key has no bookmark. */
bool revision_current(const Key *key, Revision *revision);

const Bookmark *revision_content(Revision *revision);

/* Whether both stored the same bytes, or both are deletes. */
bool revisions_agree(const Revision *a, const Revision *b);

/* owner and schema_version. With both NULL the owner's data is NULL: the value is to be taken as it is. */
Shape optional_shape(const Call *call, NullableDatum owner, NullableDatum version);

/* The arguments of one put. */
typedef struct Put
{
    Span key;
    Shape writer;
    Datum data;
    uint64 token;
    int64 expected_revision;
    bool legacy;
} Put;

/* What the put would store. Raises 54000 if that is too large. */
Revision revision_to_put(const Put *put);

/* Stores next, and saves the key. Returns its number. */
int64 revision_add(Key *key, const Revision *current, const Revision *next);

/* Passes the gate and stores the bookmark. Returns its revision. */
int64 bookmark_put(Call *call, const Put *put);

static inline int64
checked_expected_revision(int64 revision)
{
    return i64_argument(revision, "expected_revision", ANY_REVISION, PG_INT64_MAX);
}

#endif
