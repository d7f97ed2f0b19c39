/* The executor's and the heap's calls whose arguments differ between versions of PostgreSQL. */
#ifndef CKPT_COMPAT_EXECUTOR_H
#define CKPT_COMPAT_EXECUTOR_H

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "parser/parse_relation.h"

#if PG_VERSION_NUM >= 160000
#define FROM_16(...) , __VA_ARGS__
#else
#define FROM_16(...)
#endif

#if PG_VERSION_NUM >= 180000
#define FROM_18(...) , __VA_ARGS__
#else
#define FROM_18(...)
#endif

#if PG_VERSION_NUM >= 190000
#define FROM_19(...) , __VA_ARGS__
#else
#define FROM_19(...)
#endif

static inline void
init_range_table(EState *estate, RangeTblEntry *entry, Bitmapset *changed_columns)
{
#if PG_VERSION_NUM >= 160000
    List *permissions = NIL;

    addRTEPermissionInfo(&permissions, entry)->updatedCols = changed_columns;
#else
    entry->updatedCols = changed_columns;
#endif
    ExecInitRangeTable(estate, list_make1(entry) FROM_16(permissions) FROM_18(bms_make_singleton(1)));
}

static inline void
init_recheck(EPQState *recheck, EState *estate)
{
    EvalPlanQualInit(recheck, estate, NULL, NIL, -1 FROM_16(NIL));
}

static inline bool
before_update(EState *estate, EPQState *recheck, ResultRelInfo *target, ItemPointer tid, TupleTableSlot *slot)
{
    return ExecBRUpdateTriggers(estate, recheck, target, tid, NULL, slot, NULL FROM_16(NULL) FROM_18(false));
}

static inline bool
before_delete(EState *estate, EPQState *recheck, ResultRelInfo *target, ItemPointer tid)
{
    return ExecBRDeleteTriggers(estate, recheck, target, tid, NULL, NULL FROM_16(NULL, NULL) FROM_18(false));
}

/* Which indexes need an entry for a row's new version. Summaries are indexes such as BRIN. */
typedef enum StaleIndexes
{
    STALE_NONE,
    STALE_SUMMARIES,
    STALE_ALL
} StaleIndexes;

static inline StaleIndexes
update_table_row(Relation relation, ItemPointer tid, TupleTableSlot *slot, Snapshot snapshot)
{
#if PG_VERSION_NUM >= 160000
    TU_UpdateIndexes stale;

    simple_table_tuple_update(relation, tid, slot, snapshot, &stale);
    return stale == TU_All ? STALE_ALL : stale == TU_Summarizing ? STALE_SUMMARIES : STALE_NONE;
#else
    bool stale;

    simple_table_tuple_update(relation, tid, slot, snapshot, &stale);
    return stale ? STALE_ALL : STALE_NONE;
#endif
}

static inline TM_Result
update_tuple(Relation relation, ItemPointer old, HeapTuple new)
{
    TM_FailureData failure;
    LockTupleMode lock_mode;

    return heap_update(relation, old, new, GetCurrentCommandId(true) FROM_19(0), InvalidSnapshot, true,
                       &failure, &lock_mode FROM_16(&(TU_UpdateIndexes){TU_None}));
}

static inline TM_Result
delete_heap_tuple(Relation relation, ItemPointer tid, bool wait)
{
    TM_FailureData failure;

#if PG_VERSION_NUM >= 190000
    return heap_delete(relation, tid, GetCurrentCommandId(true), 0, InvalidSnapshot, wait, &failure);
#else
    return heap_delete(relation, tid, GetCurrentCommandId(true), InvalidSnapshot, wait, &failure, false);
#endif
}

/* Returns the deferred constraints that must be checked again. */
static inline List *
insert_index_entries(ResultRelInfo *target, TupleTableSlot *slot, EState *estate, bool is_update,
                     bool only_summaries)
{
#if PG_VERSION_NUM >= 190000
    uint32 flags = (is_update ? EIIT_IS_UPDATE : 0) | (only_summaries ? EIIT_ONLY_SUMMARIZING : 0);

    return ExecInsertIndexTuples(target, estate, flags, slot, NIL, NULL);
#else
    return ExecInsertIndexTuples(target, slot, estate, is_update, false, NULL, NIL FROM_16(only_summaries));
#endif
}

#endif
