/* The cursor in a key's row. */
#ifndef CKPT_STATE_CURSOR_H
#define CKPT_STATE_CURSOR_H

#include "gate/key.h"

/* 0 for no cursor. */
static inline uint64
cursor_position(const Key *key)
{
    return row_has(&key->row, KEY_CURSOR_ID) ? row_u64(&key->row, KEY_CURSOR_ID) : 0;
}

/* The highest that it has ever been. */
static inline uint64
cursor_peak(const Key *key)
{
    return row_has(&key->row, KEY_CURSOR_PEAK) ? row_u64(&key->row, KEY_CURSOR_PEAK) : 0;
}

/* For messages: "at 41", or "absent". */
char *cursor_describe(uint64 position);

/* Position 0 removes it. The caller saves the key. */
void cursor_set(Key *key, uint64 position, uint64 token);

#endif
