/*
 * Reads and writes the private tables through the heap and its indexes. The README in this folder explains
 * the locks and the snapshots.
 *
 * No SQL runs, so the caller needs no rights on the tables, and nothing runs as their owner. Reads see the
 * latest commit at every isolation level, unless the call asks for its statement's snapshot. A function takes
 * the table locks that it needs itself, unless it says what its caller holds.
 */
#ifndef CKPT_STORE_STORE_H
#define CKPT_STORE_STORE_H

#include "access/genam.h"

#include "store/call.h"
#include "store/row.h"

/*
 * The rows whose first "equal" index columns have these values, and whose next "at_least" columns, taken
 * together, are not below the values that follow.
 */
typedef struct Range
{
    Table *table;
    int equal;
    Datum values[MAX_INDEX_COLUMNS];
    int at_least;
    int index; /* one of the table's; the primary key by default */
    bool backwards;
    Snapshot snapshot; /* NULL for the call's own */
    bool until;        /* and whose next column, a time, is not after the next value; without at_least */
} Range;

/* The range of the rows that are equal to this one in an index. */
static inline Range
range_of_row(const Row *row, int index)
{
    const IndexSpec *spec = &row->table->indexes[index];
    Range range = {row->table, spec->count, .index = index};

    for (int i = 0; i < spec->count; i++)
        range.values[i] = row->values[spec->columns[i]];
    return range;
}

typedef struct RowScan
{
    SysScanDesc descriptor;
    OpenTable *open;
    Relation index;
    Oid toast_index; /* locked for the scan, or InvalidOid */
    Snapshot registered;
    ScanDirection direction;
    ScanKeyData bound[MAX_INDEX_COLUMNS];
} RowScan;

/*
 * Locks the table in this mode, until the transaction ends. Reads and writes do so themselves. Call it to
 * write a table during a scan of it, and for each table of reads that must share a snapshot.
 */
OpenTable *store_open(Call *call, Table *table, LOCKMODE mode);

/* For assertions: whether the transaction holds the table in this mode, or a stronger one. */
bool store_holds(const OpenTable *open, LOCKMODE mode);

/* The caller holds the table. Locks the table that holds its large values, and that one's index, which it
 * returns. InvalidOid for none.
 */
Oid store_lock_toast(const Call *call, const OpenTable *open, LOCKMODE mode);

/* Reads share one snapshot until the call writes, opens another table, or calls this. */
void store_refresh(Call *call);

/* Makes the call read as its statement does, until its next refresh. The caller has opened every table that
 * it will read. Raises 40001 if one of them was rewritten after that snapshot, to which it may then look
 * empty. */
void store_use_statement_snapshot(Call *call);

/* The row that scan_next gives points into a buffer, and lasts until the next step. */
void scan_begin(Call *call, RowScan *scan, const Range *range);
bool scan_next(RowScan *scan, Row *row);
void scan_end(RowScan *scan);

/* A copy of the first row of the range. */
bool store_find(Call *call, const Range *range, Row *row);

/* The same without the index, but it finds only a row that this transaction has written more than once. */
bool store_find_own(Call *call, const Range *range, Row *row);

/*
 * The same without the index, if the row is at tid and is live now. tid is only a hint, and may be any value.
 */
bool store_find_at(Call *call, const Range *range, ItemPointerData tid, Row *row);

/*
 * The same, whether or not the row's writer has committed. writer is that transaction while it is at work,
 * and else invalid. It can miss a row that another transaction updates and commits meanwhile.
 */
bool store_find_newest(Call *call, Range range, Row *row, TransactionId *writer);

/* After a dirty snapshot has shown a row: the other transaction that is at work on it, or an invalid id. */
static inline TransactionId
writer_seen_by(const SnapshotData *dirty)
{
    return TransactionIdIsValid(dirty->xmin) ? dirty->xmin : dirty->xmax;
}

void store_insert(Call *call, Row *row);

/* Many rows of one table, a page and a WAL record at a time. */
#define BULK_ROWS 64

typedef struct BulkInsert
{
    Call *call;
    Table *table;
    int count;
    size_t bytes;
    TupleTableSlot *slots[BULK_ROWS];
} BulkInsert;

void bulk_add(BulkInsert *bulk, Row *row);
void bulk_end(BulkInsert *bulk);

typedef enum Patience
{
    WAIT_IF_BUSY,
    SKIP_IF_BUSY
} Patience;

/*
 * Both return false if another transaction has changed the row since it was read, or is doing so and is not
 * waited for. An update must leave the primary key as it is.
 */
bool store_try_update(Call *call, Row *row, Patience patience);
bool store_delete(Call *call, const Row *row, Patience patience);

/* Deletes every row of the range, and waits for those that are in use. A slot that is in use stays: its
 * writer has not locked the key, and may be waiting for it. */
void store_delete_all(Call *call, const Range *range);

/* For a row that the caller's locks protect. */
void store_update(Call *call, Row *row);

/* Inserts the row, or replaces the one with its primary key. The caller's locks keep other writers out. */
void store_put(Call *call, Row *row);

/*
 * Writes a fact that several transactions may record at once, and waits for none of them. The last column of
 * the table's primary key is a slot, which this fills in. It overwrites a row that has the same other columns
 * and is not in use, or else adds one. So readers must merge those rows. The caller needs no lock.
 */
void store_put_in_free_slot(Call *call, Row *row);

#endif
