/* The fence in a key's row: which tokens may write. The caller has locked the key, and saves it. */
#ifndef CKPT_GATE_FENCE_H
#define CKPT_GATE_FENCE_H

#include "gate/key_state.h"

/* Also ends any lease. A key that may have no fence yet must have been locked by key_lock_alone. */
void fence_set(Key *key, FenceSource source, uint64 token);

/* Raises KP001 unless the token, or NO_TOKEN, may write. An outside token becomes the fence. */
void fence_pass(Key *key, uint64 token);

/* Makes the current token fail from now on. False if the key has none. */
bool fence_void(Key *key);

#endif
