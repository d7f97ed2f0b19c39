/* Checkpoint sets, and the verifications that make them restorable. */
#ifndef CKPT_STATE_BACKUP_SET_H
#define CKPT_STATE_BACKUP_SET_H

#include "gate/key.h"

enum
{
    SET_KEY,
    SET_ID,
    SET_RELEASE,
    SET_GENERATION,
    SET_CREATED_AT,
    SET_STORE_COUNT,
    SET_TOTAL_BYTES,
    SET_VERIFIED_COUNT,
    SET_RESTORABLE,
    SET_TOKEN,
    SET_MANIFEST
};

enum
{
    MEMBER_KEY,
    MEMBER_CHECKPOINT,
    MEMBER_SET,
    MEMBER_GENERATION,
    MEMBER_ID,
    MEMBER_URI,
    MEMBER_SHA256,
    MEMBER_LENGTH,
    MEMBER_VERIFIED_MILLIS,
    MEMBER_VERIFIED_AT
};

#define MEMBERS_BY_SET 1

enum
{
    WITHDRAWAL_KEY,
    WITHDRAWAL_CHECKPOINT,
    WITHDRAWAL_THROUGH_MILLIS
};

extern Table set_table;
extern Table member_table;
extern Table withdrawal_table;
extern Table retired_set_table;

/* The row with this id in one of those tables. */
bool set_find_row(const Key *key, Table *table, Span id, Row *row);

bool set_find_latest_restorable(const Key *key, Row *set);

/* NULL where a timestamptz cannot hold it. */
static inline NullableDatum
set_time_of(uint64 unix_millis)
{
    return timestamp_of_millis((int64) Min(unix_millis, (uint64) PG_INT64_MAX));
}

#endif
