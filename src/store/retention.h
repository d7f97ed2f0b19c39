/* One call of prune, as a table's retention sees it. That takes no key's lock and waits for no row. */
#ifndef CKPT_STORE_RETENTION_H
#define CKPT_STORE_RETENTION_H

#include "store/store.h"

typedef struct Pruning
{
    Call *call;
    TimestampTz before;
    TimestampTz began; /* what has a lifetime of its own must have expired by then */
    int64 keep_last;
    int64 room; /* how many more may be removed */

    /*
     * The values, in prune_index, of the row at which the last call ran out of room, if that was in this
     * table; else NULL. The retention starts there, so that it does not pass the kept and the removed rows
     * again in each call.
     */
    const Datum *resume;
} Pruning;

static inline bool
pruning_is_old(const Pruning *pruning, const Row *row, int column)
{
    return row_i64(row, column) < pruning->before;
}

/* Counts a row that has been removed. */
void pruning_count(Pruning *pruning, const Row *row);

/* Removes and counts a row, unless another transaction is using it. */
void pruning_remove(Pruning *pruning, const Row *row);

/* Runs the retention of these tables in turn, from where the connection's last call stopped. */
void pruning_run(Pruning *pruning, Table *const *tables, int count);

#endif
