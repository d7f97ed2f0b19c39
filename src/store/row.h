/* A row of a private table, with its columns in the order of their declaration. */
#ifndef CKPT_STORE_ROW_H
#define CKPT_STORE_ROW_H

#include "store/table.h"
#include "value/sql_function.h"

typedef struct Row
{
    Table *table;
    ItemPointerData tid;
    TransactionId xmin;
    Datum values[MAX_COLUMNS];
    bool nulls[MAX_COLUMNS];
} Row;

/* A new row from its first columns. The others are NULL. */
void row_build(Row *row, Table *table, const NullableDatum *columns, int count);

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

/* Its data is NULL for NULL. */
static inline Span
row_optional_span(const Row *row, int column)
{
    return row_has(row, column) ? row_span(row, column) : span_of(NULL, 0);
}

static inline int64
row_i64(const Row *row, int column)
{
    return DatumGetInt64(row_get(row, column));
}

/* Between a row and the table's own columns. row_spread sets only the declared ones. */
void row_read(Row *row, Table *table, TupleDesc columns, HeapTuple tuple);
void row_spread(const Row *row, Datum *values, bool *nulls);

/* For a trigger: a copy of the tuple, with the row in its declared columns. */
HeapTuple row_replace(const Row *row, TupleDesc columns, HeapTuple tuple);

#endif
