/* The gate in front of the health checks. Most are SQL that runs as the tables' owner. The one here needs the
 * library's list of tables. */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "utils/rel.h"

#include "admin/tables.h"
#include "gate/access.h"
#include "state/bookmark/step.h"
#include "store/extension.h"

static NullableDatum
text_field(RawValue check, const char *name)
{
    RawValue value = raw_field(check, name);

    return value.type == RAW_STRING ? some_span(raw_text(value)) : NONE;
}

static void
add_sql_checks(FunctionCallInfo fcinfo, Datum long_transaction, Datum large_table)
{
    static const Oid arguments[] = {INTERVALOID, INT8OID};
    RawValue checks = raw_of_jsonb(
        OidFunctionCall2(extension_function("ckpt", "doctor_checks", arguments, lengthof(arguments)),
                         long_transaction, large_table));
    RawCursor items;

    if (checks.type != RAW_ARRAY)
        elog(ERROR, "doctor_checks returned no array");
    items = raw_children(checks);
    for (uint32 left = raw_count(checks); left > 0; left--)
    {
        RawValue check = raw_next(&items);
        RawValue ok = raw_field(check, "ok");

        RESULT_ADD(text_field(check, "check_name"),
                   ok.type == RAW_BOOLEAN ? some(BoolGetDatum(ok.len != 0)) : NONE,
                   text_field(check, "detail"));
    }
}

static void
add_check(FunctionCallInfo fcinfo, const char *name, const char *faults, const char *advice,
          const char *found)
{
    RESULT_ADD(some_text(name), some(BoolGetDatum(faults == NULL)),
               some_text(faults ? psprintf("Found: %s. %s", faults, advice) : found));
}

static bool
is_declared(const Table *table, const char *column)
{
    for (int i = 0; i < MAX_COLUMNS && table->columns[i].name; i++)
        if (strcmp(table->columns[i].name, column) == 0)
            return true;
    return false;
}

static const char *
unfilled_column(const Table *table, Relation relation)
{
    for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
    {
        Form_pg_attribute column = TupleDescAttr(RelationGetDescr(relation), i);

        if (column->attnotnull && !column->atthasdef && !column->attidentity &&
            !is_declared(table, NameStr(column->attname)))
            return psprintf("has an added column \"%s\" that is NOT NULL and has no default",
                            NameStr(column->attname));
    }
    return NULL;
}

static const char *
structure_fault(Table *table)
{
    Relation relation = table_open(table_oid(table), AccessShareLock);
    const char *fault = table_fault(table, relation);

    if (fault == NULL)
        fault = unfilled_column(table, relation);
    table_close(relation, AccessShareLock);
    return fault;
}

static void
add_structure_check(FunctionCallInfo fcinfo)
{
    const char *faults = NULL;

    for (int i = 0; i < private_table_count; i++)
    {
        const char *fault = structure_fault(private_tables[i]);

        if (fault)
            faults = psprintf("%s%stable %s %s", faults ? faults : "", faults ? "; " : "",
                              private_tables[i]->name, fault);
    }
    add_check(fcinfo, "table_structure", faults,
              "Calls that use it fail. As a superuser, undo the change, or create the index again.",
              "Every table has the columns and indexes that calls need.");
}

SQL_FUNCTION(ckpt_doctor)
{
    Call call;
    Datum long_transaction;
    Datum large_table;

    call_begin(&call, "doctor", fcinfo);
    long_transaction = required_argument(&call, 0, "long_transaction");
    large_table = required_argument(&call, 1, "large_table");
    access_require(&call, ALL_KEYS, ACCESS_ADMIN);

    result_begin(fcinfo);
    /* The check of migration steps would raise on that table, and so hide the row that says what is wrong. */
    if (structure_fault(&migration_table) == NULL)
        add_sql_checks(fcinfo, long_transaction, large_table);
    add_structure_check(fcinfo);
    PG_RETURN_VOID();
}
