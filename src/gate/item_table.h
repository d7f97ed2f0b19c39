/* The table of claimed items. It stands here because a key's first fence has to look at it. */
#ifndef CKPT_GATE_ITEM_TABLE_H
#define CKPT_GATE_ITEM_TABLE_H

#include "utils/timestamp.h"

#include "store/row.h"

enum
{
    ITEM_KEY,
    ITEM_HANDLE,
    ITEM_LONG_NAME,
    ITEM_DIGEST,
    ITEM_CLAIMED_AT,
    ITEM_EXPIRES_AT
};

extern Table item_table;

static inline bool
item_has_expired(const Row *item)
{
    return row_has(item, ITEM_EXPIRES_AT) && row_i64(item, ITEM_EXPIRES_AT) <= GetCurrentTimestamp();
}

#endif
