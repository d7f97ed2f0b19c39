/* IP addresses by RFC 3986's grammar, and mailboxes by RFC 5321 and RFC 6531. */
#include "codec/utf8.h"
#include "schema/formats/checks.h"

#define IPV6_GROUPS 8
#define LONGEST_LOCAL_PART 64

/* A leading zero is refused, as some programs read it as octal. */
static bool
take_octet(Span *rest)
{
    Span digits = scan_while(rest, is_digit);

    if (digits.len == 0 || digits.len > 3 || (digits.len > 1 && digits.data[0] == '0'))
        return false;
    return digits.len < 3 || memcmp(digits.data, "255", 3) <= 0;
}

bool
format_ipv4(Span text)
{
    for (int i = 0; i < 3; i++)
        if (!take_octet(&text) || !scan_take(&text, '.'))
            return false;
    return take_octet(&text) && text.len == 0;
}

bool
format_ipv6(Span text)
{
    bool has_gap = scan_take_word(&text, "::");
    int groups = 0;

    while (text.len > 0 && groups < IPV6_GROUPS)
    {
        size_t digits;

        if (format_ipv4(text))
            return has_gap ? groups + 2 < IPV6_GROUPS : groups + 2 == IPV6_GROUPS;
        digits = scan_while(&text, is_hex_digit).len;
        if (digits == 0 || digits > 4)
            return false;
        groups++;
        if (!has_gap && scan_take_word(&text, "::"))
            has_gap = true;
        else if (text.len > 0 && (!scan_take(&text, ':') || text.len == 0))
            return false;
    }
    return text.len == 0 && has_gap == (groups < IPV6_GROUPS);
}

static bool
is_atom_character(int c)
{
    return is_letter_or_digit(c) || c >= 0x80 || is_one_of(c, "!#$%&'*+-/=?^_`{|}~");
}

static bool
take_local_part(Span *rest)
{
    if (!scan_take(rest, '"'))
    {
        do
            if (scan_while(rest, is_atom_character).len == 0)
                return false;
        while (scan_take(rest, '.'));
        return true;
    }
    while (!scan_take(rest, '"'))
    {
        bool is_escaped = scan_take(rest, '\\');
        int c = scan_peek(rest);

        if (c < ' ' || c == 0x7F || (is_escaped && c >= 0x80))
            return false;
        scan_skip(rest, 1);
    }
    return true;
}

static bool
is_mailbox(Span text, bool (*is_domain)(Span))
{
    size_t len = text.len;
    Span address;

    if (!take_local_part(&text) || len - text.len > LONGEST_LOCAL_PART || !scan_take(&text, '@'))
        return false;
    if (!scan_take(&text, '['))
        return is_domain(text);
    address = scan_until(&text, ']');
    return text.len == 1 && (scan_take_word(&address, "ipv6:") ? format_ipv6(address) : format_ipv4(address));
}

static bool
is_ascii(int c)
{
    return c < 0x80;
}

bool
format_email(Span text)
{
    return is_mailbox(text, format_plain_hostname) && scan_while(&text, is_ascii).len > 0 && text.len == 0;
}

bool
format_idn_email(Span text)
{
    return is_mailbox(text, format_idn_hostname) && utf8_valid_length(text) == text.len;
}
