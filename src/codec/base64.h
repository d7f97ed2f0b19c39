/*
 * Padded base64 in the standard alphabet, decoded a chunk at a time. Space, tab, CR and LF are skipped,
 * padding stands only at the end, and spare bits are ignored.
 */
#ifndef CKPT_CODEC_BASE64_H
#define CKPT_CODEC_BASE64_H

#include "codec/span.h"

typedef struct Base64Reader
{
    const uint8_t *next;
    const uint8_t *end;
    bool malformed;
} Base64Reader;

/* Off forces the portable path. Both give the same bytes. */
extern bool base64_use_avx2;

static inline Base64Reader
base64_reader(Span text)
{
    return (Base64Reader){(const uint8_t *) text.data, (const uint8_t *) text.data + text.len, false};
}

/*
 * Decodes what fits in capacity, which is at least 3, and returns its length: 0 once the text is used up or
 * found malformed. May scribble on the rest of out.
 */
size_t base64_read(Base64Reader *reader, uint8_t *out, size_t capacity);

/* The decoded size, from the text's two ends. Right if it is one line, or is wrapped evenly as encoders do.
 */
size_t base64_guess_size(Span text);

#endif
