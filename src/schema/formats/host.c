/* Host names, by RFC 1123 and RFC 5890. */
#include "codec/utf8.h"
#include "schema/formats/checks.h"
#include "schema/formats/label.h"

#define LONGEST_NAME 253
#define PREFIX "xn--"

static bool
is_label_character(int c)
{
    return is_letter_or_digit(c) || c == '-';
}

bool
format_plain_hostname(Span text)
{
    if (text.len > LONGEST_NAME)
        return false;
    do
    {
        Span label = scan_while(&text, is_label_character);

        if (label.len == 0 || label.len > LONGEST_LABEL || label.data[0] == '-' ||
            label.data[label.len - 1] == '-')
            return false;
    } while (scan_take(&text, '.'));
    return text.len == 0;
}

static bool
is_dot(uint32_t code)
{
    return code == '.' || code == 0x3002 || code == 0xFF0E || code == 0xFF61;
}

/* Takes a label and its dot, and decodes it if it is Punycode. Returns its length in ASCII, or 0 if it is
 * bad. */
static size_t
take_label(Span *rest, Label *label, bool *has_dot)
{
    Span written = span_of(rest->data, 0);
    size_t at = 0;
    size_t len;

    for (label->count = 0, *has_dot = false; at < rest->len; written.len = at)
    {
        uint32_t code = next_character(*rest, &at);

        if ((*has_dot = is_dot(code)))
            break;
        if (label->count == LONGEST_LABEL)
            return 0;
        label->codes[label->count++] = code;
    }
    scan_skip(rest, at);
    len = written.len;
    if (len > label->count)
        len = strlen(PREFIX) + punycode_length(label);
    else
    {
        if (!format_plain_hostname(written))
            return 0;
        if (!scan_take_word(&written, PREFIX))
            return len;
        if (!punycode_decode(written, label))
            return 0;
    }
    if (len > LONGEST_LABEL || label->codes[0] == '-' || label->codes[label->count - 1] == '-' ||
        (label->count >= 4 && label->codes[2] == '-' && label->codes[3] == '-'))
        return 0;
    return len;
}

static bool
is_international_name(Span text)
{
    bool has_right_to_left = false;
    bool meets_bidi_rule = true;
    bool has_dot = true;
    size_t len = 0;

    while (has_dot)
    {
        Label label;
        size_t label_len = take_label(&text, &label, &has_dot);
        LabelTraits traits;

        len += label_len + has_dot;
        if (label_len == 0 || len > LONGEST_NAME)
            return false;
        traits = label_traits(&label);
        if (!traits.is_allowed)
            return false;
        has_right_to_left |= traits.is_right_to_left;
        meets_bidi_rule &= traits.meets_bidi_rule;
    }
    return meets_bidi_rule || !has_right_to_left;
}

static bool
has_punycode(Span text)
{
    do
    {
        if (scan_take_word(&text, PREFIX))
            return true;
        scan_until(&text, '.');
    } while (scan_take(&text, '.'));
    return false;
}

bool
format_hostname(Span text)
{
    return format_plain_hostname(text) && (!has_punycode(text) || is_international_name(text));
}

bool
format_idn_hostname(Span text)
{
    return format_hostname(text) || (utf8_valid_length(text) == text.len && is_international_name(text));
}
