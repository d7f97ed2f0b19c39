/*
 * A key's row, and the lock that it is.
 *
 * Every write on a key updates this row, even if nothing in it changes. So writers and takeovers run one at a
 * time, each holds the key until its transaction or savepoint ends, prepared or not, and a successor on an
 * older snapshot can tell that it is behind. Holding a row takes no entry of the lock table.
 */
#ifndef CKPT_GATE_KEY_H
#define CKPT_GATE_KEY_H

#include "gate/arguments.h"
#include "store/retention.h"

enum
{
    KEY_NAME,
    KEY_FENCE_SOURCE,
    KEY_FENCE,
    KEY_HOLDER,
    KEY_CURSOR_ID,
    KEY_CURSOR_TOKEN,
    KEY_CURSOR_FROM,
    KEY_CURSOR_DIGEST,
    KEY_CURSOR_PEAK,
    KEY_CURSOR_UPDATED_AT,
    KEY_NAMESPACE,
    KEY_BOOKMARK_REVISION,
    KEY_HAS_BOOKMARK,
    KEY_BOOKMARK_TID,
    KEY_CHAIN_LENGTH,
    KEY_LAST_WRITE_AT,
    KEY_LAST_MOVED_AT,
    KEY_HELD_SINCE
};

extern Table key_table;

typedef struct Key
{
    Call *call;
    Span name;
    Datum datum;
    uint64 hash;
    bool exists; /* else row is that of an unused key */
    bool in_queue;
    bool is_being_created; /* it holds NEW_KEY_LOCK */
    bool keeps_claims_out; /* see share.h */
    Row row;
} Key;

/* The two modes of a key's lock in KEY_SHARE_LOCKS. Each waits for the other, and neither for itself. */
#define SHARING_CLAIMS RowExclusiveLock
#define KEEPING_CLAIMS_OUT ShareLock

typedef enum KeyChange
{
    KEY_HELD,    /* a replay or a refusal: only the lock is kept */
    KEY_WRITTEN, /* alive */
    KEY_MOVED    /* advancing */
} KeyChange;

void key_init(Key *key, Call *call, Span name);

/* Reads the row as last committed, or as this transaction left it. Never waits for a writer. */
void key_read(Key *key);

/* Reads the row as the statement's snapshot shows it, or as this transaction left it. The call's later reads
 * agree with it, in the tables that the caller has opened. */
void key_read_for_statement(Key *key);

/* Reads the newest version of the row, committed or not. Returns the other transaction that is writing it, if
 * any. */
TransactionId key_read_newest(Key *key);

/* Since when that open transaction has held the key. Now, if its row does not say. */
TimestampTz key_held_since(const Key *key, TransactionId writer);

/* For assertions: whether no other call can write the row now. This is what "has locked the key" means. */
bool key_is_locked(const Key *key);

/* Waits its turn, then for any open write, and reads the row. key_save or key_leave must follow. */
void key_await(Key *key);

/* Reads the row if the key exists and no other transaction is writing it. Never waits for a writer. */
bool key_peek(Key *key);

/* Raises 40001 if the transaction reads by a snapshot that does not show the writer of this row. */
void key_require_seen(const Key *key, const Row *row);

/* What a writer does before key_await: the checks that it may write, and the lock on the table. */
void key_begin_write(Key *key);

/* What a writer does after it: waits out a prefix pause that is being made, and then key_require_seen. The
 * caller has locked the key. */
void key_settle(Key *key);

/* key_await for a writer, between those two. */
void key_lock(Key *key);

/* The caller has locked the key. Writes the row. From here on the transaction holds the key. */
void key_save(Key *key, KeyChange change);

/* For a caller that has locked the key, before it waits for another transaction. Writes the row of a new key,
 * so that NEW_KEY_LOCK is free meanwhile. The key stays locked, and key_save must still follow. */
void key_create_before_wait(Key *key);

/* Creates a key that does not exist, unless that would mean a wait. The caller has not locked it. */
void key_create_if_idle(Key *key);

/* Lets the next in, without holding the key. */
void key_leave(Key *key);

/* Visits the keys from a name on, in byte order. What is allocated during a visit is freed after it. */
typedef struct KeyWalk
{
    Call *call;
    RowScan scan;
    MemoryContext outer;
    MemoryContext visit;
} KeyWalk;

void key_walk_begin(KeyWalk *walk, Call *call, Span from);
bool key_walk_next(KeyWalk *walk, Key *key);
void key_walk_end(KeyWalk *walk);

/* For the retention of a table whose primary key is a key and a number. "from" is NULL, or the first number.
 */
typedef void PruneKey(Pruning *pruning, const Key *key, const Datum *from);
void key_prune_each(Pruning *pruning, Span prefix, PruneKey *prune);

#endif
