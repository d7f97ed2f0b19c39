/*
 * A key's manifests: a forest, in which each names the one that a restore of it needs. A parent is stored
 * before its children, so it has the lower seq. "Newest" goes by taken_at, and then by seq.
 *
 * Each row holds its standing, so the newest sound manifest is the last entry of a range in an index. A
 * report that changes whether a manifest is sound passes that on to its descendants. Writers hold the key.
 */
#ifndef CKPT_STATE_BACKUP_MANIFEST_H
#define CKPT_STATE_BACKUP_MANIFEST_H

#include "gate/key.h"

enum
{
    MANIFEST_KEY,
    MANIFEST_HANDLE,
    MANIFEST_SEQ,
    MANIFEST_PARENT_SEQ,
    MANIFEST_STANDING,
    MANIFEST_STORED_AT,
    MANIFEST_LONG_ID,
    MANIFEST_PARENT_ID,
    MANIFEST_KIND,
    MANIFEST_FINGERPRINT,
    MANIFEST_HOLDS_TOKEN,
    MANIFEST_OK,
    MANIFEST_TESTED_AT,
    MANIFEST_DETAIL,
    MANIFEST_RETIRED_AT,
    MANIFEST_OTHER_TIME,
    MANIFEST_TAKEN_AT,
    MANIFEST_TAGS,
    MANIFEST_FILES_KEY,
    MANIFEST_FILE_LIST
};

enum
{
    MANIFESTS_BY_SEQ = PRIMARY_KEY + 1,
    MANIFESTS_BY_TIME,
    MANIFESTS_BY_PARENT
};

/* In place of a seq. The first manifest of a key has 1. */
#define NO_MANIFEST 0

extern Table manifest_table;

typedef enum Standing
{
    STANDING_PROVEN, /* sound and verified */
    STANDING_SOUND,  /* sound, and not tested yet */
    STANDING_UNSOUND,
    STANDING_RETIRED
} Standing;

static inline bool
standing_is_sound(Standing standing)
{
    return standing <= STANDING_SOUND;
}

Span manifest_id(const Row *manifest);

NullableDatum some_standing(Standing standing);
Standing manifest_standing(const Row *manifest);

/* The key's manifests of one standing, oldest first. */
Range manifests_of_standing(const Key *key, Standing standing);

/* The newest that was taken at or before "until", and is proven, or only sound unless "verified". */
bool manifest_find_newest(const Key *key, bool verified, TimestampTz until, Row *newest);

/* For a call that only reads. Its reads of manifests and of the other table share a snapshot. */
void manifest_begin_reading(Key *key, Call *call, Span name, Table *other);

bool manifest_find(const Key *key, Span id, Row *manifest);

/* Raises 22023 for an unknown id. "role" is what the message calls it. */
void manifest_require_known(const Key *key, Span id, const char *role, Row *manifest);

/* Raises 22023 for an unknown or retired id. */
void manifest_require(const Key *key, Span id, const char *role, Row *manifest);

/* For a seq that another row names. */
void manifest_numbered(const Key *key, int64 seq, Row *manifest);

/* NO_MANIFEST for none. Raises for a damaged row that would make a lineage go round in a circle. */
int64 manifest_parent_seq(const Row *manifest);

#endif
