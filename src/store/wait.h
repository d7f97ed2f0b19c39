/* Waits for locks, bounded by the call's deadline. Past it they raise KP006 and name who was in the way. */
#ifndef CKPT_STORE_WAIT_H
#define CKPT_STORE_WAIT_H

#include "miscadmin.h"
#include "storage/lock.h"

#include "store/call.h"

/* ckpt's advisory locks. SQL cannot take them: its own have 1 or 2 in this field. */
typedef enum LockClass
{
    KEY_QUEUE_LOCKS = 27491,
    LEASE_SERIAL_LOCK,
    KEY_SHARE_LOCKS,
    ITEM_LOCKS,
    EVENT_ID_LOCKS
} LockClass;

static inline LOCKTAG
advisory_lock(LockClass class, uint64 hash)
{
    LOCKTAG lock;

    SET_LOCKTAG_ADVISORY(lock, MyDatabaseId, (uint32) (hash >> 32), (uint32) hash, class);
    return lock;
}

void wait_for_relation(const Call *call, Oid relation, LOCKMODE mode);
void wait_for_lock(const Call *call, const LOCKTAG *lock, LOCKMODE mode);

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
