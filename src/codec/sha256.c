/* SHA-256 through OpenSSL. */
#include "codec/sha256.h"

#include <openssl/err.h>
#include <openssl/evp.h>

/* Small enough to stay in the first-level cache, beside the text that is being decoded into it. */
#define PENDING_BYTES (3 * SHA256_MAX_ROOM)

/* Above this, copying costs more than another call into OpenSSL. */
#define LONGEST_COPY 1024

static EVP_MD_CTX *context;
static EVP_MD_CTX *marked_context;
static const EVP_MD *algorithm;
static bool healthy;

/* OpenSSL is fastest on many blocks at once, so short pieces are gathered here. */
static uint8_t pending[PENDING_BYTES];
static size_t pending_len;

/* While the mark is among the pending bytes, no context need be copied for it. */
static bool mark_is_pending;
static size_t mark;

static void
update(const void *data, size_t len)
{
    healthy = healthy && EVP_DigestUpdate(context, data, len) == 1;
}

static void
hash_up_to_mark(void)
{
    update(pending, mark);
    pending_len -= mark;
    memmove(pending, pending + mark, pending_len);
    mark = 0;
}

static void
hash_pending(void)
{
    if (mark_is_pending)
    {
        hash_up_to_mark();
        healthy = healthy && EVP_MD_CTX_copy_ex(marked_context, context) == 1;
        mark_is_pending = false;
    }
    update(pending, pending_len);
    pending_len = 0;
}

void
sha256_begin(void)
{
    if (context == NULL)
        context = EVP_MD_CTX_new();
    if (marked_context == NULL)
        marked_context = EVP_MD_CTX_new();
    if (algorithm == NULL)
    {
#if OPENSSL_VERSION_NUMBER >= 0x30000000L
        /* With EVP_sha256(), OpenSSL 3 looks the algorithm up again for every hash. */
        algorithm = EVP_MD_fetch(NULL, "SHA256", NULL);
#else
        algorithm = EVP_sha256();
#endif
    }
    pending_len = 0;
    mark_is_pending = false;
    healthy = context != NULL && marked_context != NULL && algorithm != NULL &&
              EVP_DigestInit_ex(context, algorithm, NULL) == 1;
}

uint8_t *
sha256_room(size_t len)
{
    if (len > PENDING_BYTES - pending_len && mark_is_pending)
        hash_up_to_mark();
    if (len > PENDING_BYTES - pending_len)
        hash_pending();
    return pending + pending_len;
}

void
sha256_add_written(size_t len)
{
    pending_len += len;
}

void
sha256_add(const void *data, size_t len)
{
    if (len <= LONGEST_COPY)
    {
        memcpy(sha256_room(len), data, len);
        sha256_add_written(len);
        return;
    }
    hash_pending();
    update(data, len);
}

void
sha256_mark(void)
{
    mark_is_pending = true;
    mark = pending_len;
}

void
sha256_rewind(void)
{
    pending_len = mark_is_pending ? mark : 0;
    if (!mark_is_pending)
        healthy = healthy && EVP_MD_CTX_copy_ex(context, marked_context) == 1;
}

bool
sha256_end(uint8_t digest[SHA256_BYTES])
{
    update(pending, pending_len);
    healthy = healthy && EVP_DigestFinal_ex(context, digest, NULL) == 1;

    /* The queue is shared with the server's TLS code, which would take a leftover for its own error. */
    if (!healthy)
        ERR_clear_error();
    return healthy;
}
