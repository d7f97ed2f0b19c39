/* Writing strings and numbers in RFC 8785's canonical form. */
#include "codec/jcs.h"

#include <stdio.h>
#include <stdlib.h>

#include "codec/chars.h"
#include "codec/hex.h"

/* ECMAScript writes no exponent from 10^-6 up to, but not including, 10^21. */
#define LEAST_PLAIN_POINT (-5)
#define GREATEST_PLAIN_POINT 21

static inline char *
put(char *out, const char *data, size_t len)
{
    memcpy(out, data, len);
    return out + len;
}

static inline char *
put_zeros(char *out, size_t count)
{
    memset(out, '0', count);
    return out + count;
}

static inline Lanes
lanes_unescaped(Lanes c)
{
    return (Lanes) ((c >= ' ') & (c != '"') & (c != '\\'));
}

char *
jcs_escape(char *out, Span utf8)
{
    static const char short_escapes[UINT8_MAX + 1] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\',
    };

    if (lanes_all_match(utf8, lanes_unescaped))
        return put(out, utf8.data, utf8.len);

    for (size_t at = 0; at < utf8.len; at++)
    {
        uint8_t byte = (uint8_t) utf8.data[at];

        if (short_escapes[byte])
        {
            *out++ = '\\';
            *out++ = short_escapes[byte];
        }
        else if (byte < ' ')
        {
            out = put(out, "\\u00", 4);
            hex_write(&byte, 1, out);
            out += 2;
        }
        else
            *out++ = (char) byte;
    }
    return out;
}

/* UTF-16 sorts as UTF-8 does, but that U+E000 to U+FFFF, which start with these bytes, come last. */
static inline int
utf16_rank(uint8_t byte)
{
    return byte == 0xEE || byte == 0xEF ? byte + UINT8_MAX : byte;
}

int
jcs_key_order(Span a, Span b)
{
    size_t shared = a.len < b.len ? a.len : b.len;

    for (size_t at = 0; at < shared; at++)
        if (a.data[at] != b.data[at])
            return utf16_rank((uint8_t) a.data[at]) - utf16_rank((uint8_t) b.data[at]);
    return (a.len > b.len) - (a.len < b.len);
}

/* The point stands after the first `whole` digits, and is left out at the end. */
static char *
put_with_point(char *out, Span digits, size_t whole)
{
    out = put(out, digits.data, whole);
    if (whole == digits.len)
        return out;
    *out++ = '.';
    return put(out, digits.data + whole, digits.len - whole);
}

static char *
put_exponent(char *out, int exponent)
{
    char text[16];

    return put(out, text, (size_t) snprintf(text, sizeof text, "e%+d", exponent));
}

char *
jcs_number(char *out, bool negative, Span digits, int point)
{
    for (; digits.len > 0 && digits.data[0] == '0'; point--)
        digits = span_of(digits.data + 1, digits.len - 1);
    while (digits.len > 0 && digits.data[digits.len - 1] == '0')
        digits.len--;
    if (digits.len == 0)
        return put_zeros(out, 1);

    if (negative)
        *out++ = '-';
    if (point < LEAST_PLAIN_POINT || point > GREATEST_PLAIN_POINT)
        return put_exponent(put_with_point(out, digits, 1), point - 1);
    if (point <= 0)
        return put(put_zeros(put(out, "0.", 2), (size_t) -point), digits.data, digits.len);
    if ((size_t) point > digits.len)
        return put_zeros(put(out, digits.data, digits.len), (size_t) point - digits.len);
    return put_with_point(out, digits, (size_t) point);
}

char *
jcs_printed_float(char *out, char *printed)
{
    bool negative = printed[0] == '-';
    char *digits = printed + negative;
    const char *exponent = strchr(digits, 'e');
    size_t len = exponent ? (size_t) (exponent - digits) : strlen(digits);
    const char *point = memchr(digits, '.', len);
    size_t whole = point ? (size_t) (point - digits) : len;

    if (point)
    {
        digits = memmove(digits + 1, digits, whole);
        len--;
    }
    return jcs_number(out, negative, span_of(digits, len),
                      (int) whole + (exponent ? (int) strtol(exponent + 1, NULL, 10) : 0));
}
