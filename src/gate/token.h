/* The tokens that leases are given, and the history that each belongs to. A history ends with a recovery, a
 * promotion, a restore or a clone. Only token_issue needs a lock. */
#ifndef CKPT_GATE_TOKEN_H
#define CKPT_GATE_TOKEN_H

#include "gate/key.h"

#define LEAST_LEASE_TOKEN ((uint64) 1 << 52)

static inline bool
token_is_in_lease_range(uint64 token)
{
    return token / LEAST_LEASE_TOKEN == 1;
}

/* For a key that the caller has locked: a token above its fence that has never been issued, in any history.
 */
uint64 token_issue(const Key *key);

/* For a lease's token: whether it was issued since this history began. */
bool token_is_of_this_history(const Call *call, uint64 token);

/* Whether some lease can have had this token, to judge by the clock. */
bool token_could_be_issued(const Call *call, uint64 token);

/* Moves past the serials of this many leases. */
void token_skip(Call *call, uint64 skip);

#endif
