/* Any mix of adding, writing in place, marking and rewinding gives OpenSSL's hash of the bytes that remain.
 */
#include "target.h"

#include <openssl/sha.h>

#include "codec/sha256.h"

#define MAX_STEPS 24

/* Each pair of bytes is a step: what to do, and with how many bytes. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t stream[MAX_STEPS * SHA256_MAX_ROOM];
    size_t len = 0;
    size_t mark = SIZE_MAX;
    uint8_t found[SHA256_BYTES];
    uint8_t expected[SHA256_BYTES];

    sha256_begin();
    for (size_t step = 0; step < size / 2 && step < MAX_STEPS; step++)
    {
        int action = data[2 * step] % 4;
        size_t count = (size_t) (data[2 * step] / 4 + 1) * (data[2 * step + 1] + 1U) / 4;

        memset(stream + len, (int) step, count);
        if (action == 0)
            sha256_add(stream + len, count);
        else if (action == 1)
        {
            memset(sha256_room(SHA256_MAX_ROOM), (int) step, SHA256_MAX_ROOM);
            sha256_add_written(count);
        }
        else if (action == 2)
        {
            sha256_mark();
            mark = len;
        }
        else if (mark != SIZE_MAX)
        {
            sha256_rewind();
            len = mark;
        }
        len += action < 2 ? count : 0;
    }
    assert(sha256_end(found));
    assert(memcmp(found, SHA256(stream, len, expected), sizeof found) == 0);
    return 0;
}
