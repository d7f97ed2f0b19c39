/* Reading rows of the private tables. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/nbtree.h"
#include "access/relscan.h"
#include "access/xact.h"
#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/smgr.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "compat/heap.h"
#include "compat/locks.h"
#include "store/store.h"
#include "store/wait.h"

static Snapshot
current_snapshot(Call *call)
{
    if (call->has_unseen_writes)
        store_refresh(call);
    if (call->snapshot == NULL)
        call->snapshot = RegisterSnapshot(GetLatestSnapshot());
    return call->snapshot;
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
        case TIMESTAMPTZOID:
            return equal ? F_TIMESTAMPTZ_EQ : F_TIMESTAMPTZ_GE;
        case BYTEAOID:
            return equal ? F_BYTEAEQ : F_BYTEAGE;
        case BOOLOID:
            return equal ? F_BOOLEQ : F_BOOLGE;
        default:
            return equal ? F_OIDEQ : F_OIDGE;
    }
}

/* The members of a comparison such as (a, b) >= (1, 2). */
static void
set_row_bound(RowScan *scan, const Range *range, ScanKey header)
{
    for (int i = 0; i < range->at_least; i++)
    {
        AttrNumber column = (AttrNumber) (range->equal + i + 1);

        ScanKeyEntryInitializeWithInfo(
            &scan->bound[i], SK_ROW_MEMBER | (i == range->at_least - 1 ? SK_ROW_END : 0), column,
            BTGreaterEqualStrategyNumber, InvalidOid, C_COLLATION_OID,
            index_getprocinfo(scan->index, column, BTORDER_PROC), range->values[column - 1]);
    }
    header->sk_flags = SK_ROW_HEADER;
    header->sk_argument = PointerGetDatum(scan->bound);
}

/*
 * NULL for the call's own. At SERIALIZABLE, that one would take predicate locks on whole index pages, and
 * writers of neighbouring keys would fail each other. A key's holder needs none: see the README.
 */
static Snapshot
special_snapshot(const Call *call, const Range *range)
{
    if (range->snapshot == NULL && call->holds_key && range->table->written_under_key &&
        IsolationIsSerializable())
        return SnapshotSelf;
    return range->snapshot;
}

static void
begin_index_scan(Call *call, RowScan *scan, const Range *range)
{
    const Table *table = range->table;
    const IndexSpec *spec = &table->indexes[range->index];
    Oid index = table_index(table, range->index);
    int count = range->equal + (range->at_least > 0);
    Snapshot special = special_snapshot(call, range);
    ScanKeyData keys[MAX_INDEX_COLUMNS];

    wait_for_relation(call, index, AccessShareLock);
    scan->index = index_open(index, NoLock);
    scan->direction = range->backwards ? BackwardScanDirection : ForwardScanDirection;
    /* The scan keeps its snapshot when the call moves on to a later one. */
    scan->registered = special ? NULL : RegisterSnapshot(current_snapshot(call));

    /* ScanKeyInit compares text in the collation "C", which is that of every indexed column. */
    for (int i = 0; i < count; i++)
        ScanKeyInit(&keys[i], table->layout.attnums[spec->columns[i]],
                    i < range->equal ? BTEqualStrategyNumber : BTGreaterEqualStrategyNumber,
                    comparison(table->columns[spec->columns[i]].type, i < range->equal), range->values[i]);
    if (range->until)
        ScanKeyInit(&keys[count++], table->layout.attnums[spec->columns[range->equal]],
                    BTLessEqualStrategyNumber, F_TIMESTAMPTZ_LE, range->values[range->equal]);
    if (range->at_least > 1)
        set_row_bound(scan, range, &keys[range->equal]);
    scan->descriptor = systable_beginscan_ordered(scan->open->relation, scan->index,
                                                  special ? special : scan->registered, count, keys);
    scan->open->scans++;
}

/*
 * A scan may fetch large values while it holds its index. From version 17 on, REINDEX takes the TOAST table's
 * index first, so the scan must too. A table that is locked for writing keeps REINDEX out altogether.
 */
void
scan_begin(Call *call, RowScan *scan, const Range *range)
{
    scan->open = store_open(call, range->table, AccessShareLock);
    scan->toast_index = scan->open->lock == AccessShareLock && REINDEX_TAKES_TOAST_FIRST
                            ? store_lock_toast(call, scan->open, AccessShareLock)
                            : InvalidOid;
    begin_index_scan(call, scan, range);
}

bool
scan_next(RowScan *scan, Row *row)
{
    HeapTuple tuple;

    CHECK_FOR_INTERRUPTS();
    tuple = systable_getnext_ordered(scan->descriptor, scan->direction);
    if (tuple != NULL)
        row_read(row, scan->open->table, RelationGetDescr(scan->open->relation), tuple);
    return tuple != NULL;
}

