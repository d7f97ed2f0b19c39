/* This connection's copy of the prefix pauses. */
#include "postgres.h"

#include "storage/sinval.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "gate/prefix_pause.h"
#include "gate/progress.h"
#include "store/store.h"
#include "store/wait.h"

Table pause_table = {
    "pause_data",
    {
        [PAUSE_PREFIX] = {"prefix", TEXTOID},
        [PAUSE_AT] = {"paused_at", TIMESTAMPTZOID},
    },
    {{1, {PAUSE_PREFIX}}},
};

typedef struct Pause
{
    Prefix prefix; /* first, so that a pause serves as one */
    TransactionId pauser;
} Pause;

static struct
{
    bool is_valid;
    Oid table;
    MemoryContext memory;
    List *in_force;
    List *pending;
} cache;

static void
on_table_change(Datum unused pg_attribute_unused(), Oid relation)
{
    if (relation == InvalidOid || relation == cache.table)
        cache.is_valid = false;
}

void
prefix_pauses_init(void)
{
    cache.memory = AllocSetContextCreate(TopMemoryContext, "ckpt pauses", ALLOCSET_SMALL_SIZES);
    CacheRegisterRelcacheCallback(on_table_change, 0);
}

static void
remember(Span prefix, TransactionId pauser)
{
    MemoryContext outer = MemoryContextSwitchTo(cache.memory);
    List **list = TransactionIdIsValid(pauser) ? &cache.pending : &cache.in_force;
    Pause *pause = palloc(sizeof *pause);

    *pause = (Pause){prefix_of(span_of(pnstrdup(prefix.data, prefix.len), prefix.len)), pauser};
    *list = lappend(*list, pause);
    MemoryContextSwitchTo(outer);
}

static void
load(const Call *caller)
{
    SnapshotData dirty;
    Call call;
    RowScan scan;
    Row row;

    call_begin_within(&call, caller);
    cache.table = RelationGetRelid(store_open(&call, &pause_table, AccessShareLock)->relation);
    InitDirtySnapshot(dirty);
    scan_begin(&call, &scan, &(Range){&pause_table, .snapshot = &dirty});
    MemoryContextReset(cache.memory);
    cache.in_force = cache.pending = NIL;

    /* Before the rows are read, so that news which comes meanwhile is not lost. */
    cache.is_valid = true;
    PG_TRY();
    {
        while (scan_next(&scan, &row))
            remember(row_span(&row, PAUSE_PREFIX), dirty.xmin);
    }
    PG_CATCH();
    {
        cache.is_valid = false;
        PG_RE_THROW();
    }
    PG_END_TRY();
    scan_end(&scan);
    call_end(&call);
}

const List *
prefix_pauses(const Call *call)
{
    AcceptInvalidationMessages();
    while (unlikely(!cache.is_valid))
        load(call);
    return cache.in_force;
}

Span
prefix_pause_on(const Call *call, Span key)
{
    const ListCell *cell;

    foreach (cell, prefix_pauses(call))
        if (prefix_covers(*(Prefix *) lfirst(cell), key))
            return ((Prefix *) lfirst(cell))->text;
    return span_of(NULL, 0);
}

/* A transaction that holds a covered key already goes on, since the pause is waiting for its end. */
TransactionId
prefix_pause_pending(const Call *call, Span key)
{
    const ListCell *cell;

    prefix_pauses(call);
    foreach (cell, cache.pending)
    {
        const Pause *pause = lfirst(cell);

        if (prefix_covers(pause->prefix, key) && !deeds_under(pause->prefix, HELD_KEY))
            return pause->pauser;
    }
    return InvalidTransactionId;
}

void
prefix_pause_await(const Call *call, TransactionId pauser)
{
    wait_for_writer(call, pauser);
    cache.is_valid = false;
}

void
prefix_pauses_announce(void)
{
    SharedInvalidationMessage message = {
        .rc = {SHAREDINVALRELCACHE_ID, MyDatabaseId, table_oid(&pause_table)}};

    SendSharedInvalidMessages(&message, 1);
}
