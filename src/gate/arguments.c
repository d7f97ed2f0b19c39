/* Reading the arguments of catalog calls, and checking their limits. */
#include "postgres.h"

#include "access/detoast.h"
#include "mb/pg_wchar.h"
#include "utils/fmgrprotos.h"

#include "codec/chars.h"
#include "codec/utf8.h"
#include "gate/arguments.h"
#include "value/json.h"

#define MAX_DIGEST_BYTES 64
#define MAX_VALUE_BYTES ((uint64) 16 << 20)

/* No jsonb is more than this many times its text: 1, with its comma and space, takes 16 bytes at the most. */
#define MAX_JSONB_EXPANSION 6

/* Room for 85 numbers, and none has more than 150,000 characters. */
#define SURELY_SMALL_BYTES 1024

/* A restore must parse the value again, within PostgreSQL's default max_stack_depth. */
#define MAX_VALUE_DEPTH 10240

void
raise_null_argument(const Call *call, const char *name)
{
    ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
            errmsg("%s must not be NULL in ckpt.%s", name, call->name));
}

Datum
required_argument(const Call *call, int number, const char *name)
{
    Datum value = call->fcinfo->args[number].value;

    if (call->fcinfo->args[number].isnull)
        raise_null_argument(call, name);
    return value;
}

Span
checked_name(Span text, const char *name)
{
    sized_argument(text, name, MAX_KEY_BYTES);
    if (!chars_are_printable_ascii(text) && utf8_has_control(text_to_utf8(text)))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must have no control characters, found %s", name, text_quoted(text)));
    return text;
}

Span
checked_key(Span key)
{
    return checked_name(key, "key");
}

Span
key_argument(Call *call, int number)
{
    call->key = checked_key(span_of_datum(required_argument(call, number, "key")));
    return call->key;
}

Span
name_argument(const Call *call, int number, const char *name)
{
    return checked_name(span_of_datum(required_argument(call, number, name)), name);
}

Span
prefix_argument(const Call *call, int number)
{
    Span prefix = span_of_datum(required_argument(call, number, "prefix"));

    return prefix.len > 0 ? checked_name(prefix, "prefix") : prefix;
}

uint64
checked_token(RawValue number)
{
    uint64 token;

    if (number.type != RAW_NUMBER || !numeric_to_u64(number, &token) || token == NO_TOKEN)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("fencing_token must be an integer from 1 to 2^64-1"),
            errhint("Pass the result of ckpt.lease_acquire, or your coordinator's term, digit for digit."));
    return token;
}

uint64
token_argument(const Call *call, int number)
{
    return checked_token(raw_of_numeric(required_argument(call, number, "fencing_token")));
}

uint64
optional_token_argument(const Call *call, int number)
{
    return call->fcinfo->args[number].isnull ? NO_TOKEN : token_argument(call, number);
}

/* A month counts as 30 days. */
static double
interval_microseconds(Datum interval)
{
    const Interval *span = DatumGetIntervalP(interval);

    return (double) span->time + ((double) span->month * DAYS_PER_MONTH + span->day) * (double) USECS_PER_DAY;
}

int64
ttl_argument(const Call *call, int number)
{
    double ttl = interval_microseconds(required_argument(call, number, "ttl"));

    /* Half of what is left leaves the sum valid, however long the call then waits. */
    if (ttl <= 0 || ttl > (double) END_TIMESTAMP / 2)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("ttl must be above 0 and finite, found %s",
                       DatumGetCString(DirectFunctionCall1(interval_out, call->fcinfo->args[number].value))));
    return (int64) ttl;
}

int64
older_than_argument(const Call *call, int number)
{
    double age = interval_microseconds(required_argument(call, number, "older_than"));

    if (age < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("older_than must not be negative"));
    return (int64) Min(age, (double) END_TIMESTAMP);
}

Span
optional_digest_argument(const Call *call, int number)
{
    NullableDatum given = call->fcinfo->args[number];
    Span digest = given.isnull ? span_of(NULL, 0) : span_of_datum(given.value);

    if (digest.len > MAX_DIGEST_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("digest must be at most %d bytes, found %zu", MAX_DIGEST_BYTES, digest.len),
                errhint("Pass a hash of the content, such as sha256(content)."));
    return digest;
}

void
optional_timeout_argument(Call *call, int number)
{
    double timeout;

    if (call->fcinfo->args[number].isnull)
        return;
    timeout = interval_microseconds(call->fcinfo->args[number].value);
    if (timeout <= 0)
        ereport(ERROR, errcode(ERRCODE_TIMED_OUT), errkey(call->key),
                errmsg("the timeout of ckpt.%s ran out before it began", call->name),
                errhint("Nothing changed. Retry with a timeout above 0."));
    /* lock_timeout, which does the waiting, counts milliseconds in an int. */
    call->deadline = GetCurrentTimestamp() + (int64) Min(timeout, 1000.0 * (PG_INT32_MAX - 1));
}

static void
raise_too_large(const char *what, Span key)
{
    ereport(
        ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
        errmsg("the %s for key %s is larger than the limit of 16 MiB of JSON text", what, text_quoted(key)),
        errhint("Keep large data in a table of its own, and store a reference to it."));
}

Datum
fetch_storable(Datum jsonb, const char *what, Span key)
{
    if (toast_raw_datum_size(jsonb) > MAX_VALUE_BYTES * MAX_JSONB_EXPANSION)
        raise_too_large(what, key);
    return PointerGetDatum(PG_DETOAST_DATUM(jsonb));
}

Datum
storable_argument(Datum jsonb, const char *what, Span key)
{
    JsonExtent extent;

    jsonb = fetch_storable(jsonb, what, key);
    if (VARSIZE(DatumGetPointer(jsonb)) <= SURELY_SMALL_BYTES && GetDatabaseEncoding() == PG_UTF8)
        return jsonb;
    extent = json_extent(raw_of_jsonb(jsonb), MAX_VALUE_BYTES);
    if (extent.text_bytes > MAX_VALUE_BYTES)
        raise_too_large(what, key);
    if (extent.depth > MAX_VALUE_DEPTH)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the %s for key %s is nested %d levels deep, and the limit is %d", what,
                       text_quoted(key), extent.depth, MAX_VALUE_DEPTH));
    return jsonb;
}
