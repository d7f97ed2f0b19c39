/* SHA-256 inside the server: failures raise, and long inputs can be cancelled. */
#ifndef CKPT_VALUE_DIGEST_H
#define CKPT_VALUE_DIGEST_H

#include "miscadmin.h"

#include "codec/sha256.h"

static inline void
digest_add(Span bytes)
{
    const size_t step = (size_t) 1 << 20;

    for (size_t at = 0; at < bytes.len; at += step)
    {
        CHECK_FOR_INTERRUPTS();
        sha256_add(bytes.data + at, Min(step, bytes.len - at));
    }
}

static inline void
digest_end(uint8 digest[SHA256_BYTES])
{
    if (!sha256_end(digest))
        ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
                errmsg("OpenSSL could not compute SHA-256"));
}

static inline void
digest_of(Span bytes, uint8 digest[SHA256_BYTES])
{
    sha256_begin();
    digest_add(bytes);
    digest_end(digest);
}

#endif
