/* Writing rows of the private tables. A table that needs more than its heap and B-trees goes to executor.c.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "compat/executor.h"
#include "store/executor.h"
#include "store/indexes.h"
#include "store/own_rows.h"
#include "store/row_lock.h"

/* A bulk insert holds a copy of its rows until it writes them. */
#define BULK_BYTES ((size_t) 256 << 10)

static OpenTable *
open_for_writing(Call *call, Table *table)
{
    OpenTable *open = store_open(call, table, RowExclusiveLock);

    call->has_unseen_writes = true;
    return open;
}

/* The executor also reports a NULL in a column that someone has made NOT NULL. */
static bool
needs_executor(const OpenTable *open, const Row *row)
{
    for (uint32 columns = row->table->layout.not_null; columns != 0; columns &= columns - 1)
        if (row->nulls[__builtin_ctz(columns)])
            return true;
    return !open->plain;
}

typedef struct Formed
{
    HeapTuple tuple;
    Datum *values;
    bool *nulls;
} Formed;

static Formed
form_tuple(Relation relation, const Row *row)
{
    TupleDesc columns = RelationGetDescr(relation);
    Formed formed = {NULL, unconstify(Datum *, &row->values[0]), unconstify(bool *, &row->nulls[0])};

    if (!row->table->layout.in_order)
    {
        formed.values = palloc0(columns->natts * sizeof(Datum));
        formed.nulls = memset(palloc(columns->natts), true, columns->natts);
        row_spread(row, formed.values, formed.nulls);
    }
    formed.tuple = heap_form_tuple(columns, formed.values, formed.nulls);
    return formed;
}

static void
index_row(Call *call, OpenTable *open, const Datum *values, const bool *nulls, ItemPointer tid,
          bool is_new_row)
{
    const List *indexes = indexes_open(call, open);

    for (int i = 0; i < list_length(indexes); i++)
        index_add(list_nth(indexes, i), open->relation, values, nulls, tid, is_new_row);
}

void
store_insert(Call *call, Row *row)
{
    OpenTable *open = open_for_writing(call, row->table);
    Formed formed;

    if (needs_executor(open, row))
    {
        row->tid = executor_write(call, open, CMD_INSERT, row);
        return;
    }
    formed = form_tuple(open->relation, row);
    simple_heap_insert(open->relation, formed.tuple);
    row->tid = formed.tuple->t_self;
    index_row(call, open, formed.values, formed.nulls, &row->tid, true);
    heap_freetuple(formed.tuple);
}

static void
bulk_flush(BulkInsert *bulk)
{
    OpenTable *open = open_for_writing(bulk->call, bulk->table);

    heap_multi_insert(open->relation, bulk->slots, bulk->count, GetCurrentCommandId(true), 0, NULL);
    for (int i = 0; i < bulk->count; i++)
    {
        TupleTableSlot *slot = bulk->slots[i];

        slot_getallattrs(slot);
        index_row(bulk->call, open, slot->tts_values, slot->tts_isnull, &slot->tts_tid, true);
        ExecClearTuple(slot);
    }
    bulk->count = 0;
    bulk->bytes = 0;
}

