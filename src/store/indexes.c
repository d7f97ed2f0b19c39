/* Opening a table's indexes, and adding a row's entries to them. */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "storage/lmgr.h"
#include "utils/rel.h"

#include "store/indexes.h"
#include "store/store.h"
#include "store/wait.h"

List *
indexes_open(Call *call, OpenTable *open)
{
    AssertHeld(store_holds(open, RowExclusiveLock));
    if (open->indexes == NIL)
    {
        MemoryContext outer = MemoryContextSwitchTo(call->memory);
        ListCell *cell;

        foreach (cell, RelationGetIndexList(open->relation))
        {
            wait_for_relation(call, lfirst_oid(cell), RowExclusiveLock);
            open->indexes = lappend(open->indexes, index_open(lfirst_oid(cell), NoLock));
        }
        MemoryContextSwitchTo(outer);
    }
    return open->indexes;
}

void
index_add(Relation index, Relation table, const Datum *values, const bool *nulls, ItemPointer tid,
          bool is_new_row)
{
    Form_pg_index definition = index->rd_index;
    Datum index_values[INDEX_MAX_KEYS];
    bool index_nulls[INDEX_MAX_KEYS];

    AssertHeld(CheckRelationLockedByMe(index, RowExclusiveLock, true));
    /* CREATE INDEX CONCURRENTLY waits for this transaction, and finds its rows itself. */
    if (!definition->indisready)
        return;
    /* The only predicate that a plain B-tree may have is that its first column is not NULL. */
    if (nulls[definition->indkey.values[0] - 1] &&
        !heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
        return;
    for (int i = 0; i < definition->indnatts; i++)
    {
        index_values[i] = values[definition->indkey.values[i] - 1];
        index_nulls[i] = nulls[definition->indkey.values[i] - 1];
    }
    /* A B-tree makes no use of the IndexInfo. */
    index_insert(index, index_values, index_nulls, tid, table,
                 definition->indisunique && is_new_row ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO,
                 definition->indisunique && !is_new_row, NULL);
}
