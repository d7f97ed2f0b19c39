/* What every call on a key passes once its arguments are checked: access, the lock, the fence, then a pause.
 */
#ifndef CKPT_GATE_GATE_H
#define CKPT_GATE_GATE_H

#include "gate/access.h"
#include "gate/fence.h"
#include "gate/progress.h"

/* Access alone. */
void gate_enter(Key *key, Call *call, Span name, Access needed);

/* For a write that takes no token. key_save or key_leave must follow. */
void gate_lock(Key *key, Call *call, Span name, Access needed);

/* After gate_enter, the lock for a write with this token, which may become the key's first fence. */
void gate_lock_for(Key *key, uint64 token);

/* For a write that takes a token, or NO_TOKEN. Raises KP001, then KP008. key_save must
 * follow. */
void gate_guard(Key *key, Call *call, Span name, Access needed, uint64 token);

/* gate_guard for a claim. True if the transaction shares the key, and key_save must then not follow. */
bool gate_share(Key *key, Call *call, Span name, uint64 token);

/* Raises 22023 for a key that does not exist, or was dropped. */
void gate_require_listed(const Key *key);

/* For an admin's write with this token, which is not checked. Raises 22023 unless the key is listed. key_save
 * must follow. */
void gate_admin_for(Key *key, Call *call, Span name, uint64 token);

/* The same for a rewind: a guarded write with a token. Without one it voids the current token, and says if
 * there was one. */
bool gate_rewind(Key *key, Call *call, Span name, uint64 token);

/* For an admin's write that commits durably. Raises 22023 unless the key is listed. key_save must follow. */
void gate_admin(Key *key, Call *call, Span name);

/* The same for a pause or a drop, which also wait for the claims that share the key. */
void gate_admin_alone(Key *key, Call *call, Span name);

#endif
