/* The call prune. What it removes from a table is declared with that table. */
#include "postgres.h"

#include "admin/tables.h"
#include "gate/access.h"
#include "store/retention.h"

static Pruning
pruning_arguments(Call *call)
{
    Pruning pruning = {call};

    pruning.before = GetCurrentTimestamp() - older_than_argument(call, 0);
    pruning.keep_last =
        i64_argument(DatumGetInt64(required_argument(call, 1, "keep_last")), "keep_last", 1, PG_INT64_MAX);
    pruning.room =
        i64_argument(DatumGetInt64(required_argument(call, 2, "max_rows")), "max_rows", 1, PG_INT64_MAX);
    return pruning;
}

SQL_FUNCTION(ckpt_prune)
{
    Call call;
    Pruning pruning;
    int64 max_rows;

    call_begin(&call, "prune", fcinfo);
    pruning = pruning_arguments(&call);
    access_require(&call, ALL_KEYS, ACCESS_ADMIN);
    call_require_writable(&call);

    max_rows = pruning.room;
    pruning_run(&pruning, private_tables, private_table_count);
    if (pruning.room < max_rows)
        call_notify(&call, NO_KEY);
    return call_return(&call, some(Int64GetDatum(max_rows - pruning.room)));
}
