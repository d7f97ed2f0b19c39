/* Hex digits and UUIDs: read in either case, written in lowercase. */
#ifndef CKPT_CODEC_HEX_H
#define CKPT_CODEC_HEX_H

#include "codec/span.h"

#define UUID_BYTES 16
#define UUID_CHARS 36

/* False unless the text is exactly 2 * size digits. */
bool hex_read(Span text, uint8_t *out, size_t size);

/* Writes 2 * size characters and no terminator. */
void hex_write(const uint8_t *bytes, size_t size, char *out);

/* Takes a UUID hyphenated, as 32 digits, hyphenated in braces, or hyphenated after "urn:uuid:". */
bool uuid_read(Span text, uint8_t out[UUID_BYTES]);

/* Writes the hyphenated form and no terminator. */
void uuid_write(const uint8_t bytes[UUID_BYTES], char out[UUID_CHARS]);

#endif
