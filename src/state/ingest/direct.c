/* The steps of an INSERT into a plain table, with many rows to a page and to a WAL record. */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "executor/nodeModifyTable.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "compat/executor.h"
#include "gate/table_guard.h"
#include "state/ingest/direct.h"
#include "value/sql_function.h"

/* This holds nothing but memory, so it outlives subtransactions, and is dropped with that memory. */
typedef struct RowChecks
{
    EState *executor;
    ResultRelInfo *table;
    TupleTableSlot *slot;
    ExprState **defaults; /* by column, once one is needed */
} RowChecks;

struct DirectWriter
{
    const Target *target;
    EState *executor;
    ResultRelInfo *table;
    BulkInsertState bulk;
    bool has_written;
    TupleTableSlot *slots[BATCH_ROWS];
};

static ResultRelInfo *
describe_table(EState *executor, Relation relation)
{
    RangeTblEntry *entry = makeNode(RangeTblEntry);
    ResultRelInfo *table = makeNode(ResultRelInfo);

    entry->rtekind = RTE_RELATION;
    entry->relid = RelationGetRelid(relation);
    entry->relkind = RELKIND_RELATION;
    entry->rellockmode = RowExclusiveLock;
    init_range_table(executor, entry, NULL);
    InitResultRelInfo(table, relation, 1, NULL, 0);
    return table;
}

static RowChecks *
begin_checks(const RowBatch *batch)
{
    MemoryContext outer = MemoryContextSwitchTo(batch->cache_memory);
    RowChecks *checks = palloc(sizeof *checks);

    checks->executor = CreateExecutorState();
    checks->table = describe_table(checks->executor, batch->target->relation);
    checks->slot = MakeSingleTupleTableSlot(batch->target->row_type, &TTSOpsVirtual);
    checks->defaults = palloc0(batch->target->column_count * sizeof(ExprState *));
    MemoryContextSwitchTo(outer);
    return checks;
}

static void
fill_default(RowBatch *batch, int number)
{
    const Column *column = &batch->target->columns[number];
    RowChecks *checks = batch->checks;

    if (column->default_value != NULL)
    {
        if (checks->defaults[number] == NULL)
            checks->defaults[number] = ExecPrepareExpr(column->default_value, checks->executor);
        batch->values[column->place] = ExecEvalExprSwitchContext(
            checks->defaults[number], GetPerTupleExprContext(checks->executor), &batch->nulls[column->place]);
    }
    else if (!column->takes_no_value)
        field_check_domain(&batch->readers[number], NONE);
}

void
direct_complete_row(RowBatch *batch)
{
    const Target *target = batch->target;
    const TupleConstr *constraints = target->row_type->constr;
    bool is_partition = target->relation->rd_rel->relispartition;
    size_t count = (size_t) target->row_type->natts;
    RowChecks *checks = batch->checks != NULL ? batch->checks : (batch->checks = begin_checks(batch));
    TupleTableSlot *slot = checks->slot;

    ResetPerTupleExprContext(checks->executor);
    for (int i = 0; i < target->column_count; i++)
        if (!batch->given[target->columns[i].place])
            fill_default(batch, i);
    if (constraints == NULL && !is_partition)
        return;

    ExecClearTuple(slot);
    memcpy(slot->tts_values, batch->values, count * sizeof(Datum));
    memcpy(slot->tts_isnull, batch->nulls, count);
    ExecStoreVirtualTuple(slot)->tts_tableOid = RelationGetRelid(target->relation);
    if (constraints != NULL && constraints->has_generated_stored)
    {
        ExecComputeStoredGenerated(checks->table, checks->executor, slot, CMD_INSERT);
        memcpy(batch->values, slot->tts_values, count * sizeof(Datum));
        memcpy(batch->nulls, slot->tts_isnull, count);
    }
    if (constraints != NULL)
        ExecConstraints(checks->table, slot, checks->executor);
    if (is_partition)
        ExecPartitionCheck(checks->table, slot, checks->executor, true);
}

DirectWriter *
direct_begin(const Target *target)
{
    DirectWriter *writer = palloc0(sizeof *writer);

    writer->target = target;
    writer->executor = CreateExecutorState();
    writer->table = describe_table(writer->executor, target->relation);
    writer->bulk = GetBulkInsertState();
    ExecOpenIndices(writer->table, false);
    return writer;
}

void
direct_write(DirectWriter *writer, RowBatch *batch)
{
    EState *executor = writer->executor;
    MemoryContext outer = MemoryContextSwitchTo(executor->es_query_cxt);

    /* A slot that does not own its row would copy it. */
    for (int i = 0; i < batch->count; i++)
    {
        if (writer->slots[i] == NULL)
            writer->slots[i] = MakeSingleTupleTableSlot(writer->target->row_type, &TTSOpsHeapTuple);
        ExecStoreHeapTuple(batch->rows[i].tuple, writer->slots[i], true);
    }
    MemoryContextSwitchTo(batch->row_memory);
    batch->suspect_count = batch->count;
    table_multi_insert(writer->target->relation, writer->slots, batch->count, GetCurrentCommandId(true), 0,
                       writer->bulk);

    MemoryContextSwitchTo(executor->es_query_cxt);
    batch->suspect_count = 1;
    for (int i = 0; i < batch->count; i++)
    {
        batch->first_suspect = i;
        if (writer->table->ri_NumIndices > 0)
        {
            CHECK_FOR_INTERRUPTS();
            insert_index_entries(writer->table, writer->slots[i], executor, false, false);
            ResetPerTupleExprContext(executor);
        }
        ExecClearTuple(writer->slots[i]);
    }
    writer->has_written = true;
    MemoryContextSwitchTo(outer);
}

void
direct_end(DirectWriter *writer)
{
    if (writer->has_written)
        table_guards_note_write(writer->target->relation);
    FreeBulkInsertState(writer->bulk);
    ExecCloseIndices(writer->table);
    FreeExecutorState(writer->executor);
    CommandCounterIncrement();
}
