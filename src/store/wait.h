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
    EVENT_ID_LOCKS,
    FILE_NAME_LOCKS,
    GRANTEE_LOCKS,
    REPAIR_LOCKS,
    NEW_KEY_LOCK,
    PREFIX_PAUSE_LOCKS,
    SINK_LOCKS,
    REJECT_LOCKS
} LockClass;

static inline LOCKTAG
advisory_lock(LockClass class, uint64 hash)
{
    LOCKTAG lock;

    SET_LOCKTAG_ADVISORY(lock, MyDatabaseId, (uint32) (hash >> 32), (uint32) hash, class);
    return lock;
}

/*
 * While a call has a watch, its waits for keys and writers stop now and then to run look. That returns the
 * milliseconds until it wants to run again, or 0 for never. A wait that stops loses its place in a lock's
 * queue.
 */
typedef struct Watch
{
    int (*look)(struct Watch *watch);
} Watch;

void wait_for_relation(const Call *call, Oid relation, LOCKMODE mode);
void wait_for_lock(const Call *call, const LOCKTAG *lock, LOCKMODE mode);

/* Takes an exclusive lock. If the time runs out it returns false, and raise_queue_timeout must follow. */
bool wait_in_queue(const Call *call, const LOCKTAG *queue);

/* writer, if valid, is the transaction that the head of the queue is waiting for. */
void raise_queue_timeout(const Call *call, const LOCKTAG *queue, TransactionId writer);

/* At most this long, and open to a cancel. */
void wait_a_moment(int milliseconds);

/* Until the transaction, or subtransaction, has ended. */
void wait_for_writer(const Call *call, TransactionId writer);

/* Runs work that may wait inside the server's own code, or a trigger's. Each of its waits gets the time left
 * now. */
void wait_within(const Call *call, void (*work)(void *), void *argument);

#endif
