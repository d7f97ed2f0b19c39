/* What every libFuzzer target has. libFuzzer gives each input a block of exactly its size, so ASan sees
 * overreads. */
#ifndef CKPT_FUZZ_TARGET_H
#define CKPT_FUZZ_TARGET_H

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>

#include "codec/span.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The place of a character in a set, or -1. */
static inline int
place_in(const char *set, uint8_t c)
{
    const char *found = c == 0 ? NULL : strchr(set, c);

    return found ? (int) (found - set) : -1;
}

#endif
