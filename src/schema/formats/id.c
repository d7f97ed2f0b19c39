/* UUIDs (RFC 4122), base64 (RFC 4648), JSON Pointers (RFC 6901), and relative JSON Pointers. */
#include "codec/hex.h"
#include "codec/utf8.h"
#include "schema/formats/checks.h"

bool
format_uuid(Span text)
{
    uint8_t bytes[UUID_BYTES];

    return text.len == UUID_CHARS && uuid_read(text, bytes);
}

static bool
is_base64_digit(int c)
{
    return is_letter_or_digit(c) || c == '+' || c == '/';
}

/* Stricter than codec/base64.h, which skips white space. */
bool
format_byte(Span text)
{
    bool has_whole_groups = text.len % 4 == 0;

    scan_while(&text, is_base64_digit);
    return has_whole_groups && (text.len == 0 || span_is(text, "=") || span_is(text, "=="));
}

bool
format_json_pointer(Span text)
{
    if (text.len > 0 && (text.data[0] != '/' || utf8_valid_length(text) < text.len))
        return false;
    for (scan_until(&text, '~'); scan_take(&text, '~'); scan_until(&text, '~'))
        if (!is_one_of(scan_peek(&text), "01"))
            return false;
    return true;
}

static bool
take_integer(Span *rest)
{
    Span digits = scan_while(rest, is_digit);

    return digits.len == 1 || (digits.len > 1 && digits.data[0] != '0');
}

bool
format_relative_pointer(Span text)
{
    return take_integer(&text) && (span_is(text, "#") || format_json_pointer(text));
}

bool
format_relative_pointer_2020(Span text)
{
    if (!take_integer(&text) || ((scan_take(&text, '+') || scan_take(&text, '-')) && !take_integer(&text)))
        return false;
    return span_is(text, "#") || format_json_pointer(text);
}
