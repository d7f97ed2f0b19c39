/*
 * A key's row, and the lock that it is.
 *
 * Every write on a key updates this row, even if nothing in it changes. So writers and takeovers run one at a
 * time, each holds the key until its transaction or savepoint ends, prepared or not, and a successor on an
 * older snapshot can tell that it is behind. No lock table entry outlives the call.
 */
#ifndef CKPT_GATE_KEY_H
#define CKPT_GATE_KEY_H

#include "gate/arguments.h"
#include "store/store.h"

typedef enum FenceSource
{
    FENCE_NONE = 'n',
    FENCE_OUTSIDE = 'o',
    FENCE_LEASE = 'l',
    FENCE_VOID = 'v' /* the last lease's token no longer passes, and nor does any other */
} FenceSource;

typedef struct Key
{
    Call *call;
    Span name;
    Datum datum;
    uint64 hash;
    bool exists; /* else row is that of an unused key */
    bool in_queue;
    Row row;
} Key;

typedef enum KeyChange
{
    KEY_HELD,    /* a replay or a refusal: only the lock is kept */
    KEY_WRITTEN, /* alive */
    KEY_MOVED    /* advancing */
} KeyChange;

void key_init(Key *key, Call *call, Span name);

/* Reads the row as last committed, or as this transaction left it. Never waits for a writer. */
void key_read(Key *key);

/* Waits its turn, then for any open write, and reads the row. key_save or key_leave must follow. */
void key_await(Key *key);

/* key_await for a writer: raises 40001 if the transaction's snapshot is older than the row. */
void key_lock(Key *key);

/* Writes the row. From here on the transaction holds the key. */
void key_save(Key *key, KeyChange change);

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

/* Advisory locks that SQL cannot take: its own have 1 or 2 in this field. */
#define KEY_QUEUE_LOCKS 27491
#define LEASE_SERIAL_LOCK 27492

#endif
