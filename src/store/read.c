/* Opening the private tables, and reading their rows. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relscan.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/smgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "codec/sha256.h"
#include "store/store.h"
#include "store/wait.h"

static void
raise_altered(TableId table, const char *how)
{
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("ckpt's private table \"%s\" %s", table_specs[table].name, how),
            errhint("Run ALTER EXTENSION ckpt UPDATE, or undo the change that was made to the table."));
}

static bool
has_expected_columns(Relation relation, const TableSpec *spec)
{
    TupleDesc columns = RelationGetDescr(relation);

    if (relation->rd_rel->relam != HEAP_TABLE_AM_OID || columns->natts > MAX_COLUMNS)
        return false;
    for (int i = 0; i < columns->natts; i++)
        if (TupleDescAttr(columns, i)->attisdropped || TupleDescAttr(columns, i)->atttypid != spec->types[i])
            return false;
    return spec->types[columns->natts] == InvalidOid;
}

/* Writes maintain only B-trees on plain columns. */
static bool
is_plain_index(Relation index)
{
    for (int i = 0; i < index->rd_index->indnatts; i++)
        if (index->rd_index->indkey.values[i] <= 0)
            return false;
    return index->rd_rel->relam == BTREE_AM_OID &&
           heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL);
}

static bool
has_index_open(const OpenTable *open, Oid index)
{
    ListCell *cell;

    foreach (cell, open->indexes)
        if (RelationGetRelid((Relation) lfirst(cell)) == index)
            return true;
    return false;
}

static void
open_table(Call *call, TableId table, Oid oid, LOCKMODE mode)
{
    OpenTable *open = &call->tables[table];
    MemoryContext outer = MemoryContextSwitchTo(call->memory);
    ListCell *cell;

    if (open->relation == NULL)
        open->relation = table_open(oid, NoLock);
    if (!has_expected_columns(open->relation, &table_specs[table]))
        raise_altered(table, "does not have the expected columns");

    /* On the way from reading to writing, an index may have been built in between. */
    foreach (cell, RelationGetIndexList(open->relation))
    {
        wait_for_relation(call, lfirst_oid(cell), mode);
        if (has_index_open(open, lfirst_oid(cell)))
            continue;
        open->indexes = lappend(open->indexes, index_open(lfirst_oid(cell), NoLock));
        if (!is_plain_index(llast(open->indexes)))
            raise_altered(table, "has an index that is not a B-tree on plain columns");
    }
    MemoryContextSwitchTo(outer);
}

Relation
store_open(Call *call, TableId table, LOCKMODE mode)
{
    OpenTable *open = &call->tables[table];
    Oid oid;

    if (mode <= open->lock)
        return open->relation;
    do
    {
        oid = table_oid(table);
        wait_for_relation(call, oid, mode);
    } while (oid != table_oid(table));

    open_table(call, table, oid, mode);
    open->lock = mode;
    return open->relation;
}

void
store_refresh(Call *call)
{
    if (call->has_unseen_writes)
        CommandCounterIncrement();
    call->has_unseen_writes = false;
    UnregisterSnapshot(call->snapshot);
    call->snapshot = NULL;
}

static Snapshot
current_snapshot(Call *call)
{
    if (call->has_unseen_writes)
        store_refresh(call);
    if (call->snapshot == NULL)
        call->snapshot = RegisterSnapshot(GetLatestSnapshot());
    return call->snapshot;
}

static bool
index_matches(Relation index, TupleDesc columns, const IndexSpec *spec)
{
    if (!index->rd_index->indisvalid || index->rd_index->indnkeyatts != spec->count)
        return false;
    for (int i = 0; i < spec->count; i++)
        if (index->rd_index->indkey.values[i] != spec->columns[i] + 1 || index->rd_indoption[i] != 0 ||
            index->rd_indcollation[i] != TupleDescAttr(columns, spec->columns[i])->attcollation)
            return false;
    return true;
}

static Relation
find_index(const OpenTable *open, const IndexSpec *spec)
{
    ListCell *cell;

    foreach (cell, open->indexes)
        if (index_matches(lfirst(cell), RelationGetDescr(open->relation), spec))
            return lfirst(cell);
    raise_altered(spec->table, "lacks one of its indexes");
    return NULL;
}

static RegProcedure
comparison(Oid type, bool equal)
{
    switch (type)
    {
        case TEXTOID:
            return equal ? F_TEXTEQ : F_TEXT_GE;
        case NUMERICOID:
            return equal ? F_NUMERIC_EQ : F_NUMERIC_GE;
        case INT8OID:
            return equal ? F_INT8EQ : F_INT8GE;
        case BYTEAOID:
            return equal ? F_BYTEAEQ : F_BYTEAGE;
        case BOOLOID:
            return equal ? F_BOOLEQ : F_BOOLGE;
        default:
            return equal ? F_OIDEQ : F_OIDGE;
    }
}

