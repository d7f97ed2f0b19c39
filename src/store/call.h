/* One call of a catalog function: its deadline, its commit, and what it has open. */
#ifndef CKPT_STORE_CALL_H
#define CKPT_STORE_CALL_H

#include "storage/lockdefs.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"
#include "utils/timestamp.h"

#include "store/table.h"
#include "value/sql_function.h"

/* key_drop and prune open nearly all. */
#define MAX_OPEN_TABLES 32

typedef struct OpenTable
{
    Table *table;
    Relation relation;
    LOCKMODE lock;
    bool plain;    /* a write needs nothing but the heap and B-trees */
    int scans;     /* that are under way */
    List *indexes; /* of Relation, once a write has needed them */
} OpenTable;

typedef struct Call
{
    const char *name;
    FunctionCallInfo fcinfo;
    Span key;             /* for errors; its data is NULL until one is known */
    MemoryContext memory; /* outlives the call's loops */
    TimestampTz deadline; /* 0 for none */
    struct Watch *watch;  /* see wait.h; NULL for none */
    Snapshot snapshot;
    bool has_unseen_writes;
    bool holds_key;
    int table_count;
    OpenTable tables[MAX_OPEN_TABLES]; /* last: call_begin leaves it unset */
} Call;

/* The setting ckpt.notify. */
extern bool notify_writes;

/* Registers the callback behind call_require_durable_commit. */
void calls_init(void);

/* An error needs no call_end: the transaction's abort releases all that a call holds. */
void call_begin(Call *call, const char *name, FunctionCallInfo fcinfo);
void call_end(Call *call);

/* For reads on behalf of another call, under its name and its deadline, that must not disturb its snapshot.
 */
void call_begin_within(Call *call, const Call *outer);

/* call_end, for a function with a result. */
Datum call_return(Call *call, NullableDatum result);

/* Raises in a read-only transaction, on a standby and in a parallel plan. */
void call_require_writable(const Call *call);

/* Makes the transaction's commit wait for the disk, and for any synchronous standby. */
void call_require_durable_commit(void);

/* For a write that has no key. */
#define NO_KEY span_of(NULL, 0)

void call_notify(const Call *call, Span key);

/* The wall clock, not the transaction's start. */
static inline NullableDatum
some_now(void)
{
    return some(TimestampTzGetDatum(GetCurrentTimestamp()));
}

#endif
