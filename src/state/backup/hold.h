/* Holds, each of which keeps a manifest from being retired for one reason. */
#ifndef CKPT_STATE_BACKUP_HOLD_H
#define CKPT_STATE_BACKUP_HOLD_H

#include "gate/key.h"

enum
{
    HOLD_KEY,
    HOLD_SEQ,
    HOLD_HANDLE,
    HOLD_REASON,
    HOLD_HELD_AT,
    HOLD_UNTIL
};

extern Table hold_table;

/* The holds of a manifest, or with NO_MANIFEST those of the key. Some may have run out. */
Range holds_of(const Key *key, int64 seq);

bool hold_is_live(const Row *hold, TimestampTz now);

/* Raises 22023 if one of those holds is live. "doing" is what the message says cannot be done. */
void holds_require_none(const Key *key, int64 seq, const char *doing);

#endif