void
scan_end(RowScan *scan)
{
    systable_endscan_ordered(scan->descriptor);
    UnregisterSnapshot(scan->registered);
    scan->open->scans--;

    /* A reader that kept the index would deadlock with a REINDEX as soon as it waited for a key, or wrote. */
    index_close(scan->index, scan->open->lock == AccessShareLock ? AccessShareLock : NoLock);
    if (OidIsValid(scan->toast_index))
        UnlockRelationOid(scan->toast_index, AccessShareLock);
}

/*
 * The heap cleans a page whenever it comes to one that is past its fillfactor. A page of keys is so after any
 * update, so nearly every call would pay for that. The heap leaves alone a page that the scan has pinned
 * already. Without this, cursor_advance on a full page of keys runs 24% more instructions, by callgrind on
 * PostgreSQL 15. The price is that it writes private state of the heap's scan, which any major version may
 * change.
 */
static IndexFetchHeapData *
pin_without_cleaning(const RowScan *scan, ItemPointer tid)
{
    IndexFetchHeapData *fetch = (IndexFetchHeapData *) scan->descriptor->iscan->xs_heapfetch;

    pin_for_fetch(fetch, scan->open->relation, ItemPointerGetBlockNumber(tid));
    return fetch;
}

/* Early enough that updates stay on the page, even if others' pins put the cleaning off a few times. */
static void
clean_if_nearly_full(Relation relation, IndexFetchHeapData *fetch, size_t row_bytes)
{
    if (PageGetHeapFreeSpace(BufferGetPage(fetch->xs_cbuf)) < BLCKSZ / 16 + 3 * row_bytes)
        clean_fetched_page(fetch, relation);
}

bool
store_find(Call *call, const Range *range, Row *row)
{
    RowScan scan;
    HeapTuple tuple = NULL;
    ItemPointer tid;

    CHECK_FOR_INTERRUPTS();
    if (range->snapshot == NULL && store_find_own(call, range, row))
        return true;

    scan.open = store_open(call, range->table, AccessShareLock);
    scan.toast_index = InvalidOid;
    begin_index_scan(call, &scan, range);
    while (tuple == NULL && (tid = index_getnext_tid(scan.descriptor->iscan, scan.direction)) != NULL)
    {
        TupleTableSlot *slot = scan.descriptor->slot;
        IndexFetchHeapData *fetch = pin_without_cleaning(&scan, tid);

        CHECK_FOR_INTERRUPTS();
        if (index_fetch_heap(scan.descriptor->iscan, slot))
            tuple = ExecCopySlotHeapTuple(slot);

        /* Cleaning needs the only pin on the page. */
        ExecClearTuple(slot);
        clean_if_nearly_full(scan.open->relation, fetch, tuple ? tuple->t_len : 0);
    }
    if (tuple != NULL)
        row_read(row, range->table, RelationGetDescr(scan.open->relation), tuple);
    scan_end(&scan);
    return tuple != NULL;
}

bool
store_find_newest(Call *call, Range range, Row *row, TransactionId *writer)
{
    SnapshotData dirty;
    bool found;

    InitDirtySnapshot(dirty);
    range.snapshot = &dirty;
    found = store_find(call, &range, row);
    *writer = found ? writer_seen_by(&dirty) : InvalidTransactionId;
    return found;
}

/* Asking for the size is a system call. The one last seen is a lower bound, as a truncation resets it. */
static bool
has_block(Relation relation, BlockNumber block)
{
    BlockNumber last_seen = RelationGetSmgr(relation)->smgr_cached_nblocks[MAIN_FORKNUM];

    return (last_seen != InvalidBlockNumber && block < last_seen) ||
           block < RelationGetNumberOfBlocks(relation);
}

static bool
is_in_range(const Row *row, const Range *range, TupleDesc columns)
{
    for (int i = 0; i < range->equal; i++)
    {
        int column = range->table->indexes[range->index].columns[i];
        Form_pg_attribute type = TupleDescAttr(columns, range->table->layout.attnums[column] - 1);

        if (!datum_image_eq(row_get(row, column), range->values[i], type->attbyval, type->attlen))
            return false;
    }
    return true;
}

bool
store_find_at(Call *call, const Range *range, ItemPointerData tid, Row *row)
{
    Relation relation = store_open(call, range->table, AccessShareLock)->relation;
    HeapTupleData tuple = {.t_self = tid};
    Buffer buffer;

    if (!ItemPointerIsValid(&tid) || !has_block(relation, ItemPointerGetBlockNumber(&tid)) ||
        !heap_fetch(relation, SnapshotSelf, &tuple, &buffer, false))
        return false;
    row_read(row, range->table, RelationGetDescr(relation), heap_copytuple(&tuple));
    ReleaseBuffer(buffer);
    return is_in_range(row, range, RelationGetDescr(relation));
}
