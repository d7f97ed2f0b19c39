/* The vector tests on characters agree with plain loops, and the UTF-8 reader with the C library's. */
#include "target.h"

#include <iconv.h>
#include <wchar.h>

#include "codec/chars.h"
#include "codec/utf8.h"

#define LOWER_HEX "0123456789abcdef"
#define IDENTIFIER LOWER_HEX "ghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-:/@"
#define WHITE_SPACE                                                                                          \
    L"\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"           \
    L"\u2028\u2029\u202f\u205f\u3000"

static void
check_classes(Span text)
{
    size_t identifier = 0, hex = 0, breaks = 0, ascii = 0, printable = 0;

    for (size_t i = 0; i < text.len; i++)
    {
        uint8_t c = (uint8_t) text.data[i];

        identifier += place_in(IDENTIFIER, c) >= 0;
        hex += place_in(LOWER_HEX, c) >= 0;
        breaks += c == '\r' || c == '\n';
        ascii += c < 0x80;
        printable += c >= ' ' && c <= '~';
    }
    assert(chars_are_identifier(text) == (identifier == text.len));
    assert(chars_are_lower_hex(text) == (hex == text.len));
    assert(chars_are_one_line(text) == (breaks == 0));
    assert(chars_are_ascii(text) == (ascii == text.len));
    assert(chars_are_printable_ascii(text) == (printable == text.len));
}

static void
check_utf8(Span text)
{
    static iconv_t converter;
    size_t left = strnlen(text.data, text.len);
    size_t room = left * sizeof(uint32_t);
    uint32_t *codes = malloc(room + 1);
    char *in = (char *) text.data;
    char *out = (char *) codes;
    bool control = false;
    bool white = true;

    /* iconv stops at the first sequence that is not well-formed. */
    if (converter == NULL)
        converter = iconv_open("UTF-32LE", "UTF-8");
    iconv(converter, &in, &left, &out, &room);
    Span valid = span_of(text.data, (size_t) (in - text.data));

    for (const uint32_t *code = codes; (const char *) code < out; code++)
    {
        control = control || *code < 0x20 || (*code >= 0x7F && *code <= 0x9F);
        white = white && wcschr(WHITE_SPACE, (wchar_t) *code) != NULL;
    }
    assert(utf8_valid_length(text) == valid.len);
    assert(utf8_has_control(valid) == control);
    assert(utf8_is_white_space(valid) == white);
    free(codes);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_classes(span_of(data, size));
    check_utf8(span_of(data, size));
    return 0;
}