void
bulk_add(BulkInsert *bulk, Row *row)
{
    const OpenTable *open = store_open(bulk->call, bulk->table, RowExclusiveLock);
    HeapTuple tuple;

    CHECK_FOR_INTERRUPTS();
    if (needs_executor(open, row))
    {
        store_insert(bulk->call, row);
        return;
    }
    tuple = form_tuple(open->relation, row).tuple;
    if (bulk->slots[bulk->count] == NULL)
        bulk->slots[bulk->count] =
            MakeSingleTupleTableSlot(RelationGetDescr(open->relation), &TTSOpsHeapTuple);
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

static bool
update_directly(Call *call, OpenTable *open, Row *row)
{
    Formed formed = form_tuple(open->relation, row);
    bool updated = update_tuple(open->relation, &row->tid, formed.tuple) == TM_Ok;

    if (updated)
    {
        row->tid = formed.tuple->t_self;
        if (!HeapTupleIsHeapOnly(formed.tuple))
            index_row(call, open, formed.values, formed.nulls, &row->tid, false);
    }
    heap_freetuple(formed.tuple);
    return updated;
}

bool
store_try_update(Call *call, Row *row, Patience patience)
{
    OpenTable *open = open_for_writing(call, row->table);
    bool by_executor = needs_executor(open, row);
    ItemPointerData replaced = row->tid;

    /* heap_update would wait for as long as it takes, and triggers must see the row that is replaced. */
    if ((by_executor || patience == SKIP_IF_BUSY || call->deadline != 0) &&
        !row_lock(call, open, row->tid, LockTupleNoKeyExclusive, patience))
        return false;

    if (by_executor)
        row->tid = executor_write(call, open, CMD_UPDATE, row);
    else if (!update_directly(call, open, row))
        return false;

    if (TransactionIdIsCurrentTransactionId(row->xmin))
        own_rows_remember(row, replaced);
    return true;
}

void
store_update(Call *call, Row *row)
{
    if (!store_try_update(call, row, WAIT_IF_BUSY))
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("ckpt's private table \"%s\" was changed by hand during ckpt.%s", row->table->name,
                       call->name),
                errhint("Retry the transaction."));
}

static TM_Result
delete_tuple(Relation relation, ItemPointerData tid, Patience patience)
{
    return delete_heap_tuple(relation, &tid, patience == WAIT_IF_BUSY);
}

bool
store_delete(Call *call, const Row *row, Patience patience)
{
    OpenTable *open = open_for_writing(call, row->table);

    if (open->plain && call->deadline == 0)
    {
        TM_Result result = delete_tuple(open->relation, row->tid, patience);

        /* Without waiting, the heap gives up even on a lock of this transaction's own. row_lock does not. */
        if (result != TM_BeingModified)
            return result == TM_Ok;
    }
    if (!row_lock(call, open, row->tid, LockTupleExclusive, patience))
        return false;
    if (open->plain)
        return delete_tuple(open->relation, row->tid, WAIT_IF_BUSY) == TM_Ok;
    executor_write(call, open, CMD_DELETE, row);
    return true;
}

void
store_delete_all(Call *call, const Range *range)
{
    bool has_slots = range->table->own_row_columns > 0;
    RowScan scan;
    Row row;

    store_open(call, range->table, RowExclusiveLock);
    scan_begin(call, &scan, range);
    while (scan_next(&scan, &row))
        store_delete(call, &row, has_slots ? SKIP_IF_BUSY : WAIT_IF_BUSY);
    scan_end(&scan);
}

void
store_put(Call *call, Row *row)
{
    Range range = range_of_row(row, PRIMARY_KEY);
    Row old;

    if (store_find(call, &range, &old))
    {
        row->tid = old.tid;
        row->xmin = old.xmin;
        store_update(call, row);
    }
    else
        store_insert(call, row);
}

static bool
overwrite(Call *call, Row *row, const Row *old)
{
    int slot = row->table->indexes[PRIMARY_KEY].columns[row->table->own_row_columns];

    row->tid = old->tid;
    row->xmin = old->xmin;
    row_set(row, slot, row_nullable(old, slot));
    return store_try_update(call, row, SKIP_IF_BUSY);
}

void
store_put_in_free_slot(Call *call, Row *row)
{
    Range range = range_of_row(row, PRIMARY_KEY);
    bool recorded = false;
    RowScan scan;
    Row old;

    range.equal = row->table->own_row_columns;
    store_open(call, row->table, RowExclusiveLock);
    if (store_find_own(call, &range, &old) && overwrite(call, row, &old))
        return;

    scan_begin(call, &scan, &range);
    while (scan_next(&scan, &old))
        if (recorded)
            store_delete(call, &old, SKIP_IF_BUSY);
        else
            recorded = overwrite(call, row, &old);
    scan_end(&scan);

    if (!recorded)
    {
        row_set(row, row->table->indexes[PRIMARY_KEY].columns[range.equal],
                some(Int64GetDatum((int64) U64FromFullTransactionId(GetTopFullTransactionId()))));
        store_insert(call, row);
    }
}
