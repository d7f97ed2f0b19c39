/* The vector and the portable decoder, at any chunk size, agree with a naive one and undo OpenSSL's encoder.
 */
#include "target.h"

#include <openssl/evp.h>

#include "codec/base64.h"

#define MALFORMED SIZE_MAX

static size_t
decode_naively(Span text, uint8_t *out)
{
    size_t symbols = 0;
    size_t padding = 0;
    uint32_t bits = 0;

    for (size_t i = 0; i < text.len; i++)
    {
        int value =
            place_in("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", text.data[i]);

        if (place_in(" \t\r\n", text.data[i]) >= 0)
            continue;
        if (text.data[i] == '=')
            padding++;
        else if (value < 0 || padding > 0)
            return MALFORMED;
        bits = bits << 6 | (value < 0 ? 0 : (uint32_t) value);
        if (++symbols % 4 == 0)
            for (int shift = 16; shift >= 0; shift -= 8)
                *out++ = (uint8_t) (bits >> shift);
    }
    return symbols % 4 != 0 || padding > 2 ? MALFORMED : symbols / 4 * 3 - padding;
}

static void
check_decoder(Span text, size_t capacity, const uint8_t *expected, size_t expected_len)
{
    uint8_t *chunk = malloc(capacity);
    Base64Reader reader = base64_reader(text);
    size_t total = 0;

    for (size_t len; (len = base64_read(&reader, chunk, capacity)) > 0; total += len)
    {
        assert(len <= capacity);
        if (expected_len != MALFORMED)
            assert(total + len <= expected_len && memcmp(chunk, expected + total, len) == 0);
    }
    assert(reader.malformed == (expected_len == MALFORMED));
    assert(reader.malformed || total == expected_len);
    free(chunk);
}

static void
check_guess(Span encoded, size_t size, size_t width, Span line_break)
{
    char *wrapped = malloc(encoded.len * (1 + line_break.len));
    size_t len = 0;

    for (size_t i = 0; i < encoded.len; i++)
    {
        wrapped[len++] = encoded.data[i];
        for (size_t j = 0; (i + 1) % width == 0 && j < line_break.len; j++)
            wrapped[len++] = line_break.data[j];
    }
    assert(base64_guess_size(span_of(wrapped, len)) == size);
    free(wrapped);
}

/* The first byte chooses the chunk size and the width of a line. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;

    size_t capacity = 3 + (size_t) data[0];
    Span text = span_of(data + 1, size - 1);
    uint8_t *decoded = malloc(size);
    size_t decoded_len = decode_naively(text, decoded);
    uint8_t *encoded = malloc((size + 2) / 3 * 4 + 1);
    size_t encoded_len = (size_t) EVP_EncodeBlock(encoded, data, (int) size);

    for (int vector = 0; vector <= 1; vector++)
    {
        base64_use_avx2 = vector;
        check_decoder(text, capacity, decoded, decoded_len);
        check_decoder(span_of(encoded, encoded_len), capacity, data, size);
    }
    assert(base64_guess_size(text) <= text.len);
    check_guess(span_of(encoded, encoded_len), size, 4 + data[0] % 30U * 4,
                span_of(&"\r\n"[2 - size % 3], size % 3));
    free(encoded);
    free(decoded);
    return 0;
}
