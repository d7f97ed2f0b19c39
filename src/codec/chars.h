/* Tests on every character of a text, each true of an empty one. Inline, as most texts take one step. */
#ifndef CKPT_CODEC_CHARS_H
#define CKPT_CODEC_CHARS_H

#include "codec/span.h"

/* The compiler turns these into SSE2 or NEON, which every 64-bit x86 or ARM has, and into plain code
 * elsewhere. */
typedef uint8_t Lanes __attribute__((vector_size(16)));
typedef uint32_t Words __attribute__((vector_size(16)));
typedef uint64_t Halves __attribute__((vector_size(16)));

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE Lanes
lanes_load(const char *data)
{
    Lanes lanes;

    memcpy(&lanes, data, sizeof lanes);
    return lanes;
}

/* Fills all lanes from 1 to 15 bytes by repeating some, so as never to read past the text. */
ALWAYS_INLINE Lanes
lanes_load_short(const char *data, size_t len)
{
    uint32_t first;
    uint32_t last;

    if (len >= 8)
    {
        uint64_t low;
        uint64_t high;

        memcpy(&low, data, 8);
        memcpy(&high, data + len - 8, 8);
        return (Lanes) (Halves){low, high};
    }
    if (len >= 4)
    {
        memcpy(&first, data, 4);
        memcpy(&last, data + len - 4, 4);
    }
    else
    {
        first = (uint8_t) data[0] * 0x01010101U;
        last = (uint8_t) data[len / 2] * 0x0101U + (uint8_t) data[len - 1] * 0x01010000U;
    }
    return (Lanes) (Words){first, last, first, last};
}

ALWAYS_INLINE Lanes
lanes_between(Lanes c, uint8_t low, uint8_t high)
{
    return (Lanes) ((Lanes) (c - low) <= (uint8_t) (high - low));
}

ALWAYS_INLINE bool
lanes_all_match(Span text, Lanes (*matches)(Lanes))
{
    Lanes good;

    if (text.len == 0)
        return true;
    if (text.len < sizeof good)
        good = matches(lanes_load_short(text.data, text.len));
    else
    {
        size_t last = text.len - sizeof good;

        good = matches(lanes_load(text.data + last));
        for (size_t at = 0; at < last; at += sizeof good)
            good &= matches(lanes_load(text.data + at));
    }
    return (((Halves) good)[0] & ((Halves) good)[1]) == UINT64_MAX;
}

ALWAYS_INLINE Lanes
lanes_identifier(Lanes c)
{
    /* In ASCII "-./" come right before the digits, ":" right after them, and "@" right before "A". */
    return lanes_between(c, '-', ':') | lanes_between(c, '@', 'Z') | lanes_between(c, 'a', 'z') |
           (Lanes) (c == '_');
}

ALWAYS_INLINE Lanes
lanes_lower_hex(Lanes c)
{
    return lanes_between(c, '0', '9') | lanes_between(c, 'a', 'f');
}

ALWAYS_INLINE Lanes
lanes_no_line_break(Lanes c)
{
    return (Lanes) ((c != '\r') & (c != '\n'));
}

ALWAYS_INLINE Lanes
lanes_ascii(Lanes c)
{
    return lanes_between(c, 0, 0x7F);
}

ALWAYS_INLINE Lanes
lanes_printable_ascii(Lanes c)
{
    return lanes_between(c, ' ', '~');
}

/* A-Z a-z 0-9 . _ - : / @ */
ALWAYS_INLINE bool
chars_are_identifier(Span text)
{
    return lanes_all_match(text, lanes_identifier);
}

ALWAYS_INLINE bool
chars_are_lower_hex(Span text)
{
    return lanes_all_match(text, lanes_lower_hex);
}

ALWAYS_INLINE bool
chars_are_one_line(Span text)
{
    return lanes_all_match(text, lanes_no_line_break);
}

ALWAYS_INLINE bool
chars_are_ascii(Span text)
{
    return lanes_all_match(text, lanes_ascii);
}

ALWAYS_INLINE bool
chars_are_printable_ascii(Span text)
{
    return lanes_all_match(text, lanes_printable_ascii);
}

#undef ALWAYS_INLINE

#endif
