/* Ending a worker that has stalled inside a transaction, so that a takeover can go on. */
#ifndef CKPT_GATE_STALL_H
#define CKPT_GATE_STALL_H

#include "gate/key.h"

/* key_lock_alone, which ends a worker that has held the key for ttl microseconds and is waiting for its
 * client. */
void stall_lock_past(Key *key, int64 ttl, bool force);

/* No takeover ends this transaction from now on. The caller needs no lock. */
void stall_mark_repair(void);

#endif
