/* The cursor in a key's row. */
#ifndef CKPT_STATE_CURSOR_CURSOR_H
#define CKPT_STATE_CURSOR_CURSOR_H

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

/* Whether cursor_skip put it where it is. A skip is recorded as a move from that position to itself. */
static inline bool
cursor_was_skipped(const Key *key)
{
    return row_has(&key->row, KEY_CURSOR_FROM) && row_u64(&key->row, KEY_CURSOR_FROM) == cursor_position(key);
}

/* After cursor_set. */
static inline void
cursor_mark_skipped(Key *key)
{
    row_set(&key->row, KEY_CURSOR_FROM, row_nullable(&key->row, KEY_CURSOR_ID));
}

/* For messages: "at 41", or "absent". */
char *cursor_describe(uint64 position);

/* Position 0 removes it. The caller saves the key. */
void cursor_set(Key *key, uint64 position, uint64 token);

/* A compare-and-swap. */
typedef struct Move
{
    Span key;
    uint64 from;
    uint64 to;
} Move;

/* The first three arguments: key, expected and checkpoint_id. */
Move move_arguments(Call *call);

/* Raises 22023 unless it leads forwards. */
void move_require_forwards(const Move *move);

/* cursor_set, for a move whose retry is to be recognised. */
void cursor_move(Key *key, const Move *move, uint64 token, Span digest);

bool cursor_last_moved_by(const Key *key, const Move *move);

/* Raises KP002. */
void raise_cursor_conflict(const Move *move, uint64 position, const char *hint) __attribute__((noreturn));

#endif
