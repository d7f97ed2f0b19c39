/* Making a record into a row of the table. */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "state/ingest/batch.h"
#include "state/ingest/direct.h"
#include "value/sql_function.h"

/* The first block is kept, so that a reset gives nothing back that the next rows would ask for again. */
#define KEEPING(bytes) (bytes), (bytes), ALLOCSET_DEFAULT_MAXSIZE

RowBatch *
batch_begin(Target *target)
{
    RowBatch *batch = palloc0(sizeof *batch);
    size_t count = (size_t) target->row_type->natts;

    batch->target = target;
    batch->parser = json_input_begin();
    batch->row_memory =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt ingest rows", KEEPING(3 * BATCH_BYTES));
    batch->record_memory =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt ingest record", ALLOCSET_DEFAULT_SIZES);
    batch->cache_memory =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt ingest caches", ALLOCSET_DEFAULT_SIZES);
    batch->values = palloc0(count * sizeof(Datum));
    batch->nulls = palloc(count);
    batch->given = palloc(count);
    batch_recover(batch);
    return batch;
}

void
batch_clear(RowBatch *batch)
{
    MemoryContextReset(batch->row_memory);
    batch->count = batch->first_suspect = batch->suspect_count = 0;
    batch->bytes = 0;
}

void
batch_recover(RowBatch *batch)
{
    const Target *target = batch->target;

    MemoryContextReset(batch->record_memory);
    MemoryContextReset(batch->cache_memory);
    batch->is_reading = false;
    batch->converting = NULL;
    batch->checks = NULL;
    batch->readers = MemoryContextAlloc(batch->cache_memory, target->column_count * sizeof(FieldReader));
    for (int i = 0; i < target->column_count; i++)
        batch->readers[i] = (FieldReader){&target->columns[i], batch->cache_memory};
}

static inline void
give(RowBatch *batch, const Column *column, NullableDatum value)
{
    batch->values[column->place] = value.value;
    batch->nulls[column->place] = value.isnull;
    batch->given[column->place] = true;
}

static inline FieldReader *
reader_to_write(RowBatch *batch, const Column *column)
{
    if (unlikely(column->takes_no_value))
        ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
                errmsg("cannot insert a non-DEFAULT value into column \"%s\"", column->name.data),
                errdetail("The column is GENERATED ALWAYS, or a view computes it."));
    return &batch->readers[column - batch->target->columns];
}

/* The fields and the columns are in the same order. */
static void
give_fields(RowBatch *batch, RawValue record)
{
    const Target *target = batch->target;
    const Column *column = target->columns;
    const Column *end = column + target->column_count;
    RawCursor keys;
    RawCursor values;

    if (record.type != RAW_OBJECT)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a record must be an object, found %s", describe_type(record.type)),
                errhint("With doc_column, a record goes whole into one column."));
    keys = raw_children(record);
    values = raw_values(record);
    for (uint32 left = raw_count(record); left > 0; left--)
    {
        Span name = raw_text(raw_next(&keys));
        RawValue value = raw_next(&values);
        int order = 1;

        while (column < end && (order = raw_key_order(column->name, name)) < 0)
            column++;
        if (order == 0)
        {
            batch->converting = column;
            give(batch, column, field_convert(reader_to_write(batch, column), value));
            batch->converting = NULL;
            column++;
        }
        else if (!target->ignores_extra_fields)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("\"%s\" has no column for the field %s", RelationGetRelationName(target->relation),
                           text_quoted(name)),
                    errhint("Add the column, or pass extra_fields => 'ignore' or a doc_column."));
    }
}

static void
read_record(RowBatch *batch, Span bytes)
{
    const Target *target = batch->target;
    Datum document;

    if (bytes.data == NULL)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the record is NULL"));
    document = json_input(batch->parser, bytes);

    for (int place = 0; place < target->row_type->natts; place++)
    {
        batch->nulls[place] = true;
        batch->given[place] = target->null_is_default[place];
    }
    if (target->doc_column == NULL)
        give_fields(batch, raw_of_jsonb(document));
    else
    {
        field_check_domain(reader_to_write(batch, target->doc_column), some(document));
        give(batch, target->doc_column, some(document));
    }
}

void
batch_add(RowBatch *batch, uint32 record, Span bytes)
{
    const Target *target = batch->target;
    MemoryContext outer = MemoryContextSwitchTo(batch->record_memory);
    size_t count = (size_t) target->row_type->natts;
    BatchRow row = {.record = record};

    batch->is_reading = true;
    read_record(batch, bytes);
    batch->is_reading = false;
    if (target->way == WRITE_DIRECTLY)
        direct_complete_row(batch);
    else
        row.given = memcpy(MemoryContextAlloc(batch->row_memory, count), batch->given, count);
    MemoryContextSwitchTo(batch->row_memory);
    row.tuple = heap_form_tuple(target->row_type, batch->values, batch->nulls);
    batch->rows[batch->count++] = row;
    batch->bytes += row.tuple->t_len;
    MemoryContextSwitchTo(outer);
    MemoryContextReset(batch->record_memory);
}
