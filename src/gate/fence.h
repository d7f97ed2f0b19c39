/* The gate that every call on a key passes once its arguments are checked: access, then the lock, then the
 * fence. */
#ifndef CKPT_GATE_FENCE_H
#define CKPT_GATE_FENCE_H

#include "gate/access.h"
#include "gate/key.h"

/* Access alone. */
void gate_enter(Key *key, Call *call, Span name, Access needed);

/* For a write that takes no token. key_save or key_leave must follow. */
void gate_lock(Key *key, Call *call, Span name, Access needed);

/* For a write that takes a token, or NO_TOKEN. Raises KP001. key_save must follow. */
void gate_guard(Key *key, Call *call, Span name, Access needed, uint64 token);

/* For a rewind: a guarded write with a token, and without one a write that voids the current token. */
void gate_rewind(Key *key, Call *call, Span name, uint64 token);

static inline FenceSource
fence_source(const Key *key)
{
    return (FenceSource) DatumGetChar(row_get(&key->row, KEY_FENCE_SOURCE));
}

/* Also ends any lease. */
void fence_set(Key *key, FenceSource source, uint64 token);

#endif
