/* Waits for locks, bounded by the call's deadline. Past it they raise KP006 and name who was in the way. */
#ifndef CKPT_STORE_WAIT_H
#define CKPT_STORE_WAIT_H

#include "storage/lock.h"

#include "store/call.h"

void wait_for_relation(const Call *call, Oid relation, LOCKMODE mode);

/* Takes an exclusive lock. If the time runs out it returns false, and raise_queue_timeout must follow. */
bool wait_in_queue(const Call *call, const LOCKTAG *queue);

/* writer, if valid, is the transaction that the head of the queue is waiting for. */
void raise_queue_timeout(const Call *call, const LOCKTAG *queue, TransactionId writer);

/* Until the transaction, or subtransaction, has ended. */
void wait_for_writer(const Call *call, TransactionId writer);

/* Runs work that may wait inside the server's own code, or a trigger's. Each of its waits gets the time left
 * now. */
void wait_within(const Call *call, void (*work)(void *), void *argument);

#endif
