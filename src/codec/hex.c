/* Reading and writing hex digits and UUIDs. */
#include "codec/hex.h"
#include "codec/ascii.h"

#define UUID_GROUPS 5

static const size_t uuid_group_bytes[UUID_GROUPS] = {4, 2, 2, 2, 6};

static inline char
digit_of(uint8_t value)
{
    return (char) (value + (value < 10 ? '0' : 'a' - 10));
}

bool
hex_read(Span text, uint8_t *out, size_t size)
{
    if (text.len != 2 * size)
        return false;
    for (size_t i = 0; i < size; i++)
    {
        char high = text.data[2 * i];
        char low = text.data[2 * i + 1];

        if (!is_hex_digit(high) || !is_hex_digit(low))
            return false;
        out[i] = (uint8_t) (hex_digit_value(high) << 4 | hex_digit_value(low));
    }
    return true;
}

void
hex_write(const uint8_t *bytes, size_t size, char *out)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < size; i++)
    {
        out[2 * i] = digits[bytes[i] >> 4];
        out[2 * i + 1] = digits[bytes[i] & 15];
    }
}

static bool
read_hyphenated(const char *text, uint8_t *out)
{
    for (int group = 0; group < UUID_GROUPS; group++)
    {
        size_t size = uuid_group_bytes[group];

        if ((group > 0 && *text++ != '-') || !hex_read(span_of(text, 2 * size), out, size))
            return false;
        text += 2 * size;
        out += size;
    }
    return true;
}

bool
uuid_read(Span text, uint8_t out[UUID_BYTES])
{
    Span urn = span_of_cstring("urn:uuid:");

    if (text.len == UUID_CHARS)
        return read_hyphenated(text.data, out);
    if (text.len == UUID_CHARS + 2)
        return text.data[0] == '{' && text.data[text.len - 1] == '}' && read_hyphenated(text.data + 1, out);
    if (text.len == urn.len + UUID_CHARS)
        return span_starts_with(text, urn) && read_hyphenated(text.data + urn.len, out);
    return hex_read(text, out, UUID_BYTES);
}

void
uuid_write(const uint8_t bytes[UUID_BYTES], char out[UUID_CHARS])
{
    char digits[2 * UUID_BYTES];
    const char *next = digits;

    /* The compiler does all 16 bytes at once, which it would not do with a table. */
    for (size_t i = 0; i < UUID_BYTES; i++)
    {
        digits[2 * i] = digit_of(bytes[i] >> 4);
        digits[2 * i + 1] = digit_of(bytes[i] & 15);
    }
#pragma GCC unroll 5
    for (int group = 0; group < UUID_GROUPS; group++)
    {
        size_t size = 2 * uuid_group_bytes[group];

        if (group > 0)
            *out++ = '-';
        memcpy(out, next, size);
        next += size;
        out += size;
    }
}
