/* Reading and writing hex digits and UUIDs. */
#include "codec/hex.h"

#define UUID_GROUPS 5

static const size_t uuid_group_bytes[UUID_GROUPS] = {4, 2, 2, 2, 6};

static inline int
digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    if ((c | 0x20) >= 'a' && (c | 0x20) <= 'f')
        return (c | 0x20) - 'a' + 10;
    return -1;
}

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
        int high = digit_value(text.data[2 * i]);
        int low = digit_value(text.data[2 * i + 1]);

        if (high < 0 || low < 0)
            return false;
        out[i] = (uint8_t) (high << 4 | low);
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
