/* Arithmetic on numerics where they lie. */
#include "postgres.h"

#include "common/int.h"

#include "codec/ascii.h"
#include "value/raw_number.h"

#define NUMERIC_FORM_NEGATIVE 0x4000
#define NUMERIC_FORM_SPECIAL 0xC000
#define SHORT_SCALE_SHIFT 7
#define LONG_SCALE 0x3FFF

/* The value is the sum of digit[i] * 10000^(weight - i). Leading and trailing zero digits are left out. */
typedef struct Decimal
{
    const char *digits;
    int count;
    int weight;
    int scale;
    bool negative;
} Decimal;

/* The part of a numeric that follows its varlena header. */
static const char *
numeric_body(RawValue number)
{
    return number.data + (VARATT_IS_1B(number.data) ? VARHDRSZ_SHORT : VARHDRSZ);
}

static inline Decimal
read_decimal(RawValue number)
{
    const char *body = numeric_body(number);
    uint16 header = raw_load16(body);
    Decimal decimal;

    if ((header & NUMERIC_FORM) == RAW_NUMERIC_SHORT)
    {
        decimal.digits = body + 2;
        decimal.weight = (header & SHORT_WEIGHT) - (header & SHORT_WEIGHT_SIGN);
        decimal.scale = (header & SHORT_SCALE) >> SHORT_SCALE_SHIFT;
        decimal.negative = (header & SHORT_NEGATIVE) != 0;
    }
    else
    {
        decimal.digits = body + 4;
        decimal.weight = (int16) raw_load16(body + 2);
        decimal.scale = header & LONG_SCALE;
        decimal.negative = (header & NUMERIC_FORM) == NUMERIC_FORM_NEGATIVE;
    }
    decimal.count = (int) (number.data + number.len - decimal.digits) / 2;
    return decimal;
}

bool
raw_number_is_finite(RawValue number)
{
    return (raw_load16(numeric_body(number)) & NUMERIC_FORM) != NUMERIC_FORM_SPECIAL;
}

RawNumberClass
raw_any_integer(RawValue number, RawInteger *out)
{
    Decimal decimal;

    *out = (RawInteger){0, false, true};
    if (!raw_number_is_finite(number))
        return RAW_FRACTION;

    decimal = read_decimal(number);
    out->has_point = decimal.scale > 0;
    if (decimal.count == 0)
        return RAW_WHOLE;
    out->negative = decimal.negative;
    if (decimal.count > decimal.weight + 1)
        return RAW_FRACTION;

    for (int i = 0; i <= decimal.weight; i++)
    {
        uint16 digit = i < decimal.count ? raw_load16(decimal.digits + sizeof digit * i) : 0;

        if (pg_mul_u64_overflow(out->magnitude, RAW_NUMERIC_BASE, &out->magnitude) ||
            pg_add_u64_overflow(out->magnitude, digit, &out->magnitude))
            return RAW_HUGE;
    }
    return RAW_WHOLE;
}

bool
raw_u64(RawValue value, uint64 *out)
{
    RawInteger integer;

    if (value.type != RAW_NUMBER || raw_integer(value, &integer) != RAW_WHOLE || integer.negative ||
        integer.has_point)
        return false;
    *out = integer.magnitude;
    return true;
}

size_t
raw_number_width(RawValue number)
{
    Decimal decimal = read_decimal(number);
    size_t width = 1;

    if (decimal.count > 0 && decimal.weight >= 0)
    {
        uint16 first = raw_load16(decimal.digits);

        width += (size_t) decimal.weight * 4 + (first >= 10) + (first >= 100) + (first >= 1000);
    }
    return width + decimal.negative + (decimal.scale > 0 ? 1 + (size_t) decimal.scale : 0);
}

size_t
raw_store_integer(char *numeric, uint64 magnitude, bool negative)
{
    uint16 digits[5];
    int places = 0;
    int zeros = 0;
    uint16 *body = (uint16 *) (numeric + VARHDRSZ);

    for (; magnitude > 0; magnitude /= RAW_NUMERIC_BASE)
        digits[places++] = (uint16) (magnitude % RAW_NUMERIC_BASE);
    while (zeros < places && digits[zeros] == 0)
        zeros++;
    *body++ = (uint16) (RAW_NUMERIC_SHORT | (negative ? SHORT_NEGATIVE : 0) | Max(places - 1, 0));
    while (places > zeros)
        *body++ = digits[--places];
    SET_VARSIZE(numeric, (char *) body - numeric);
    return (size_t) ((char *) body - numeric);
}