void
scan_begin(Call *call, RowScan *scan, const Range *range)
{
    const IndexSpec *spec = range->index;
    int count = range->equal + range->has_lower_bound;
    ScanKeyData keys[MAX_INDEX_COLUMNS];

    scan->relation = store_open(call, spec->table, AccessShareLock);
    scan->table = spec->table;
    scan->direction = range->backwards ? BackwardScanDirection : ForwardScanDirection;
    /* The scan keeps its snapshot when the call moves on to a later one. */
    scan->registered = range->snapshot ? NULL : RegisterSnapshot(current_snapshot(call));

    /* ScanKeyInit compares text in the collation "C", which is that of every indexed column. */
    for (int i = 0; i < count; i++)
        ScanKeyInit(&keys[i], (AttrNumber) (spec->columns[i] + 1),
                    i < range->equal ? BTEqualStrategyNumber : BTGreaterEqualStrategyNumber,
                    comparison(table_specs[spec->table].types[spec->columns[i]], i < range->equal),
                    range->values[i]);
    scan->descriptor =
        systable_beginscan_ordered(scan->relation, find_index(&call->tables[spec->table], spec),
                                   range->snapshot ? range->snapshot : scan->registered, count, keys);
}

static void
read_tuple(Relation relation, TableId table, HeapTuple tuple, Row *row)
{
    row->table = table;
    row->tid = tuple->t_self;
    row->xmin = HeapTupleHeaderGetXmin(tuple->t_data);
    heap_deform_tuple(tuple, RelationGetDescr(relation), row->values, row->nulls);
}

bool
scan_next(RowScan *scan, Row *row)
{
    HeapTuple tuple;

    CHECK_FOR_INTERRUPTS();
    tuple = systable_getnext_ordered(scan->descriptor, scan->direction);
    if (tuple != NULL)
        read_tuple(scan->relation, scan->table, tuple, row);
    return tuple != NULL;
}

void
scan_end(RowScan *scan)
{
    systable_endscan_ordered(scan->descriptor);
    UnregisterSnapshot(scan->registered);
}

/*
 * The heap cleans a page whenever it comes to one that is past its fillfactor. A page of keys is so after any
 * update, so nearly every call would pay for that. The heap leaves alone a page that the scan has pinned
 * already.
 */
static Buffer
pin_without_cleaning(const RowScan *scan, ItemPointer tid)
{
    IndexFetchHeapData *fetch = (IndexFetchHeapData *) scan->descriptor->iscan->xs_heapfetch;

    fetch->xs_cbuf = ReleaseAndReadBuffer(fetch->xs_cbuf, scan->relation, ItemPointerGetBlockNumber(tid));
    return fetch->xs_cbuf;
}

/* Early enough that updates stay on the page, even if others' pins put the cleaning off a few times. */
static void
clean_if_nearly_full(Relation relation, Buffer buffer, size_t row_bytes)
{
    if (PageGetHeapFreeSpace(BufferGetPage(buffer)) < BLCKSZ / 16 + 3 * row_bytes)
        heap_page_prune_opt(relation, buffer);
}

bool
store_find(Call *call, const Range *range, Row *row)
{
    RowScan scan;
    HeapTuple tuple = NULL;
    ItemPointer tid;

    CHECK_FOR_INTERRUPTS();
    scan_begin(call, &scan, range);
    while (tuple == NULL && (tid = index_getnext_tid(scan.descriptor->iscan, scan.direction)) != NULL)
    {
        TupleTableSlot *slot = scan.descriptor->slot;
        Buffer buffer = pin_without_cleaning(&scan, tid);

        CHECK_FOR_INTERRUPTS();
        if (index_fetch_heap(scan.descriptor->iscan, slot))
            tuple = ExecCopySlotHeapTuple(slot);

        /* Cleaning needs the only pin on the page. */
        ExecClearTuple(slot);
        clean_if_nearly_full(scan.relation, buffer, tuple ? tuple->t_len : 0);
    }
    if (tuple != NULL)
        read_tuple(scan.relation, scan.table, tuple, row);
    scan_end(&scan);
    return tuple != NULL;
}

/* Asking for the size is a system call. The one last seen is a lower bound, as a truncation resets it. */
static bool
has_block(Relation relation, BlockNumber block)
{
    BlockNumber last_seen = RelationGetSmgr(relation)->smgr_cached_nblocks[MAIN_FORKNUM];

    return (last_seen != InvalidBlockNumber && block < last_seen) ||
           block < RelationGetNumberOfBlocks(relation);
}

bool
store_fetch(Call *call, TableId table, ItemPointerData tid, Row *row)
{
    Relation relation = store_open(call, table, AccessShareLock);
    HeapTupleData tuple = {.t_self = tid};
    Buffer buffer;

    if (!ItemPointerIsValid(&tid) || !has_block(relation, ItemPointerGetBlockNumber(&tid)) ||
        !heap_fetch(relation, SnapshotSelf, &tuple, &buffer, false))
        return false;
    read_tuple(relation, table, heap_copytuple(&tuple), row);
    ReleaseBuffer(buffer);
    return true;
}

void
row_raise_damaged(const Row *row, int column)
{
    ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("ckpt's private table \"%s\" has an impossible value in column %d",
                   table_specs[row->table].name, column + 1),
            errhint("The table was changed by hand, or restored in part. Run ckpt.doctor()."));
}

Datum
row_get(const Row *row, int column)
{
    if (row->nulls[column])
        row_raise_damaged(row, column);
    return row->values[column];
}

uint64
row_u64(const Row *row, int column)
{
    uint64 value;

    if (!numeric_to_u64(raw_of_numeric(row_get(row, column)), &value))
        row_raise_damaged(row, column);
    return value;
}

const uint8 *
row_sha256(const Row *row, int column)
{
    Span hash = row_span(row, column);

    if (hash.len != SHA256_BYTES)
        row_raise_damaged(row, column);
    return (const uint8 *) hash.data;
}
