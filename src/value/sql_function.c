/* Checking common arguments, returning rows, and finding the column of a trigger. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "codec/sha256.h"
#include "value/sql_function.h"

#define MAX_RESULT_COLUMNS 16

int
errkey(Span key)
{
    return key.data ? err_generic_string(PG_DIAG_CONSTRAINT_NAME, pnstrdup(key.data, key.len)) : 0;
}

bool
numeric_to_u64(RawValue number, uint64 *out)
{
    RawInteger integer;
    bool fits = raw_integer(number, &integer) == RAW_WHOLE && !integer.negative;

    *out = integer.magnitude;
    return fits;
}

uint64
u64_argument(Datum numeric, const char *name, uint64 least)
{
    RawValue number = raw_of_numeric(numeric);
    uint64 value;

    if (!numeric_to_u64(number, &value) || value < least)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must be an integer from " UINT64_FORMAT " to 2^64-1, found %s", name, least,
                       describe_value(number)));
    return value;
}

int64
i64_argument(int64 value, const char *name, int64 least, int64 most)
{
    if (value < least || value > most)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must be from " INT64_FORMAT " to " INT64_FORMAT ", found " INT64_FORMAT, name,
                       least, most, value));
    return value;
}

const uint8 *
sha256_argument(Datum bytes, const char *name)
{
    Span hash = span_of_datum(bytes);

    if (hash.len != SHA256_BYTES)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must be %d bytes, found %zu", name, SHA256_BYTES, hash.len),
                hash.len == SHA256_CHARS ? errhint("Convert hex digits with decode(..., 'hex').") : 0);
    return (const uint8 *) hash.data;
}

Span
sized_argument(Span text, const char *name, size_t limit)
{
    size_t size = text.len > limit ? text.len : text_to_utf8(text).len;

    if (size == 0 || size > limit)
        ereport(ERROR, errcode(size == 0 ? ERRCODE_INVALID_PARAMETER_VALUE : ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("%s must be 1 to %zu bytes, found %zu", name, limit, size));
    return text;
}

NullableDatum
timestamp_of_millis(int64 unix_millis)
{
    const int64 epoch_millis = (int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY * 1000;
    int64 time;

    if (pg_sub_s64_overflow(unix_millis, epoch_millis, &time) || pg_mul_s64_overflow(time, 1000, &time) ||
        !IS_VALID_TIMESTAMP(time))
        return NONE;
    return some(TimestampTzGetDatum(time));
}

void
result_begin(FunctionCallInfo fcinfo)
{
    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
}

void
result_add(FunctionCallInfo fcinfo, const NullableDatum *columns, int count)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    Datum values[MAX_RESULT_COLUMNS];
    bool nulls[MAX_RESULT_COLUMNS];

    CHECK_FOR_INTERRUPTS();
    if (result->setDesc->natts > Min(count, MAX_RESULT_COLUMNS))
        elog(ERROR, "a function of ckpt is declared with %d columns, and has %d", result->setDesc->natts,
             count);
    for (int i = 0; i < result->setDesc->natts; i++)
    {
        values[i] = columns[i].value;
        nulls[i] = columns[i].isnull;
    }
    tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

AttrNumber
trigger_jsonb_column(FunctionCallInfo fcinfo, const char *function, int arguments, const char *usage)
{
    const TriggerData *trigger = (TriggerData *) fcinfo->context;
    const char *name;
    int number;
    Form_pg_attribute column;

    if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(trigger->tg_event))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("ckpt.%s must be called by a trigger FOR EACH ROW", function));
    if (trigger->tg_trigger->tgnargs != arguments)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("trigger \"%s\" gives ckpt.%s %d arguments, expected %d", trigger->tg_trigger->tgname,
                       function, trigger->tg_trigger->tgnargs, arguments),
                errhint("Create it with EXECUTE FUNCTION ckpt.%s(%s).", function, usage));

    name = trigger->tg_trigger->tgargs[0];
    number = attnameAttNum(trigger->tg_relation, name, false);
    if (number == InvalidAttrNumber)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("trigger \"%s\" names the column \"%s\", which \"%s\" does not have",
                       trigger->tg_trigger->tgname, name, RelationGetRelationName(trigger->tg_relation)),
                errhint("Create the trigger again with the column's current name."));

    column = TupleDescAttr(RelationGetDescr(trigger->tg_relation), number - 1);
    if (column->atttypid != JSONBOID && getBaseType(column->atttypid) != JSONBOID)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("ckpt.%s needs a jsonb column, but \"%s\" is %s", function, name,
                       format_type_be(column->atttypid)));
    /* The trigger would see NULL there, and let everything pass. */
    if (column->attgenerated &&
        !(column->attgenerated == ATTRIBUTE_GENERATED_STORED && TRIGGER_FIRED_AFTER(trigger->tg_event)))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("trigger \"%s\" cannot see the generated column \"%s\"", trigger->tg_trigger->tgname,
                       name),
                errhint("Use an AFTER trigger on a stored column."));
    return (AttrNumber) number;
}
