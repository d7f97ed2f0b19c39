/* The escapes that stand for characters. */
#include "codec/scan.h"
#include "schema/pattern/read.h"

#define LONGEST_PROPERTY 64

/* Pairs of a first and a last character, in order, and then a 0. */
static const uint32_t digits[] = {'0', '9', 0};
static const uint32_t word_characters[] = {'0', '9', 'A', 'Z', '_', '_', 'a', 'z', 0};
static const uint32_t line_ends[] = {'\n', '\n', '\r', '\r', 0x2028, 0x2029, 0};
static const uint32_t spaces[] = {'\t',   '\r',   ' ',    ' ',    0xA0,   0xA0,   0x1680,
                                  0x1680, 0x2000, 0x200A, 0x2028, 0x2029, 0x202F, 0x202F,
                                  0x205F, 0x205F, 0x3000, 0x3000, 0xFEFF, 0xFEFF, 0};

static void
add_member(PatternReader *reader, Member member)
{
    if (reader->members)
        reader->members[reader->member_count] = member;
    reader->member_count++;
}

void
add_range(PatternReader *reader, uint32_t low, uint32_t high)
{
    /* No text holds a surrogate, and PCRE2 refuses to hear of one. */
    if (low >= 0xD800 && low <= 0xDFFF)
        low = 0xE000;
    if (high >= 0xD800 && high <= 0xDFFF)
        high = 0xD7FF;
    if (low <= high)
        add_member(reader, (Member){.low = low, .high = high});
}

static void
add_ranges(PatternReader *reader, const uint32_t *pairs, bool all_but)
{
    uint32_t next = 0;

    for (; pairs[0] != 0; pairs += 2)
    {
        add_range(reader, all_but ? next : pairs[0], all_but ? pairs[0] - 1 : pairs[1]);
        next = pairs[1] + 1;
    }
    if (all_but)
        add_range(reader, next, LAST_CHARACTER);
}

void
add_all_but_line_ends(PatternReader *reader)
{
    add_ranges(reader, line_ends, true);
}

static bool
read_property(PatternReader *reader, bool lacks)
{
    size_t len = 0;
    Member member;

    if (!reader_take(reader, "{"))
        return reader_fail(reader, "\\p without a property in braces");
    while (len < LONGEST_PROPERTY && reader_peek(reader, len) != 0 && reader_peek(reader, len) != '}')
        len++;
    if (reader_peek(reader, len) != '}' ||
        !pattern_property(span_of(reader->source.data + reader->at, len), &member))
        return reader_fail(reader, "unknown Unicode property");
    reader->at += len + 1;
    member.lacks_property ^= lacks;
    add_member(reader, member);
    return true;
}

bool
read_set_escape(PatternReader *reader)
{
    char letter = reader->source.data[reader->at++];
    int lower = letter | 0x20;

    if (lower == 'p')
        return read_property(reader, letter != lower);
    add_ranges(reader, lower == 'd' ? digits : lower == 's' ? spaces : word_characters, letter != lower);
    return true;
}

/* Reads from least to most hex digits. A value past the last character stays past it. */
static bool
read_hex(PatternReader *reader, size_t least, size_t most, uint32_t *code)
{
    size_t count = 0;

    for (*code = 0; count < most && is_hex_digit(reader_peek(reader, 0)); count++)
    {
        char c = reader->source.data[reader->at++];

        if (*code <= LAST_CHARACTER)
            *code = *code * 16 + hex_digit_value(c);
    }
    return count >= least && *code <= LAST_CHARACTER;
}

static bool
read_unicode_escape(PatternReader *reader, uint32_t *code)
{
    size_t after_first;
    uint32_t second;

    if (reader_take(reader, "{"))
        return read_hex(reader, 1, SIZE_MAX, code) && reader_take(reader, "}");
    if (!read_hex(reader, 4, 4, code))
        return false;
    after_first = reader->at;
    if (*code >> 10 == 0xD800 >> 10 && reader_take(reader, "\\u") && read_hex(reader, 4, 4, &second) &&
        second >> 10 == 0xDC00 >> 10)
        *code = 0x10000 + ((*code - 0xD800) << 10) + (second - 0xDC00);
    else
        reader->at = after_first;
    return true;
}

static bool
read_octal(PatternReader *reader, uint32_t *code)
{
    if (!reader->lenient && (reader_peek(reader, 0) != '0' || is_digit(reader_peek(reader, 1))))
        return reader_fail(reader, "octal escape");
    *code = 0;
    for (int count = 0; count < 3 && *code < 040 && reader_sees(reader, 0, "01234567"); count++)
        *code = *code * 8 + (reader->source.data[reader->at++] - '0');
    return true;
}

bool
read_character_escape(PatternReader *reader, bool in_class, uint32_t *code)
{
    static const char controls[] = "btnvfr"; /* 8 to 13 */
    char c = reader_peek(reader, 0);

    if (c == 0)
        return reader_fail(reader, "backslash at the end");
    if (c >= '0' && c <= '7')
        return read_octal(reader, code);
    *code = next_character(reader->source, &reader->at);
    if (is_one_of(c, controls))
        *code = '\b' + (uint32_t) (strchr(controls, c) - controls);
    else if (c == 'c' && is_letter(reader_peek(reader, 0)))
        *code = reader->source.data[reader->at++] & 0x1F;
    else if (c == 'x')
        return read_hex(reader, 2, 2, code) || reader_fail(reader, "\\x without two hex digits");
    else if (c == 'u')
        return read_unicode_escape(reader, code) || reader_fail(reader, "\\u without a character's number");
    /* Annex B reads \A as "A", but whoever wrote it meant another dialect's anchor. */
    else if (reader->lenient ? is_letter_or_digit(c)
                             : !is_one_of(c, "^$\\.*+?()[]{}|/") && !(in_class && c == '-'))
        return reader_fail(reader, "an escape that ECMA-262 does not have");
    return true;
}
