/* The gate in front of the health checks, which are SQL that runs as the tables' owner. */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "gate/access.h"
#include "store/extension.h"

static NullableDatum
text_field(RawValue check, const char *name)
{
    RawValue value = raw_field(check, name);

    return value.type == RAW_STRING ? some_span(raw_text(value)) : NONE;
}

SQL_FUNCTION(ckpt_doctor)
{
    static const Oid arguments[] = {INTERVALOID, INT8OID};
    Call call;
    Datum long_transaction;
    Datum large_table;
    RawValue checks;
    RawCursor items;

    call_begin(&call, "doctor", fcinfo);
    long_transaction = required_argument(&call, 0, "long_transaction");
    large_table = required_argument(&call, 1, "large_table");
    access_require(&call, ALL_KEYS, ACCESS_ADMIN);

    checks = raw_of_jsonb(
        OidFunctionCall2(extension_function("ckpt", "doctor_checks", arguments, lengthof(arguments)),
                         long_transaction, large_table));
    if (checks.type != RAW_ARRAY)
        elog(ERROR, "doctor_checks returned no array");

    result_begin(fcinfo);
    items = raw_children(checks);
    for (uint32 left = raw_count(checks); left > 0; left--)
    {
        RawValue check = raw_next(&items);
        RawValue ok = raw_field(check, "ok");

        RESULT_ADD(text_field(check, "check_name"), some(BoolGetDatum(ok.type == RAW_BOOLEAN && ok.len != 0)),
                   text_field(check, "detail"));
    }
    PG_RETURN_VOID();
}
