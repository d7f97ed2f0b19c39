/* The pauses on prefixes, as writers see them. store/README has the protocol. Nothing here needs a lock. */
#ifndef CKPT_GATE_PREFIX_PAUSE_H
#define CKPT_GATE_PREFIX_PAUSE_H

#include "gate/prefix.h"
#include "store/call.h"

enum
{
    PAUSE_PREFIX,
    PAUSE_AT
};

extern Table pause_table;

/* Registers the callback that keeps this connection's copy current. */
void prefix_pauses_init(void);

/* The pauses that have committed, or are this transaction's own, as a list of Prefix. It lasts until the next
 * call here. */
const List *prefix_pauses(const Call *call);

/* One of those that covers the key. Its data is NULL for none. */
Span prefix_pause_on(const Call *call, Span key);

/* A transaction that is pausing the key, and that a writer must wait for. Invalid if there is none. */
TransactionId prefix_pause_pending(const Call *call, Span key);

/* The caller must not have locked a key that the pause covers. */
void prefix_pause_await(const Call *call, TransactionId pauser);

/* Tells every connection at once that the table has a new row, committed or not. */
void prefix_pauses_announce(void);

#endif
