/* The fence in a key's row: which tokens may write. The caller has locked the key, and saves it. */
#ifndef CKPT_GATE_FENCE_H
#define CKPT_GATE_FENCE_H

#include "gate/key_state.h"

/* Also ends any lease. A key that may have no fence yet must have been locked by key_lock_alone. */
void fence_set(Key *key, FenceSource source, uint64 token);

/* These three only read, and need no lock. False for a token that looks like a lease's. */
bool fence_takes_outside_token(const Key *key, uint64 token);

/* Raises KP009 for the key's latest token, or a later one, from before a recovery or a restore. */
void fence_refuse_lost_token(const Key *key, uint64 token);

/* Raises KP001 or KP009 unless the token, or NO_TOKEN, may write. */
void fence_require(const Key *key, uint64 token);

/* The same for a write, in which an outside token becomes the fence. */
void fence_pass(Key *key, uint64 token);

/* Makes the current token fail from now on. False if the key has none. */
bool fence_void(Key *key);

#endif