Datum
u64_to_numeric(uint64 value)
{
    char *numeric = palloc(RAW_INTEGER_BYTES);

    raw_store_integer(numeric, value, false);
    return PointerGetDatum(numeric);
}

static inline uint16
digit_at(Decimal decimal, int i)
{
    return raw_load16(decimal.digits + sizeof(uint16) * i);
}

RawDigits
raw_number_digits(RawValue number, char *room)
{
    Decimal decimal = read_decimal(number);
    char *out = room;

    for (int i = 0; i < decimal.count; i++)
    {
        uint32 digit = digit_at(decimal, i);

        out = ascii_two_digits(ascii_two_digits(out, digit / 100), digit % 100);
    }
    return (RawDigits){span_of(room, (size_t) (out - room)), 4 * (decimal.weight + 1), decimal.negative};
}

static inline int
sign_of(Decimal decimal)
{
    return decimal.count == 0 ? 0 : decimal.negative ? -1 : 1;
}

bool
raw_number_is_whole(RawValue number, bool point_allowed)
{
    Decimal decimal = read_decimal(number);

    return decimal.scale == 0 ||
           (point_allowed && (decimal.count == 0 || decimal.count <= decimal.weight + 1));
}

int
raw_number_compare(RawValue left, RawValue right)
{
    Decimal a = read_decimal(left);
    Decimal b = read_decimal(right);
    int sign = sign_of(a);

    if (sign != sign_of(b) || sign == 0)
        return sign - sign_of(b);
    if (a.weight != b.weight)
        return sign * (a.weight - b.weight);
    for (int i = 0; i < Min(a.count, b.count); i++)
        if (digit_at(a, i) != digit_at(b, i))
            return sign * (digit_at(a, i) - digit_at(b, i));
    return sign * (a.count - b.count);
}

int64
raw_any_number_key(RawValue number)
{
    Decimal decimal = read_decimal(number);
    int weight = decimal.weight + SHORT_WEIGHT_SIGN;
    uint64 key = 0;

    if (weight < 0)
        return sign_of(decimal);
    if (weight > (SHORT_WEIGHT_SIGN | SHORT_WEIGHT))
        return sign_of(decimal) * ((INT64CONST(1) << (KEY_WEIGHT_SHIFT + 7)) + 1);
    for (int i = 0; i < 3; i++)
        key = key << 16 | (i < decimal.count ? digit_at(decimal, i) : 0);
    return sign_of(decimal) * (int64) ((uint64) weight << KEY_WEIGHT_SHIFT | key << 1 | (decimal.count > 3));
}

uint64
raw_number_hash(RawValue number, uint64 seed)
{
    Decimal decimal = read_decimal(number);
    uint64 hash = raw_mix(seed, decimal.count == 0 ? 0 : (uint64) decimal.weight * 2 + decimal.negative);

    for (int i = 0; i < decimal.count; i++)
        hash = raw_mix(hash, digit_at(decimal, i));
    return hash;
}

bool
raw_number_divides(RawValue divisor, RawValue number, bool *divides)
{
    Decimal by = read_decimal(divisor);
    Decimal of = read_decimal(number);
    /* Each is an integer that does not end in a zero digit, times a power of the base. */
    int shift = (of.weight - of.count) - (by.weight - by.count);
    uint64 modulus = 0;
    uint64 rest = 0;

    *divides = of.count == 0;
    if (of.count == 0 || shift < 0)
        return true;
    if (by.count > 3)
        return false;

    for (int i = 0; i < by.count; i++)
        modulus = modulus * RAW_NUMERIC_BASE + digit_at(by, i);
    if (modulus == 0)
        return false;
    /* A zero digit adds four factors of 2 and of 5, and the modulus has fewer than 40 of either. */
    for (int i = 0; i < of.count + Min(shift, 10); i++)
        rest = (rest * RAW_NUMERIC_BASE + (i < of.count ? digit_at(of, i) : 0)) % modulus;
    *divides = rest == 0;
    return true;
}
