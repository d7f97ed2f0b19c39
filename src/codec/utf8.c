/* Validating UTF-8, and looking for control characters in it. */
#include "codec/utf8.h"

/* Returns the character at *at and steps over it, or returns 0 where it is malformed. */
static uint32_t
utf8_next(Span text, size_t *at)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *) text.data + *at;
    uint32_t code = bytes[0];
    size_t width = code < 0x80   ? 1
                   : code < 0xC0 ? 0
                   : code < 0xE0 ? 2
                   : code < 0xF0 ? 3
                   : code < 0xF8 ? 4
                                 : 0;

    if (width == 0 || width > text.len - *at)
        return 0;
    if (width > 1)
        code &= 0x7FU >> width;
    for (size_t i = 1; i < width; i++)
    {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    if (code == 0 || code < smallest[width] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return 0;
    *at += width;
    return code;
}

size_t
utf8_valid_length(Span text)
{
    size_t at = 0;

    while (at < text.len && utf8_next(text, &at) != 0)
        ;
    return at;
}

bool
utf8_has_control(Span text)
{
    for (size_t at = 0; at < text.len;)
    {
        uint32_t code = utf8_next(text, &at);

        if (code < 0x20 || (code >= 0x7F && code <= 0x9F))
            return true;
    }
    return false;
}

bool
utf8_is_white_space(Span text)
{
    for (size_t at = 0; at < text.len;)
    {
        uint32_t c = utf8_next(text, &at);

        if (!((c >= 0x09 && c <= 0x0D) || c == 0x20 || c == 0x85 || c == 0xA0 || c == 0x1680 ||
              (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F || c == 0x205F ||
              c == 0x3000))
            return false;
    }
    return true;
}
