/* Between tuples and rows, and the checks on values that were read. */
#include "postgres.h"

#include "access/htup_details.h"

#include "codec/sha256.h"
#include "store/row.h"

void
row_build(Row *row, Table *table, const NullableDatum *columns, int count)
{
    row->table = table;
    ItemPointerSetInvalid(&row->tid);
    row->xmin = InvalidTransactionId;
    for (int i = 0; i < MAX_COLUMNS; i++)
        row_set(row, i, i < count ? columns[i] : NONE);
}

void
row_read(Row *row, Table *table, TupleDesc columns, HeapTuple tuple)
{
    const Layout *layout = &table->layout;

    row->table = table;
    row->tid = tuple->t_self;
    row->xmin = HeapTupleHeaderGetXmin(tuple->t_data);
    if (layout->in_order)
        heap_deform_tuple(tuple, columns, row->values, row->nulls);
    else
        for (int i = 0; i < layout->column_count; i++)
            row->values[i] = heap_getattr(tuple, layout->attnums[i], columns, &row->nulls[i]);
}

void
row_spread(const Row *row, Datum *values, bool *nulls)
{
    const Layout *layout = &row->table->layout;

    for (int i = 0; i < layout->column_count; i++)
    {
        values[layout->attnums[i] - 1] = row->values[i];
        nulls[layout->attnums[i] - 1] = row->nulls[i];
    }
}

HeapTuple
row_replace(const Row *row, TupleDesc columns, HeapTuple tuple)
{
    Datum *values = palloc(columns->natts * sizeof(Datum));
    bool *nulls = palloc(columns->natts * sizeof(bool));

    heap_deform_tuple(tuple, columns, values, nulls);
    row_spread(row, values, nulls);
    return heap_form_tuple(columns, values, nulls);
}

void
row_raise_damaged(const Row *row, int column)
{
    ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("ckpt's private table \"%s\" has an impossible value in column \"%s\"", row->table->name,
                   row->table->columns[column].name),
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
