/* URIs (RFC 3986), IRIs (RFC 3987) and URI templates (RFC 6570). */
#include "codec/utf8.h"
#include "schema/formats/checks.h"

/* The characters beyond ASCII that a part may have. */
typedef enum Repertoire
{
    ONLY_ASCII,
    PUBLIC,
    PUBLIC_AND_PRIVATE,
} Repertoire;

/* The unreserved characters and the sub-delimiters, which every part may have. */
static bool
is_common(int c)
{
    return is_letter_or_digit(c) || (c >= '&' && c <= '.') || c == '_' || c == '~' || c == '!' || c == '$' ||
           c == ';' || c == '=';
}

static bool
is_in_repertoire(uint32_t code, Repertoire repertoire)
{
    if ((code & 0xFFFF) >= 0xFFFE)
        return false;
    if ((code >= 0xE000 && code <= 0xF8FF) || code >= 0xF0000)
        return repertoire == PUBLIC_AND_PRIVATE;
    return code >= 0xA0 && !(code >= 0xFDD0 && code <= 0xFDEF) && !(code >= 0xFFF0 && code <= 0xFFFF) &&
           !(code >= 0xE0000 && code <= 0xE0FFF);
}

static bool
take_percent_escape(Span *rest)
{
    if (rest->len < 3 || rest->data[0] != '%' || !is_hex_digit(rest->data[1]) || !is_hex_digit(rest->data[2]))
        return false;
    scan_skip(rest, 3);
    return true;
}

/* Whether a part has only common characters, escapes, and these others. Beyond ASCII it must be UTF-8. */
static bool
is_made_of(Span part, const char *others, Repertoire repertoire)
{
    for (scan_while(&part, is_common); part.len > 0; scan_while(&part, is_common))
    {
        size_t width = 0;

        if (is_one_of(scan_peek(&part), others))
            width = 1;
        else if (scan_peek(&part) < 0x80 ? !take_percent_escape(&part)
                                         : repertoire == ONLY_ASCII ||
                                               !is_in_repertoire(next_character(part, &width), repertoire))
            return false;
        scan_skip(&part, width);
    }
    return true;
}

static bool
is_ip_literal(Span text)
{
    if (!scan_take_word(&text, "v"))
        return format_ipv6(text);
    return scan_while(&text, is_hex_digit).len > 0 && scan_take(&text, '.') && text.len > 0 &&
           !memchr(text.data, '%', text.len) && is_made_of(text, ":", ONLY_ASCII);
}

static bool
is_authority(Span text, Repertoire repertoire)
{
    if (memchr(text.data, '@', text.len) &&
        !(is_made_of(scan_until(&text, '@'), ":", repertoire) && scan_take(&text, '@')))
        return false;
    if (scan_take(&text, '[') ? !is_ip_literal(scan_until(&text, ']')) || !scan_take(&text, ']')
                              : !is_made_of(scan_until(&text, ':'), "", repertoire))
        return false;
    if (scan_take(&text, ':'))
        scan_while(&text, is_digit);
    return text.len == 0;
}

static bool
is_scheme_character(int c)
{
    return is_letter_or_digit(c) || c == '+' || c == '-' || c == '.';
}

static bool
take_scheme(Span *rest)
{
    Span after = *rest;

    if (!is_letter(scan_peek(&after)) || scan_while(&after, is_scheme_character).len == 0 ||
        !scan_take(&after, ':'))
        return false;
    *rest = after;
    return true;
}

static bool
is_reference(Span text, bool needs_scheme, Repertoire repertoire)
{
    Span query = scan_until(&text, '#');
    Span path = scan_until(&query, '?');

    if (!take_scheme(&path))
    {
        Span rest = path;
        Span first_segment = scan_until(&rest, '/');

        if (needs_scheme || memchr(first_segment.data, ':', first_segment.len))
            return false;
    }
    if (scan_take_word(&path, "//") && !is_authority(scan_until(&path, '/'), repertoire))
        return false;
    scan_take(&text, '#');
    return is_made_of(path, "/:@", repertoire) &&
           is_made_of(query, "/:@?", repertoire == PUBLIC ? PUBLIC_AND_PRIVATE : ONLY_ASCII) &&
           is_made_of(text, "/:@?", repertoire);
}

bool
format_uri(Span text)
{
    return is_reference(text, true, ONLY_ASCII);
}

bool
format_uri_reference(Span text)
{
    return is_reference(text, false, ONLY_ASCII);
}

bool
format_iri(Span text)
{
    return utf8_valid_length(text) == text.len && is_reference(text, true, PUBLIC);
}

bool
format_iri_reference(Span text)
{
    return utf8_valid_length(text) == text.len && is_reference(text, false, PUBLIC);
}

static bool
is_variable_character(int c)
{
    return is_letter_or_digit(c) || c == '_';
}

/* Takes a variable's name, and its "*" or its length. */
static bool
take_variable(Span *rest)
{
    Span length;

    do
    {
        size_t before = rest->len;

        while (scan_while(rest, is_variable_character).len > 0 || take_percent_escape(rest))
            ;
        if (rest->len == before)
            return false;
    } while (scan_take(rest, '.'));
    if (scan_take(rest, '*') || !scan_take(rest, ':'))
        return true;
    length = scan_while(rest, is_digit);
    return length.len >= 1 && length.len <= 4 && length.data[0] != '0';
}

bool
format_uri_template(Span text)
{
    if (utf8_valid_length(text) < text.len)
        return false;
    while (is_made_of(scan_until(&text, '{'), "#/:?@[]", PUBLIC_AND_PRIVATE))
    {
        if (!scan_take(&text, '{'))
            return true;
        if (is_one_of(scan_peek(&text), "+#./;?&=,!@|"))
            scan_skip(&text, 1);
        do
            if (!take_variable(&text))
                return false;
        while (scan_take(&text, ','));
        if (!scan_take(&text, '}'))
            return false;
    }
    return false;
}
