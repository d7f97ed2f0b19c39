/*
 * Claims without a token share a key that runs and has no fence. They leave its row alone, and hold an
 * advisory lock to the end of their transaction. Whatever ends that state of the key waits for them.
 * store/README gives the order of the locks, and its reasons.
 */
#ifndef CKPT_GATE_SHARE_H
#define CKPT_GATE_SHARE_H

#include "gate/key.h"

/* Registers the callback that forgets a transaction's shared keys. */
void shares_init(void);

/* True if the transaction now shares the key, which is then not saved. Otherwise it has done key_lock. */
bool key_share(Key *key);

/* key_lock for a write that may set a fence or pause the key: also waits for those who share it. */
void key_lock_alone(Key *key);

/* Waits for those who share the key now, and keeps no one out. The caller must not be in the key's queue. */
void key_await_claims(Key *key);

/* The caller has locked the key alone. key_require_seen for a key's claims, which leave no trace in its row.
 */
void key_require_claims_seen(const Key *key);

#endif
