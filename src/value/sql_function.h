/* What the SQL-callable functions share: numbers and hashes in, rows out, and the column that a trigger
 * watches. */
#ifndef CKPT_VALUE_SQL_FUNCTION_H
#define CKPT_VALUE_SQL_FUNCTION_H

#include "commands/trigger.h"
#include "fmgr.h"

#include "value/text.h"

/* Declares and starts a function that SQL calls. */
#define SQL_FUNCTION(name)                                                                                   \
    PG_FUNCTION_INFO_V1(name);                                                                               \
    Datum name(PG_FUNCTION_ARGS)

#define ERRCODE_FENCED MAKE_SQLSTATE('K', 'P', '0', '0', '1')
#define ERRCODE_CONFLICT MAKE_SQLSTATE('K', 'P', '0', '0', '2')
#define ERRCODE_ALREADY_COMMITTED MAKE_SQLSTATE('K', 'P', '0', '0', '3')
#define ERRCODE_DIVERGED MAKE_SQLSTATE('K', 'P', '0', '0', '4')
#define ERRCODE_INCOMPATIBLE MAKE_SQLSTATE('K', 'P', '0', '0', '5')
#define ERRCODE_TIMED_OUT MAKE_SQLSTATE('K', 'P', '0', '0', '6')
#define ERRCODE_OTHER_SOURCE MAKE_SQLSTATE('K', 'P', '0', '0', '7')
#define ERRCODE_PAUSED MAKE_SQLSTATE('K', 'P', '0', '0', '8')
#define ERRCODE_LEASE_LOST MAKE_SQLSTATE('K', 'P', '0', '0', '9')
#define ERRCODE_CALL_MISSING MAKE_SQLSTATE('K', 'P', '0', '1', '0')

/* For an ereport: puts the key, unless its data is NULL, in the field constraint_name, where clients read it.
 */
int errkey(Span key);

/* False for a fraction or a number outside 0 to 2^64-1. 5.0 is 5. */
bool numeric_to_u64(RawValue number, uint64 *out);

/* These raise 22023, naming the argument. */
uint64 u64_argument(Datum numeric, const char *name, uint64 least);
int64 i64_argument(int64 value, const char *name, int64 least, int64 most);
const uint8 *sha256_argument(Datum bytes, const char *name);

/* Returns text if it is 1 to limit bytes, in UTF-8 and as stored. Else raises 22023 or 54000. */
Span sized_argument(Span text, const char *name, size_t limit);

#define MAX_NAME_BYTES 256 /* of a holder or an owner */

static inline NullableDatum
some(Datum value)
{
    return (NullableDatum){value, false};
}

#define NONE ((NullableDatum){0, true})

static inline NullableDatum
some_u64(uint64 value)
{
    return some(u64_to_numeric(value));
}

static inline NullableDatum
some_pointer(const void *value)
{
    return value ? some(PointerGetDatum(value)) : NONE;
}

static inline NullableDatum
some_span(Span span)
{
    return span.data ? some(span_to_datum(span)) : NONE;
}

static inline NullableDatum
some_text(const char *text)
{
    return text ? some(span_to_datum(span_of_cstring(text))) : NONE;
}

/* NULL where a timestamptz cannot hold it. */
NullableDatum timestamp_of_millis(int64 unix_millis);

/* A set-returning function calls result_begin, adds its rows, and returns. It has run whole before any is
 * read. */
void result_begin(FunctionCallInfo fcinfo);
void result_add(FunctionCallInfo fcinfo, const NullableDatum *columns, int count);

/* A function that is declared with fewer columns gets the first ones. */
#define RESULT_ADD(...)                                                                                      \
    result_add(fcinfo, (NullableDatum[]){__VA_ARGS__},                                                       \
               sizeof((NullableDatum[]){__VA_ARGS__}) / sizeof(NullableDatum))

/* Checks that this is a row trigger with these arguments, the first a jsonb column, and returns its number.
 */
AttrNumber trigger_jsonb_column(FunctionCallInfo fcinfo, const char *function, int arguments,
                                const char *usage);

/* The row that a trigger returns to change nothing. */
static inline HeapTuple
trigger_row(const TriggerData *trigger)
{
    return TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple : trigger->tg_trigtuple;
}

#endif
