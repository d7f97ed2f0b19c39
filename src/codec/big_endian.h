/* Big-endian integers of 1 to 8 bytes, at any alignment. */
#ifndef CKPT_CODEC_BIG_ENDIAN_H
#define CKPT_CODEC_BIG_ENDIAN_H

#include <stdint.h>

static inline uint64_t
big_endian_load(const uint8_t *bytes, int width)
{
    uint64_t value = 0;

#pragma GCC unroll 8
    for (int i = 0; i < width; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* Returns the end of what it wrote. */
static inline uint8_t *
big_endian_store(uint8_t *bytes, uint64_t value, int width)
{
#pragma GCC unroll 8
    for (int i = 0; i < width; i++)
        bytes[i] = (uint8_t) (value >> 8 * (width - 1 - i));
    return bytes + width;
}

#endif
