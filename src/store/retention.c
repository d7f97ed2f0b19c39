/* Running the retention of each table in turn, from where the last call stopped. */
#include "postgres.h"

#include "utils/memutils.h"

#include "store/retention.h"

/* Where the last call ran out of room. It only saves time: a call visits every row before it returns 0. */
static Range stop;
static MemoryContext stop_memory;

static Range
copy_position(const Range *position)
{
    Range copy = *position;

    for (int i = 0; i < copy.equal; i++)
        if (!table_key_is_by_value(copy.table, copy.index, i))
            copy.values[i] = PointerGetDatum(PG_DETOAST_DATUM_COPY(copy.values[i]));
    return copy;
}

void
pruning_count(Pruning *pruning, const Row *row)
{
    Range position = range_of_row(row, row->table->prune_index);
    MemoryContext outer;

    if (--pruning->room > 0)
        return;
    if (stop_memory == NULL)
        stop_memory = AllocSetContextCreate(TopMemoryContext, "ckpt prune", ALLOCSET_SMALL_SIZES);
    MemoryContextReset(stop_memory);
    outer = MemoryContextSwitchTo(stop_memory);
    stop = copy_position(&position);
    MemoryContextSwitchTo(outer);
}

void
pruning_remove(Pruning *pruning, const Row *row)
{
    if (store_delete(pruning->call, row, SKIP_IF_BUSY))
        pruning_count(pruning, row);
}

static void
prune_table(Pruning *pruning, Table *table, const Datum *resume)
{
    if (table->prune == NULL || pruning->room == 0)
        return;
    store_open(pruning->call, table, RowExclusiveLock);
    pruning->resume = resume;
    table->prune(pruning);
}

void
pruning_run(Pruning *pruning, Table *const *tables, int count)
{
    Range start = copy_position(&stop);
    int next = 0;

    stop = (Range){0};
    if (start.table)
    {
        prune_table(pruning, start.table, start.values);
        while (tables[next++] != start.table)
            continue;
    }
    /* The table that was resumed comes again last, from its beginning. */
    for (int i = 0; i < count; i++)
        prune_table(pruning, tables[(next + i) % count], NULL);
}
