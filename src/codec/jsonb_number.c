/* A JSON number as a stored numeric: digits in base 10,000, the weight of the first, and a decimal scale. */
#include "codec/ascii.h"
#include "codec/jsonb_nodes.h"

#define BASE 10000
#define MAX_WEIGHT 32767
#define MAX_SCALE 16383
#define HEADER_BYTES 8 /* with the varlena's, in the long form */

/* With up to three zeros that fill the fraction's last digit, these fit 64 bits. */
#define QUICK_DECIMALS 16

typedef struct Written
{
    bool is_negative;
    const char *first; /* digit */
    const char *point; /* or where it would be */
    const char *end;   /* of the digits */
    int64_t exponent;
} Written;

/* Returns where the digits go. */
PARSER_INLINE uint16_t *
begin_numeric(JsonbParser *parser, size_t digits, bool is_negative, int weight, int scale)
{
    char *numbers =
        parser_reserve(parser, &parser->numbers, parser->number_bytes + HEADER_BYTES + 2 * digits);
    uint16_t *out = (uint16_t *) (numbers + parser->number_bytes + sizeof(uint32_t));

    if (scale <= 63 && weight >= -64 && weight <= 63)
        *out++ = (uint16_t) (0x8000 | is_negative << 13 | scale << 7 | (weight & 0x7F));
    else
    {
        *out++ = (uint16_t) (is_negative << 14 | scale);
        *out++ = (uint16_t) weight;
    }
    return out;
}

PARSER_INLINE ParsedNode
end_numeric(JsonbParser *parser, const uint16_t *end)
{
    size_t at = parser->number_bytes;
    size_t size = (size_t) ((const char *) end - parser->numbers.data) - at;

    store_varlena_size(parser->numbers.data + at, size);
    parser->number_bytes += size;
    return (ParsedNode){(uint32_t) at, NODE_NUMBER | (uint32_t) size};
}

/* The number is decimals / 10^scale. */
PARSER_INLINE ParsedNode
store_quick(JsonbParser *parser, uint64_t decimals, int scale, bool is_negative)
{
    static const uint64_t filling[] = {1, 1000, 100, 10};
    uint16_t digits[5];
    int count = 0;
    int last = 0;
    uint16_t *out;

    if (decimals == 0)
        return end_numeric(parser, begin_numeric(parser, 0, false, 0, scale));
    for (decimals *= filling[scale % 4]; decimals > 0; decimals /= BASE)
        digits[count++] = (uint16_t) (decimals % BASE);
    while (last < count && digits[last] == 0)
        last++;
    out = begin_numeric(parser, 5, is_negative, count - 1 - (scale + 3) / 4, scale);
    while (count > last)
        *out++ = digits[--count];
    return end_numeric(parser, out);
}

/* False if numeric cannot hold it. */
static bool
store_any(JsonbParser *parser, Written number, ParsedNode *node)
{
    const char *first = number.first;
    const char *end = number.end;
    int64_t scale = (end > number.point ? end - number.point - 1 : 0) - number.exponent;
    int64_t power; /* of ten, of the first decimal that is not 0 */
    unsigned digit = 0;
    unsigned filled;
    uint16_t *out;

    if (scale > MAX_SCALE)
        return false;
    scale = scale > 0 ? scale : 0;
    while (first < end && (*first == '0' || *first == '.'))
        first++;
    if (first == end)
    {
        *node = end_numeric(parser, begin_numeric(parser, 0, false, 0, (int) scale));
        return true;
    }
    while (end[-1] == '0' || end[-1] == '.')
        end--;
    power = number.point - first - (first < number.point) + number.exponent;
    if (power >> 2 > MAX_WEIGHT)
        return false;

    out = begin_numeric(parser, (size_t) (end - first) / 4 + 2, number.is_negative, (int) (power >> 2),
                        (int) scale);
    for (filled = 3 - (unsigned) (power & 3); first < end || filled > 0; first += first < end)
    {
        if (first == number.point && first < end)
            continue;
        digit = digit * 10 + (first < end ? (unsigned) (*first - '0') : 0);
        if (++filled == 4)
        {
            *out++ = (uint16_t) digit;
            digit = filled = 0;
        }
    }
    *node = end_numeric(parser, out);
    return true;
}

/* The sum wraps for a long run, and is not used then. */
PARSER_INLINE char *
read_digits(char *at, uint64_t *sum)
{
    for (; is_digit(*at); at++)
        *sum = *sum * 10 + (uint64_t) (*at - '0');
    return at;
}

static char *
read_exponent(JsonbParser *parser, char *at, int64_t *exponent)
{
    bool is_negative = *at == '-';

    at += *at == '-' || *at == '+';
    if (!is_digit(*at))
        return parser_fail(parser, PARSE_NO_DIGIT, at);
    for (; is_digit(*at); at++)
        if ((*exponent = *exponent * 10 + (*at - '0')) > parser->max_exponent)
            return parser_fail(parser, PARSE_NUMBER_RANGE, at);
    *exponent = is_negative ? -*exponent : *exponent;
    return at;
}

char *
parser_read_number(JsonbParser *parser, char *start, ParsedNode *node)
{
    bool is_negative = *start == '-';
    char *first = start + is_negative;
    uint64_t decimals = 0;
    char *point = *first == '0' ? first + 1 : read_digits(first, &decimals);
    char *end = *point == '.' ? read_digits(point + 1, &decimals) : point;
    char *after = end;
    int64_t exponent = 0;

    if (RARELY(point == first))
        return parser_fail(parser, is_negative ? PARSE_NO_DIGIT : PARSE_NO_VALUE, first);
    if (RARELY(end == point + 1))
        return parser_fail(parser, PARSE_NO_DIGIT, end);
    if (RARELY(parser->number_bytes > INT32_MAX))
        return parser_fail(parser, PARSE_TOO_LARGE, start);
    if (RARELY((*end | 0x20) == 'e') && (after = read_exponent(parser, end + 1, &exponent)) == NULL)
        return NULL;

    if (exponent == 0 && end - first <= QUICK_DECIMALS)
        *node = store_quick(parser, decimals, end > point ? (int) (end - point - 1) : 0, is_negative);
    else if (!store_any(parser, (Written){is_negative, first, point, end, exponent}, node))
        return parser_fail(parser, PARSE_NUMBER_RANGE, start);
    return after;
}
