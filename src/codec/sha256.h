/*
 * SHA-256 by OpenSSL, one hash at a time. The process keeps a single context, so that a hash costs no set-up
 * and an error in the middle of one leaks nothing.
 */
#ifndef CKPT_CODEC_SHA256_H
#define CKPT_CODEC_SHA256_H

#include "codec/span.h"

#define SHA256_BYTES 32
#define SHA256_CHARS 64

void sha256_begin(void);
void sha256_add(const void *data, size_t len);

/* Adding without a copy: ask for up to SHA256_MAX_ROOM bytes, write there, and say how many of them count. */
#define SHA256_MAX_ROOM ((size_t) 4096)
uint8_t *sha256_room(size_t len);
void sha256_add_written(size_t len);

/* sha256_rewind takes back all that was added since the last sha256_mark. */
void sha256_mark(void);
void sha256_rewind(void);

/* False if OpenSSL failed at any point since sha256_begin. */
bool sha256_end(uint8_t digest[SHA256_BYTES]);

#endif
