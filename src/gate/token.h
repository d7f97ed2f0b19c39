/* The tokens that leases are given. */
#ifndef CKPT_GATE_TOKEN_H
#define CKPT_GATE_TOKEN_H

#include "gate/key.h"

/* For a locked key: a token above its fence that has never been issued, not even before a crash. */
uint64 token_issue(const Key *key);

/* The part of a lease's token that came from the sequence. */
uint64 token_serial(uint64 token);

/* Moves past the serials of this many leases, from the sequence's last or highest_stored if that is greater.
 */
void token_skip(const Call *call, uint64 highest_stored, uint64 skip);

#endif
