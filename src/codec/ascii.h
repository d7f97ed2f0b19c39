/* ASCII's classes of character, which unlike those of ctype.h are the same in any locale. */
#ifndef CKPT_CODEC_ASCII_H
#define CKPT_CODEC_ASCII_H

#include <stdbool.h>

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

/* Writes a number below 100, and returns the end. */
static inline char *
ascii_two_digits(char *out, unsigned number)
{
    out[0] = (char) ('0' + number / 10);
    out[1] = (char) ('0' + number % 10);
    return out + 2;
}

#endif
