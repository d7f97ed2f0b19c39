/* ASCII's classes of character, which unlike those of ctype.h are the same in any locale. */
#ifndef CKPT_CODEC_ASCII_H
#define CKPT_CODEC_ASCII_H

#include <stdbool.h>
#include <string.h>

static inline bool
is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static inline bool
is_letter(int c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool
is_letter_or_digit(int c)
{
    return is_letter(c) || is_digit(c);
}

static inline bool
is_hex_digit(int c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

/* For a character that is_hex_digit. */
static inline int
hex_digit_value(int c)
{
    return is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10;
}

static inline bool
is_one_of(int c, const char *set)
{
    return c > 0 && c < 0x80 && strchr(set, c) != NULL;
}

/* Writes a number below 100, and returns the end. */
static inline char *
ascii_two_digits(char *out, unsigned number)
{
    static const char pairs[] =
        "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
        "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
        "8081828384858687888990919293949596979899";

    memcpy(out, pairs + 2 * (size_t) number, 2);
    return out + 2;
}

#endif
