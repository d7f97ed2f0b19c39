#include "postgres.h"

#include "common/int.h"
#include "fmgr.h"

#include "value/raw.h"

#define NUMERIC_FORM 0xC000
#define NUMERIC_FORM_NEGATIVE 0x4000
#define NUMERIC_FORM_SPECIAL 0xC000
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE 0x1F80
#define SHORT_SCALE_SHIFT 7
#define SHORT_WEIGHT_SIGN 0x0040
#define SHORT_WEIGHT 0x003F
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

static Decimal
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

RawNumberClass
raw_any_integer(RawValue number, RawInteger *out)
{
    Decimal decimal;

    *out = (RawInteger){0, false, true};
    if ((raw_load16(numeric_body(number)) & NUMERIC_FORM) == NUMERIC_FORM_SPECIAL)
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

RawValue
raw_of_numeric(Datum numeric)
{
    struct varlena *flat = PG_DETOAST_DATUM_PACKED(numeric);

    return (RawValue){(const char *) flat, VARSIZE_ANY(flat), RAW_NUMBER};
}

RawValue
raw_of_jsonb(Datum jsonb)
{
    struct varlena *flat = PG_DETOAST_DATUM_PACKED(jsonb);
    uint32 header = raw_load32(VARDATA_ANY(flat));
    RawValue root = {VARDATA_ANY(flat), VARSIZE_ANY_EXHDR(flat),
                     header & JB_FOBJECT ? RAW_OBJECT : RAW_ARRAY};

    /* A scalar is stored as an array of one. */
    if (header & JB_FSCALAR)
    {
        RawCursor only = raw_children(root);

        return raw_next(&only);
    }
    return root;
}

/* The cursor at a child. Every 32nd entry holds an offset, so the search backwards is short. */
static RawCursor
seek_child(RawValue container, uint32 index)
{
    RawCursor cursor = raw_children(container);
    const char *first = cursor.entry;

    cursor.entry += index * sizeof(JEntry);
    for (const char *at = cursor.entry; at > first;)
    {
        JEntry entry = raw_load32(at -= sizeof entry);

        cursor.offset += JBE_OFFLENFLD(entry);
        if (JBE_HAS_OFF(entry))
            break;
    }
    return cursor;
}

RawCursor
raw_values(RawValue object)
{
    return seek_child(object, raw_count(object));
}

RawValue
raw_member(RawValue object, Span key)
{
    uint32 low = 0;
    uint32 high = object.type == RAW_OBJECT ? raw_count(object) : 0;

    while (low < high)
    {
        uint32 middle = low + (high - low) / 2;
        RawCursor cursor = seek_child(object, middle);
        int order = raw_key_order(raw_text(raw_next(&cursor)), key);

        if (order == 0)
        {
            cursor = seek_child(object, raw_count(object) + middle);
            return raw_next(&cursor);
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (RawValue){NULL, 0, RAW_ABSENT};
}

void
raw_key_set_add(RawKeySet *set, Span key)
{
    if (set->count == RAW_MAX_KEYS || key.len > sizeof set->text - set->text_len)
        elog(ERROR, "an object type has too many fields");

    /* The first entry holds its end as an offset, the others their lengths. */
    set->entries[set->count] = JENTRY_ISSTRING | (uint32) key.len | (set->count == 0 ? JENTRY_HAS_OFF : 0);
    memcpy(set->text + set->text_len, key.data, key.len);
    set->text_len += (uint32) key.len;
    set->count++;
}

static void *
aligned_data(RawValue value)
{
    if ((uintptr_t) value.data % ALIGNOF_INT == 0)
        return unconstify(char *, value.data);
    return memcpy(palloc(value.len), value.data, value.len);
}

JsonbValue
raw_to_jsonb_value(RawValue value)
{
    switch (value.type)
    {
        case RAW_BOOLEAN:
            return (JsonbValue){jbvBool, .val.boolean = value.len != 0};
        case RAW_NUMBER:
            return (JsonbValue){jbvNumeric,
                                .val.numeric = DatumGetNumeric(PointerGetDatum(aligned_data(value)))};
        case RAW_STRING:
            return (JsonbValue){jbvString, .val.string = {(int) value.len, unconstify(char *, value.data)}};
        case RAW_ARRAY:
        case RAW_OBJECT:
            return (JsonbValue){jbvBinary, .val.binary = {(int) value.len, aligned_data(value)}};
        default:
            return (JsonbValue){.type = jbvNull};
    }
}
