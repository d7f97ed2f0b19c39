/* The fence in a key's row: which tokens may write. The caller has locked the key, and saves it. */
#ifndef CKPT_GATE_FENCE_H
#define CKPT_GATE_FENCE_H

#include "gate/key.h"

static inline FenceSource
fence_source(const Key *key)
{
    return (FenceSource) DatumGetChar(row_get(&key->row, KEY_FENCE_SOURCE));
}

/* Also ends any lease. */
void fence_set(Key *key, FenceSource source, uint64 token);

/* Raises KP001 unless the token, or NO_TOKEN, may write. An outside token becomes the fence. */
void fence_pass(Key *key, uint64 token);

/* Makes the current token of a key that has a fence fail from now on. */
void fence_void(Key *key);

#endif
