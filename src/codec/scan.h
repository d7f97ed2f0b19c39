/* Steps through a text, for small parsers. */
#ifndef CKPT_CODEC_SCAN_H
#define CKPT_CODEC_SCAN_H

#include "codec/ascii.h"
#include "codec/span.h"

/* Returns the character at *at of well-formed UTF-8, and steps over it. */
static inline uint32_t
next_character(Span text, size_t *at)
{
    uint32_t code = (uint8_t) text.data[(*at)++];
    int more = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);

    if (more > 0)
        code &= 0x3FU >> more;
    while (more-- > 0)
        code = code << 6 | (text.data[(*at)++] & 0x3F);
    return code;
}

/* The scan_ functions take the text that is left, and shorten it from the front. */

/* The next byte, or -1. */
static inline int
scan_peek(const Span *rest)
{
    return rest->len > 0 ? (uint8_t) rest->data[0] : -1;
}

static inline Span
scan_skip(Span *rest, size_t count)
{
    Span skipped = span_of(rest->data, count);

    *rest = span_of(rest->data + count, rest->len - count);
    return skipped;
}

static inline bool
scan_take(Span *rest, char c)
{
    if (scan_peek(rest) != c)
        return false;
    scan_skip(rest, 1);
    return true;
}

/* Takes a word in either case, as ABNF does. The word is given in lowercase. */
static inline bool
scan_take_word(Span *rest, const char *word)
{
    size_t len = strlen(word);

    if (rest->len < len)
        return false;
    for (size_t i = 0; i < len; i++)
        if ((is_letter(rest->data[i]) ? rest->data[i] | 0x20 : rest->data[i]) != word[i])
            return false;
    scan_skip(rest, len);
    return true;
}

static inline Span
scan_while(Span *rest, bool (*belongs)(int))
{
    size_t count = 0;

    while (count < rest->len && belongs((uint8_t) rest->data[count]))
        count++;
    return scan_skip(rest, count);
}

/* Takes all that comes before the first c, or all. */
static inline Span
scan_until(Span *rest, char c)
{
    const char *found = memchr(rest->data, c, rest->len);

    return scan_skip(rest, found ? (size_t) (found - rest->data) : rest->len);
}

/* Takes a number of exactly so many digits, if it is at most greatest. */
static inline bool
scan_take_number(Span *rest, size_t digits, int greatest, int *value)
{
    if (rest->len < digits)
        return false;
    *value = 0;
    for (size_t i = 0; i < digits; i++)
    {
        if (!is_digit(rest->data[i]))
            return false;
        *value = *value * 10 + (rest->data[i] - '0');
    }
    scan_skip(rest, digits);
    return *value <= greatest;
}

#endif
