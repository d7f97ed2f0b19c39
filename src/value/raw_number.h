/* Reading and comparing numerics where they lie. */
#ifndef CKPT_VALUE_RAW_NUMBER_H
#define CKPT_VALUE_RAW_NUMBER_H

#include "value/raw.h"

#define NUMERIC_FORM 0xC000
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE 0x1F80
#define SHORT_WEIGHT_SIGN 0x0040
#define SHORT_WEIGHT 0x003F

/* False for NaN and the infinities, which a numeric column may hold and jsonb may not. */
bool raw_number_is_finite(RawValue number);

/* The number is 0.DIGITS * 10^point. The digits may start and end with zeros. */
typedef struct RawDigits
{
    Span digits;
    int point;
    bool negative;
} RawDigits;

/* Writes the digits into room, which has RAW_DIGITS_PER_BYTE bytes for each byte of the number. */
#define RAW_DIGITS_PER_BYTE 2
RawDigits raw_number_digits(RawValue number, char *room);

/* With point_allowed, 1.0 is whole too. */
bool raw_number_is_whole(RawValue number, bool point_allowed);

/* Below, at or above zero. Numbers that compare equal, as 1 and 1.0 do, have the same hash. */
int raw_number_compare(RawValue left, RawValue right);
uint64 raw_number_hash(RawValue number, uint64 seed);

/* Whether the number is a whole multiple. Returns false, and no answer, if the divisor has too many digits.
 */
bool raw_number_divides(RawValue divisor, RawValue number, bool *divides);

/*
 * An integer that sorts as the number does. It has the weight, the first three digits in base 10,000, and a
 * last bit that is set if there are more. So an even key stands for exactly one number, and an odd one for a
 * range.
 */
int64 raw_any_number_key(RawValue number);

#define KEY_WEIGHT_SHIFT 49

static inline bool
raw_key_is_exact(int64 key)
{
    return (key & 1) == 0;
}

/* What raw_quick_number_key demands of a number. */
typedef enum RawNumberForm
{
    RAW_USUAL_FORM = NUMERIC_FORM,
    RAW_FORM_WITHOUT_POINT = NUMERIC_FORM | SHORT_SCALE
} RawNumberForm;

/* The same key without a branch, for a number inside a jsonb value. False if it is not of the form. */
static pg_attribute_always_inline bool
raw_quick_number_key(RawValue number, RawNumberForm form, int64 *key)
{
#ifdef WORDS_BIGENDIAN
    return false;
#else
    uint32 bytes = number.len - VARHDRSZ - 2;
    uint32 kept = Min(bytes, 6);
    uint32 header;
    uint64 digits;
    int64 sign;

    if (unlikely(VARATT_IS_1B(number.data)))
        return false;
    header = raw_load16(number.data + VARHDRSZ);
    if (unlikely((header & form) != RAW_NUMERIC_SHORT))
        return false;

    /* Read the eight bytes that end in the kept digits, put the first digit on top, and drop what is before
     * it. */
    digits = __builtin_bswap64(raw_load64(number.data + VARHDRSZ + 2 + kept - 8));
    digits = (digits & 0x00FF00FF00FF) << 8 | (digits >> 8 & 0x00FF00FF00FF);
    digits = digits << (64 - 8 * kept) % 64 >> 15;
    digits |= (uint64) ((header & (SHORT_WEIGHT_SIGN | SHORT_WEIGHT)) ^ SHORT_WEIGHT_SIGN)
                  << KEY_WEIGHT_SHIFT |
              (bytes > 6);
    sign = -(int64) ((header & SHORT_NEGATIVE) != 0);
    *key = (((int64) digits ^ sign) - sign) & -(int64) (bytes != 0);
    return true;
#endif
}

static pg_attribute_always_inline int64
raw_number_key(RawValue number)
{
    int64 key;

    return likely(raw_quick_number_key(number, RAW_USUAL_FORM, &key)) ? key : raw_any_number_key(number);
}

/*
 * A cruder key, of the weight and the first digit alone, which one load gives. It sorts as the magnitude
 * does. False for zero, and for a number that is not of the form.
 */
static pg_attribute_always_inline bool
raw_rough_magnitude(RawValue number, RawNumberForm form, uint32 *magnitude, bool *negative)
{
#ifdef WORDS_BIGENDIAN
    return false;
#else
    uint32 start;

    if (unlikely(number.len < VARHDRSZ + sizeof start || VARATT_IS_1B(number.data)))
        return false;
    start = raw_load32(number.data + VARHDRSZ);
    *magnitude = ((start << 16 | start >> 16) & ((SHORT_WEIGHT_SIGN | SHORT_WEIGHT) << 16 | 0xFFFF)) ^
                 SHORT_WEIGHT_SIGN << 16;
    *negative = (start & SHORT_NEGATIVE) != 0;
    return (start & form) == RAW_NUMERIC_SHORT;
#endif
}

/* The lowest key of a positive number with a rough magnitude is that magnitude, shifted so far. */
#define KEY_ROUGH_SHIFT (KEY_WEIGHT_SHIFT - 16)

/* True for most integers of 0 or more, at a glance. */
static pg_attribute_always_inline bool
raw_is_plain_count(RawValue number)
{
    return !VARATT_IS_1B(number.data) && (raw_load16(number.data + VARHDRSZ) &
                                          (RAW_FORM_WITHOUT_POINT | SHORT_NEGATIVE)) == RAW_NUMERIC_SHORT;
}

#endif
