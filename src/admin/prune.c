/* The calls prune and prune_all. What they remove from a table is declared with that table. */
#include "postgres.h"

#include "executor/spi.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"

#include "admin/tables.h"
#include "gate/access.h"
#include "store/retention.h"

#define ROWS_PER_COMMIT 10000

static Pruning
pruning_arguments(Call *call)
{
    Pruning pruning = {call, .began = GetCurrentTimestamp()};

    pruning.before = pruning.began - older_than_argument(call, 0);
    pruning.keep_last =
        i64_argument(DatumGetInt64(required_argument(call, 1, "keep_last")), "keep_last", 1, PG_INT64_MAX);
    return pruning;
}

/* Ends the call, and returns how many rows it removed. */
static int64
prune(Pruning pruning, int64 max_rows)
{
    access_require(pruning.call, ALL_KEYS, ACCESS_ADMIN);
    call_require_writable(pruning.call);

    pruning.room = max_rows;
    pruning_run(&pruning, private_tables, private_table_count);
    if (pruning.room < max_rows)
        call_notify(pruning.call, NO_KEY);
    call_end(pruning.call);
    return max_rows - pruning.room;
}

SQL_FUNCTION(ckpt_prune)
{
    Call call;
    Pruning pruning;

    call_begin(&call, "prune", fcinfo);
    pruning = pruning_arguments(&call);
    PG_RETURN_INT64(prune(pruning, i64_argument(DatumGetInt64(required_argument(&call, 2, "max_rows")),
                                                "max_rows", 1, PG_INT64_MAX)));
}

/* Every round has the same cut-off, so what a busy catalog adds meanwhile does not keep it going. */
SQL_FUNCTION(ckpt_prune_all)
{
    bool can_commit =
        fcinfo->context && IsA(fcinfo->context, CallContext) && !((CallContext *) fcinfo->context)->atomic;
    MemoryContext round;
    Pruning pruning;
    Call call;

    call_begin(&call, "prune_all", fcinfo);
    pruning = pruning_arguments(&call);
    SPI_connect_ext(can_commit ? SPI_OPT_NONATOMIC : 0);
    round = AllocSetContextCreate(CurrentMemoryContext, "ckpt prune round", ALLOCSET_DEFAULT_SIZES);
    for (;;)
    {
        MemoryContextSwitchTo(round);
        call_begin(&call, "prune_all", fcinfo);
        if (prune(pruning, ROWS_PER_COMMIT) < ROWS_PER_COMMIT)
            break;
        MemoryContextReset(round);
        if (can_commit)
        {
            SPI_commit();
            EnsurePortalSnapshotExists();
        }
    }
    SPI_finish();
    PG_RETURN_VOID();
}
