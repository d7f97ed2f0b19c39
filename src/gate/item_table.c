/* The table of items, and how expired ones are pruned. */
#include "postgres.h"

#include "gate/item_table.h"
#include "store/retention.h"

#define BY_EXPIRY 1

/* An item's own ttl decides, whatever prune is asked to keep. */
static void
prune_items(Pruning *pruning)
{
    Datum from = pruning->resume ? pruning->resume[0] : TimestampTzGetDatum(DT_NOBEGIN);
    RowScan scan;
    Row row;

    scan_begin(pruning->call, &scan, &(Range){&item_table, 0, {from}, .at_least = 1, .index = BY_EXPIRY});
    while (pruning->room > 0 && scan_next(&scan, &row) && row_i64(&row, ITEM_EXPIRES_AT) <= pruning->began)
        pruning_remove(pruning, &row);
    scan_end(&scan);
}

Table item_table = {
    "item_data",
    {
        [ITEM_KEY] = {"key", TEXTOID},
        [ITEM_HANDLE] = {"handle", TEXTOID},
        [ITEM_LONG_NAME] = {"long_item", TEXTOID},
        [ITEM_DIGEST] = {"digest", BYTEAOID},
        [ITEM_CLAIMED_AT] = {"claimed_at", TIMESTAMPTZOID},
        [ITEM_EXPIRES_AT] = {"expires_at", TIMESTAMPTZOID},
    },
    {{2, {ITEM_KEY, ITEM_HANDLE}}, [BY_EXPIRY] = {1, {ITEM_EXPIRES_AT}}},
    .prune = prune_items,
    .prune_index = BY_EXPIRY,
    .dropped_with_key = true,
};
