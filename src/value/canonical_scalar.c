/* The canonical JSON of scalar SQL types. */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/cash.h"
#include "utils/uuid.h"

#include "codec/hex.h"
#include "codec/jcs.h"
#include "value/canonical.h"
#include "value/canonical_scalar.h"
#include "value/canonical_time.h"
#include "value/raw_number.h"
#include "value/text.h"

#define HEX_PIECE_BYTES ((size_t) 1024)

static void
write_boolean(CanonicalWriter *writer, Datum value)
{
    canonical_boolean(writer, DatumGetBool(value));
}

static void
write_integer(CanonicalWriter *writer, int64 value)
{
    char *out = canonical_room(writer, MAXINT8LEN + 1);

    canonical_advance(writer, out + pg_lltoa(value, out));
}

static void
write_int2(CanonicalWriter *writer, Datum value)
{
    write_integer(writer, DatumGetInt16(value));
}

static void
write_int4(CanonicalWriter *writer, Datum value)
{
    write_integer(writer, DatumGetInt32(value));
}

static void
write_int8(CanonicalWriter *writer, Datum value)
{
    write_integer(writer, DatumGetInt64(value));
}

/* NaN and the infinities become strings. */
static void
write_float(CanonicalWriter *writer, char *printed, bool is_finite)
{
    if (is_finite)
    {
        char *out = canonical_room(writer, DOUBLE_SHORTEST_DECIMAL_LEN + JCS_NUMBER_GROWTH);

        canonical_advance(writer, jcs_printed_float(out, printed));
    }
    else
        canonical_utf8_string(writer, span_of_cstring(printed));
}

static void
write_float4(CanonicalWriter *writer, Datum value)
{
    char printed[FLOAT_SHORTEST_DECIMAL_LEN];

    float_to_shortest_decimal_buf(DatumGetFloat4(value), printed);
    write_float(writer, printed, isfinite(DatumGetFloat4(value)));
}

static void
write_float8(CanonicalWriter *writer, Datum value)
{
    char printed[DOUBLE_SHORTEST_DECIMAL_LEN];

    double_to_shortest_decimal_buf(DatumGetFloat8(value), printed);
    write_float(writer, printed, isfinite(DatumGetFloat8(value)));
}

static void
write_numeric(CanonicalWriter *writer, Datum value)
{
    RawValue number = raw_of_numeric(value);

    if (raw_number_is_finite(number))
        canonical_number(writer, number);
    else
        canonical_utf8_string(writer,
                              span_of_cstring(DatumGetCString(DirectFunctionCall1(numeric_out, value))));
}

/* As under lc_monetary C: -$1,234.56 */
static void
write_money(CanonicalWriter *writer, Datum value)
{
    Cash cents = DatumGetCash(value);
    uint64 rest = cents < 0 ? -(uint64) cents : (uint64) cents;
    char text[32];
    char *start = text + sizeof text;

    for (int place = -2; rest > 0 || place <= 0; place++, rest /= 10)
    {
        if (place % 3 == 0)
            *--start = place == 0 ? '.' : ',';
        *--start = (char) ('0' + rest % 10);
    }
    *--start = '$';
    if (cents < 0)
        *--start = '-';
    canonical_utf8_string(writer, span_of(start, (size_t) (text + sizeof text - start)));
}

static void
write_text(CanonicalWriter *writer, Datum value)
{
    canonical_string(writer, span_of_datum(value));
}

static void
write_bytea(CanonicalWriter *writer, Datum value)
{
    Span bytes = span_of_datum(value);

    canonical_bytes(writer, span_of_cstring("\"\\\\x"));
    for (size_t at = 0; at < bytes.len; at += HEX_PIECE_BYTES)
    {
        size_t len = Min(bytes.len - at, HEX_PIECE_BYTES);
        char *out = canonical_room(writer, 2 * len);

        CHECK_FOR_INTERRUPTS();
        hex_write((const uint8 *) bytes.data + at, len, out);
        canonical_advance(writer, out + 2 * len);
    }
    canonical_char(writer, '"');
}

static void
write_uuid(CanonicalWriter *writer, Datum value)
{
    char *out = canonical_room(writer, UUID_CHARS + 2);

    out[0] = out[UUID_CHARS + 1] = '"';
    uuid_write(DatumGetUUIDP(value)->data, out + 1);
    canonical_advance(writer, out + UUID_CHARS + 2);
}

static void
write_jsonb(CanonicalWriter *writer, Datum value)
{
    canonical_value(writer, raw_of_jsonb(value));
}

static void
write_json(CanonicalWriter *writer, Datum value)
{
    write_jsonb(writer, DirectFunctionCall1(jsonb_in, CStringGetDatum(TextDatumGetCString(value))));
}

ScalarWriter
scalar_writer_of(Oid type)
{
    static const struct
    {
        Oid type;
        ScalarWriter write;
    } writers[] = {
        {BOOLOID, write_boolean},
        {INT2OID, write_int2},
        {INT4OID, write_int4},
        {INT8OID, write_int8},
        {FLOAT4OID, write_float4},
        {FLOAT8OID, write_float8},
        {NUMERICOID, write_numeric},
        {MONEYOID, write_money},
        {TEXTOID, write_text},
        {VARCHAROID, write_text},
        {BPCHAROID, write_text},
        {BYTEAOID, write_bytea},
        {UUIDOID, write_uuid},
        {DATEOID, canonical_date},
        {TIMESTAMPOID, canonical_timestamp},
        {TIMESTAMPTZOID, canonical_timestamptz},
        {JSONBOID, write_jsonb},
        {JSONOID, write_json},
    };

    for (size_t i = 0; i < lengthof(writers); i++)
        if (writers[i].type == type)
            return writers[i].write;
    return NULL;
}
