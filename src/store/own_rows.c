/* The addresses of the rows that this transaction keeps rewriting. */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "store/own_rows.h"
#include "store/store.h"

/* A version that a savepoint replaced, and that is live again if that is rolled back. The newest is first. */
typedef struct Earlier
{
    struct Earlier *next;
    ItemPointerData tid;
} Earlier;

/* Only hints: a row that is found through one is checked. */
typedef struct OwnRow
{
    uint64 identity;
    SubTransactionId savepoint;
    ItemPointerData tid;
    Earlier *earlier;
    char status;
} OwnRow;

#define SH_PREFIX owned
#define SH_ELEMENT_TYPE OwnRow
#define SH_KEY_TYPE uint64
#define SH_KEY identity
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE pg_attribute_unused() static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The hash table goes with the memory of the transaction that made it. */
static owned_hash *own_rows;
static FullTransactionId owner;

static bool
has_own_rows(void)
{
    return FullTransactionIdIsValid(owner) && FullTransactionIdEquals(owner, GetTopFullTransactionIdIfAny());
}

static int
identity_columns(const Table *table)
{
    return table->own_row_columns > 0 ? table->own_row_columns : table->indexes[PRIMARY_KEY].count;
}

static uint64
identity_of(const Table *table, const Datum *primary_key)
{
    uint64 hash = (uintptr_t) table;

    for (int i = 0; i < identity_columns(table); i++)
    {
        Span bytes = table_key_is_by_value(table, PRIMARY_KEY, i) ? span_of(&primary_key[i], sizeof(Datum))
                                                                  : span_of_datum(primary_key[i]);

        hash = span_hash(bytes, hash);
    }
    return hash;
}

void
own_rows_remember(const Row *row, ItemPointerData replaced)
{
    Range range = range_of_row(row, PRIMARY_KEY);
    OwnRow *entry;
    bool found;

    if (!has_own_rows())
    {
        own_rows = owned_create(TopTransactionContext, 8, NULL);
        owner = GetTopFullTransactionId();
    }
    entry = owned_insert(own_rows, identity_of(row->table, range.values), &found);
    if (!found || entry->savepoint != GetCurrentSubTransactionId())
    {
        Earlier *earlier = MemoryContextAlloc(TopTransactionContext, sizeof *earlier);

        *earlier = (Earlier){found ? entry->earlier : NULL, replaced};
        entry->earlier = earlier;
    }
    entry->savepoint = GetCurrentSubTransactionId();
    entry->tid = row->tid;
}

static bool
find_own_at(Call *call, const Range *range, ItemPointerData tid, Row *row)
{
    return store_find_at(call, range, tid, row) && TransactionIdIsCurrentTransactionId(row->xmin);
}

bool
store_find_own(Call *call, const Range *range, Row *row)
{
    OwnRow *entry;

    if (!has_own_rows() || range->index != PRIMARY_KEY || range->equal != identity_columns(range->table))
        return false;
    entry = owned_lookup(own_rows, identity_of(range->table, range->values));
    while (entry && !find_own_at(call, range, entry->tid, row))
    {
        Earlier *earlier = entry->earlier;

        if (earlier == NULL)
            return false;
        entry->tid = earlier->tid;
        entry->savepoint = InvalidSubTransactionId;
        entry->earlier = earlier->next;
        pfree(earlier);
    }
    return entry != NULL;
}
