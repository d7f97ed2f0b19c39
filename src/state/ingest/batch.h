/* Records that have become rows, and wait to be written. Making them writes nothing. */
#ifndef CKPT_STATE_INGEST_BATCH_H
#define CKPT_STATE_INGEST_BATCH_H

#include "access/htup.h"

#include "state/ingest/field.h"
#include "value/json_input.h"

/* As in COPY. The rows stay in the processor's cache until they are written. */
#define BATCH_ROWS 1000
#define BATCH_BYTES ((size_t) 64 << 10)

typedef struct BatchRow
{
    HeapTuple tuple;
    uint32 record;
    const bool *given; /* by place: the columns that a statement names. NULL for WRITE_DIRECTLY */
} BatchRow;

typedef struct RowBatch
{
    Target *target;
    BatchRow rows[BATCH_ROWS];
    int count;
    size_t bytes;

    /* A writer keeps these on the rows that an error could now be about. All before them have passed. */
    int first_suspect;
    int suspect_count;

    /* After an error of batch_add: whether reading the record raised it, and in which column, if in one. */
    bool is_reading;
    const Column *converting;

    JsonbParser *parser;
    MemoryContext row_memory;
    MemoryContext record_memory;
    MemoryContext cache_memory; /* holds the next two, which an error may leave in any state */
    FieldReader *readers;
    struct RowChecks *checks;
    Datum *values;
    bool *nulls;
    bool *given;
} RowBatch;

RowBatch *batch_begin(Target *target);
void batch_clear(RowBatch *batch);

/* Raises for a bad record, and leaves the rows as they were. batch_recover must then follow. */
void batch_add(RowBatch *batch, uint32 record, Span bytes);
void batch_recover(RowBatch *batch);

#endif
