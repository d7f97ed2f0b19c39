/* What every call on a key passes once its arguments are checked: access, the lock, then the fence. */
#ifndef CKPT_GATE_GATE_H
#define CKPT_GATE_GATE_H

#include "gate/access.h"
#include "gate/fence.h"

/* Access alone. */
void gate_enter(Key *key, Call *call, Span name, Access needed);

/* For a write that takes no token. key_save or key_leave must follow. */
void gate_lock(Key *key, Call *call, Span name, Access needed);

/* For a write that takes a token, or NO_TOKEN. Raises KP001. key_save must follow. */
void gate_guard(Key *key, Call *call, Span name, Access needed, uint64 token);

/* For a rewind: a guarded write with a token, and without one a write that voids the current token. */
void gate_rewind(Key *key, Call *call, Span name, uint64 token);

#endif
