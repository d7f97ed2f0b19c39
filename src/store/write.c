/* Writing rows of the private tables. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "store/store.h"

/* A bulk insert holds a copy of its rows until it writes them. */
#define BULK_BYTES ((size_t) 256 << 10)

void
row_build(Row *row, TableId table, const NullableDatum *columns, int count)
{
    row->table = table;
    ItemPointerSetInvalid(&row->tid);
    row->xmin = InvalidTransactionId;
    for (int i = 0; i < MAX_COLUMNS; i++)
        row_set(row, i, i < count ? columns[i] : NONE);
}

static Relation
open_for_writing(Call *call, TableId table)
{
    Relation relation = store_open(call, table, RowExclusiveLock);

    call->has_unseen_writes = true;
    return relation;
}

static HeapTuple
form_tuple(Relation relation, const Row *row)
{
    return heap_form_tuple(RelationGetDescr(relation), unconstify(Datum *, &row->values[0]),
                           unconstify(bool *, &row->nulls[0]));
}

/*
 * A new version of a row keeps its primary key, so it skips the uniqueness check. That check visits every
 * earlier version, which would make many writes to one key in one transaction quadratic.
 */
static void
index_row(const OpenTable *open, const Datum *values, const bool *nulls, ItemPointer tid, bool is_new_row)
{
    ListCell *cell;

    foreach (cell, open->indexes)
    {
        Relation index = lfirst(cell);
        Form_pg_index definition = index->rd_index;
        Datum index_values[INDEX_MAX_KEYS];
        bool index_nulls[INDEX_MAX_KEYS];

        if (!definition->indisready)
            continue;
        for (int i = 0; i < definition->indnatts; i++)
        {
            index_values[i] = values[definition->indkey.values[i] - 1];
            index_nulls[i] = nulls[definition->indkey.values[i] - 1];
        }
        /* A B-tree makes no use of the IndexInfo. */
        index_insert(index, index_values, index_nulls, tid, open->relation,
                     definition->indisunique && is_new_row ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO,
                     definition->indisunique && !is_new_row, NULL);
    }
}

void
store_insert(Call *call, Row *row)
{
    Relation relation = open_for_writing(call, row->table);
    HeapTuple tuple = form_tuple(relation, row);

    simple_heap_insert(relation, tuple);
    row->tid = tuple->t_self;
    index_row(&call->tables[row->table], row->values, row->nulls, &row->tid, true);
    heap_freetuple(tuple);
}

static void
bulk_flush(BulkInsert *bulk)
{
    Relation relation = open_for_writing(bulk->call, bulk->table);

    heap_multi_insert(relation, bulk->slots, bulk->count, GetCurrentCommandId(true), 0, NULL);
    for (int i = 0; i < bulk->count; i++)
    {
        TupleTableSlot *slot = bulk->slots[i];

        slot_getallattrs(slot);
        index_row(&bulk->call->tables[bulk->table], slot->tts_values, slot->tts_isnull, &slot->tts_tid, true);
        ExecClearTuple(slot);
    }
    bulk->count = 0;
    bulk->bytes = 0;
}

void
bulk_add(BulkInsert *bulk, const Row *row)
{
    Relation relation = store_open(bulk->call, bulk->table, RowExclusiveLock);
    HeapTuple tuple = form_tuple(relation, row);

    CHECK_FOR_INTERRUPTS();
    if (bulk->slots[bulk->count] == NULL)
        bulk->slots[bulk->count] = MakeSingleTupleTableSlot(RelationGetDescr(relation), &TTSOpsHeapTuple);
    ExecStoreHeapTuple(tuple, bulk->slots[bulk->count++], true);
    bulk->bytes += tuple->t_len;
    if (bulk->count == BULK_ROWS || bulk->bytes >= BULK_BYTES)
        bulk_flush(bulk);
}

void
bulk_end(BulkInsert *bulk)
{
    if (bulk->count > 0)
        bulk_flush(bulk);
    for (int i = 0; i < BULK_ROWS && bulk->slots[i] != NULL; i++)
        ExecDropSingleTupleTableSlot(bulk->slots[i]);
}

/* heap_update has an argument for not waiting, but does not support it. */
static bool
lock_if_free(Relation relation, const Row *row)
{
    HeapTupleData tuple = {.t_self = row->tid};
    Buffer buffer;
    TM_FailureData failure;
    TM_Result result = heap_lock_tuple(relation, &tuple, GetCurrentCommandId(true), LockTupleNoKeyExclusive,
                                       LockWaitSkip, false, &buffer, &failure);

    ReleaseBuffer(buffer);
    return result == TM_Ok;
}

static TM_Result
update_tuple(Relation relation, ItemPointer old, HeapTuple new)
{
    TM_FailureData failure;
    LockTupleMode lock_mode;
#if PG_VERSION_NUM >= 160000
    TU_UpdateIndexes indexes;

    return heap_update(relation, old, new, GetCurrentCommandId(true), InvalidSnapshot, true, &failure,
                       &lock_mode, &indexes);
#else
    return heap_update(relation, old, new, GetCurrentCommandId(true), InvalidSnapshot, true, &failure,
                       &lock_mode);
#endif
}

bool
store_try_update(Call *call, Row *row, Patience patience)
{
    Relation relation = open_for_writing(call, row->table);
    HeapTuple tuple;
    TM_Result result;

    if (patience == SKIP_IF_BUSY && !lock_if_free(relation, row))
        return false;
    tuple = form_tuple(relation, row);
    result = update_tuple(relation, &row->tid, tuple);
    if (result == TM_Ok)
    {
        row->tid = tuple->t_self;
        if (!HeapTupleIsHeapOnly(tuple))
            index_row(&call->tables[row->table], row->values, row->nulls, &row->tid, false);
    }
    heap_freetuple(tuple);
    return result == TM_Ok;
}

void
store_update(Call *call, Row *row)
{
    if (!store_try_update(call, row, WAIT_IF_BUSY))
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("ckpt's private table \"%s\" was changed by hand during ckpt.%s",
                       table_specs[row->table].name, call->name),
                errhint("Retry the transaction."));
}

bool
store_delete(Call *call, const Row *row, Patience patience)
{
    ItemPointerData tid = row->tid;
    TM_FailureData failure;

    return heap_delete(open_for_writing(call, row->table), &tid, GetCurrentCommandId(true), InvalidSnapshot,
                       patience == WAIT_IF_BUSY, &failure, false) == TM_Ok;
}

void
store_put(Call *call, const IndexSpec *primary_key, Row *row)
{
    Range range = {primary_key, primary_key->count};
    Row old;

    for (int i = 0; i < primary_key->count; i++)
        range.values[i] = row->values[primary_key->columns[i]];
    if (store_find(call, &range, &old))
    {
        row->tid = old.tid;
        store_update(call, row);
    }
    else
        store_insert(call, row);
}
