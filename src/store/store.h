/*
 * Reads and writes the private tables through the heap and its indexes, as PostgreSQL does with its own
 * catalogs.
 *
 * No SQL runs, so the caller needs no rights on the tables, nothing runs as their owner, and no search_path,
 * rule or trigger has a say. Reads see the latest commit at every isolation level.
 */
#ifndef CKPT_STORE_STORE_H
#define CKPT_STORE_STORE_H

#include "access/genam.h"

#include "store/call.h"

typedef struct Row
{
    TableId table;
    ItemPointerData tid;
    TransactionId xmin;
    Datum values[MAX_COLUMNS];
    bool nulls[MAX_COLUMNS];
} Row;

/* A new row from its first columns. The others are NULL. */
void row_build(Row *row, TableId table, const NullableDatum *columns, int count);

#define ROW_BUILD(row, table, ...)                                                                           \
    row_build(row, table, (NullableDatum[]){__VA_ARGS__},                                                    \
              sizeof((NullableDatum[]){__VA_ARGS__}) / sizeof(NullableDatum))

static inline void
row_set(Row *row, int column, NullableDatum value)
{
    row->values[column] = value.value;
    row->nulls[column] = value.isnull;
}

static inline NullableDatum
row_nullable(const Row *row, int column)
{
    return (NullableDatum){row->values[column], row->nulls[column]};
}

static inline bool
row_has(const Row *row, int column)
{
    return !row->nulls[column];
}

/* Rows may have come from a damaged dump, so these raise for NULL, and for a value that ckpt never writes. */
Datum row_get(const Row *row, int column);
uint64 row_u64(const Row *row, int column);
const uint8 *row_sha256(const Row *row, int column);
void row_raise_damaged(const Row *row, int column) __attribute__((noreturn));

static inline Span
row_span(const Row *row, int column)
{
    return span_of_datum(row_get(row, column));
}

static inline int64
row_i64(const Row *row, int column)
{
    return DatumGetInt64(row_get(row, column));
}

/* The rows whose first index columns equal "values", and optionally whose next column is at least the next
 * value. */
typedef struct Range
{
    const IndexSpec *index;
    int equal;
    Datum values[MAX_INDEX_COLUMNS];
    bool has_lower_bound;
    bool backwards;
    Snapshot snapshot; /* NULL for the call's own */
} Range;

typedef struct RowScan
{
    SysScanDesc descriptor;
    Relation relation;
    Snapshot registered;
    ScanDirection direction;
    TableId table;
} RowScan;

/* Locks the table in this mode, until the transaction ends. Reads and writes do so themselves. */
Relation store_open(Call *call, TableId table, LOCKMODE mode);

/* Reads share one snapshot until the call writes, or calls this. */
void store_refresh(Call *call);

/* The row that scan_next gives points into a buffer, and lasts until the next step. */
void scan_begin(Call *call, RowScan *scan, const Range *range);
bool scan_next(RowScan *scan, Row *row);
void scan_end(RowScan *scan);

/* A copy of the first row of the range. */
bool store_find(Call *call, const Range *range, Row *row);

/*
 * A copy of the row at tid, if there is one that is live now. tid may be any value: it is up to the caller to
 * check that this is the row it wants.
 */
bool store_fetch(Call *call, TableId table, ItemPointerData tid, Row *row);

void store_insert(Call *call, Row *row);

/* Many rows of one table, a page and a WAL record at a time. */
#define BULK_ROWS 64

typedef struct BulkInsert
{
    Call *call;
    TableId table;
    int count;
    size_t bytes;
    TupleTableSlot *slots[BULK_ROWS];
} BulkInsert;

void bulk_add(BulkInsert *bulk, const Row *row);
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

/* For a row that the caller's locks protect. */
void store_update(Call *call, Row *row);

/* Inserts the row, or replaces the one with its primary key. The caller's locks keep other writers out. */
void store_put(Call *call, const IndexSpec *primary_key, Row *row);

#endif
