/* One INSERT for each run of rows that name the same columns. The rows have the columns' own types already,
 * so no domain is checked twice. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "state/ingest/statement.h"

/* If a statement fails, its rows are tried one by one. */
#define STATEMENT_ROWS 128
#define MAX_PLANS 256

typedef struct KeptPlan
{
    bool *given;
    SPIPlanPtr plan;
} KeptPlan;

struct Statements
{
    const Target *target;
    MemoryContext memory;
    MemoryContextCallback on_end;
    KeptPlan kept[MAX_PLANS]; /* by the hash of given */
};

static void
free_plans(void *argument)
{
    Statements *statements = argument;

    for (int i = 0; i < MAX_PLANS; i++)
        if (statements->kept[i].plan != NULL)
            SPI_freeplan(statements->kept[i].plan);
}

Statements *
statements_begin(const Target *target)
{
    Statements *statements = palloc0(sizeof *statements);

    statements->target = target;
    statements->memory = CurrentMemoryContext;
    statements->on_end = (MemoryContextCallback){free_plans, statements};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, &statements->on_end);
    return statements;
}

static void
add_to_list(StringInfo list, const char *item)
{
    appendStringInfo(list, "%s%s", list->len > 0 ? ", " : "", item);
}

static char *
statement_text(const Target *target, const bool *given)
{
    StringInfo names = makeStringInfo();
    StringInfo values = makeStringInfo();
    StringInfo key = makeStringInfo();
    StringInfo changes = makeStringInfo();
    const char *on_conflict = target->on_conflict == CONFLICT_IGNORE ? "ON CONFLICT DO NOTHING" : "";

    for (int i = 0; i < target->column_count; i++)
    {
        const Column *column = &target->columns[i];
        const char *name = quote_identifier(column->name.data);

        if (column->is_in_key)
            add_to_list(key, name);
        if (!given[column->place])
            continue;
        add_to_list(names, name);
        add_to_list(values, psprintf("(records.r).%s", name));
        if (!column->is_in_key)
            add_to_list(changes, psprintf("%s = EXCLUDED.%s", name, name));
    }
    if (target->on_conflict == CONFLICT_UPDATE)
        on_conflict = psprintf("ON CONFLICT (%s) DO %s%s", key->data,
                               changes->len > 0 ? "UPDATE SET " : "NOTHING", changes->data);
    return psprintf(
        "INSERT INTO %s AS target %s SELECT %s FROM (SELECT pg_catalog.unnest($1) AS r) AS records %s",
        quote_qualified_identifier(get_namespace_name(RelationGetNamespace(target->relation)),
                                   RelationGetRelationName(target->relation)),
        names->len > 0 ? psprintf("(%s)", names->data) : "", values->data, on_conflict);
}

static SPIPlanPtr
plan_for(Statements *statements, const bool *given)
{
    const Target *target = statements->target;
    int count = target->row_type->natts;
    KeptPlan *kept = &statements->kept[hash_bytes((const unsigned char *) given, count) % MAX_PLANS];
    Oid array_type;
    SPIPlanPtr plan;

    if (kept->plan != NULL && memcmp(kept->given, given, (size_t) count) == 0)
        return kept->plan;
    if (kept->given == NULL)
        kept->given = MemoryContextAlloc(statements->memory, (size_t) count);
    array_type = get_array_type(target->row_type->tdtypeid);
    plan = SPI_prepare_cursor(statement_text(target, given), 1, &array_type, CURSOR_OPT_GENERIC_PLAN);
    if (plan == NULL || SPI_keepplan(plan) != 0)
        elog(ERROR, "could not prepare an INSERT: %s", SPI_result_code_string(SPI_result));
    if (kept->plan != NULL)
        SPI_freeplan(kept->plan);
    memcpy(kept->given, given, (size_t) count);
    return kept->plan = plan;
}

static void
insert_rows(Statements *statements, const BatchRow *rows, int count)
{
    Datum items[STATEMENT_ROWS];
    Datum array;
    int result;

    for (int i = 0; i < count; i++)
        items[i] = HeapTupleGetDatum(rows[i].tuple);
    array = PointerGetDatum(
        construct_array(items, count, statements->target->row_type->tdtypeid, -1, false, TYPALIGN_DOUBLE));
    result = SPI_execute_plan(plan_for(statements, rows[0].given), &array, NULL, false, 0);
    if (result < 0)
        elog(ERROR, "could not run an INSERT: %s", SPI_result_code_string(result));
    pfree(DatumGetPointer(array));
}

void
statements_write(Statements *statements, RowBatch *batch, uint32 alone_until)
{
    size_t columns = (size_t) statements->target->row_type->natts;

    SPI_connect();
    for (int first = 0; first < batch->count; first += batch->suspect_count)
    {
        const BatchRow *rows = &batch->rows[first];
        int most = rows[0].record < alone_until ? 1 : Min(batch->count - first, STATEMENT_ROWS);
        int count = 1;

        while (count < most && memcmp(rows[count].given, rows[0].given, columns) == 0)
            count++;
        batch->first_suspect = first;
        batch->suspect_count = count;
        insert_rows(statements, rows, count);
    }
    SPI_finish();
}
