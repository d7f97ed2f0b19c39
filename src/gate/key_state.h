/*
 * A key's fence, and whether the key runs.
 *
 * Both are stored in two columns, as dumps of every release have them: a letter in fence_source for the pair
 * of source and mode, and a minus sign on the token while the key does not run.
 */
#ifndef CKPT_GATE_KEY_STATE_H
#define CKPT_GATE_KEY_STATE_H

#include "gate/key.h"

typedef enum FenceSource
{
    FENCE_NONE,
    FENCE_OUTSIDE,
    FENCE_LEASE,
    FENCE_VOID, /* the last lease's token no longer passes, and nor does any other */
    FENCE_SOURCES
} FenceSource;

typedef enum KeyMode
{
    KEY_RUNNING,
    KEY_PAUSED,
    KEY_DROPPED /* and so paused too */
} KeyMode;

char key_state_letter(KeyMode mode, FenceSource source);

FenceSource fence_source(const Key *key);
KeyMode key_mode(const Key *key);

/* NO_TOKEN for a key without a fence. */
uint64 fence_token(const Key *key);

/* The caller has locked the key, and saves it. */
void key_set_state(Key *key, KeyMode mode, FenceSource source, uint64 token);
void key_set_mode(Key *key, KeyMode mode);

/* False for a key that has never been used, or was dropped. */
static inline bool
key_is_listed(const Key *key)
{
    return key->exists && key_mode(key) != KEY_DROPPED;
}

/* Whether its own pause or that of a prefix stops it. */
bool key_is_paused(const Key *key);

/* Raises KP008. */
void raise_paused(const Call *call, Span key, KeyMode mode) __attribute__((noreturn));

/* For a worker's write. Raises KP008, or 25006 on a subscriber. Only the verdict on a locked key lasts. */
void key_require_running(const Key *key);

#endif
