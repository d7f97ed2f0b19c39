/* Reading one term of a pattern: a character, a class, an assertion or a bracket, with its count. */
#include "schema/pattern/read.h"

#include "codec/scan.h"

#define SET_ESCAPES "dDsSwWpP"
#define NO_CHARACTER UINT32_MAX

/* No string in jsonb is this long, so a greater count means the same. */
#define GREATEST_COUNT (1U << 28)

/* Reads a character of a class. For an escape such as \d, adds its members and gives NO_CHARACTER. */
static bool
read_class_atom(PatternReader *reader, uint32_t *code)
{
    *code = NO_CHARACTER;
    if (reader_peek(reader, 0) == 0)
        return reader_fail(reader, "[ without ]");
    if (reader_take(reader, "\\"))
        return reader_sees(reader, 0, SET_ESCAPES) ? read_set_escape(reader)
                                                   : read_character_escape(reader, true, code);
    if (reader_peek(reader, 0) == '[' && reader_peek(reader, 1) == ':' && is_letter(reader_peek(reader, 2)))
        reader->saw_posix_class = true;
    *code = next_character(reader->source, &reader->at);
    return true;
}

static void
add_character(PatternReader *reader, uint32_t code)
{
    if (code != NO_CHARACTER)
        add_range(reader, code, code);
}

static bool
read_class(PatternReader *reader, Term *term)
{
    term->negated = reader_take(reader, "^");
    while (!reader_take(reader, "]"))
    {
        uint32_t low;
        uint32_t high;

        if (!read_class_atom(reader, &low))
            return false;
        if (reader_peek(reader, 1) == ']' || !reader_take(reader, "-"))
            add_character(reader, low);
        else if (!read_class_atom(reader, &high))
            return false;
        else if (low == NO_CHARACTER || high == NO_CHARACTER)
        {
            if (!reader->lenient)
                return reader_fail(reader, "a range whose end is no single character");
            add_character(reader, low);
            add_character(reader, '-');
            add_character(reader, high);
        }
        else if (low > high)
            return reader_fail(reader, "a range that runs backwards");
        else
            add_range(reader, low, high);
    }
    return true;
}

/* Reads a group's name and the ">" after it. Any character beyond ASCII counts as a letter. */
static bool
read_name(PatternReader *reader, Term *term)
{
    size_t start = reader->at;

    while (is_letter_or_digit(reader_peek(reader, 0)) || reader_sees(reader, 0, "$_") ||
           (uint8_t) reader_peek(reader, 0) >= 0x80)
        reader->at++;
    term->name = span_of(reader->source.data + start, reader->at - start);
    return (term->name.len > 0 && !is_digit(term->name.data[0]) && reader_take(reader, ">")) ||
           reader_fail(reader, "a malformed group name");
}

static bool
read_opening(PatternReader *reader, Term *term)
{
    term->kind = TERM_GROUP;
    if (reader_take(reader, "?=") || (term->negated = reader_take(reader, "?!")))
        term->kind = TERM_LOOKAHEAD;
    else if (reader_take(reader, "?<=") || (term->negated = reader_take(reader, "?<!")))
        term->kind = TERM_LOOKBEHIND;
    else if (!reader_take(reader, "?:"))
    {
        term->captures = true;
        if (reader_take(reader, "?<"))
            return read_name(reader, term);
        if (reader_sees(reader, 0, "?"))
            return reader_fail(reader, "a flag or a kind of group that ECMA-262 does not have");
    }
    return true;
}

/* Reads digits, and returns them without leading zeros. */
static Span
read_number(PatternReader *reader, uint32_t *value)
{
    size_t start;

    while (reader_take(reader, "0"))
        ;
    start = reader->at;
    for (*value = 0; is_digit(reader_peek(reader, 0)); reader->at++)
    {
        *value = *value * 10 + (reader_peek(reader, 0) - '0');
        if (*value > GREATEST_COUNT)
            *value = GREATEST_COUNT;
    }
    return span_of(reader->source.data + start, reader->at - start);
}

static bool
read_escape(PatternReader *reader, Term *term)
{
    uint32_t code;

    if (reader_take(reader, "b") || (term->negated = reader_take(reader, "B")))
        term->kind = TERM_WORD_EDGE;
    else if (reader_sees(reader, 0, "123456789"))
    {
        term->kind = TERM_REFERENCE;
        read_number(reader, &term->group);
    }
    else if (reader_take(reader, "k<"))
    {
        term->kind = TERM_REFERENCE;
        return read_name(reader, term);
    }
    else if (reader_sees(reader, 0, SET_ESCAPES))
        return read_set_escape(reader);
    else if (read_character_escape(reader, false, &code))
        add_character(reader, code);
    else
        return false;
    return true;
}

/* Whether *, +, ?, {n}, {n,} or {n,m} comes next. */
static bool
sees_count(const PatternReader *reader)
{
    size_t ahead = 1;

    if (reader_peek(reader, 0) != '{' || !is_digit(reader_peek(reader, 1)))
        return reader_sees(reader, 0, "*+?");
    while (is_digit(reader_peek(reader, ahead)))
        ahead++;
    if (reader_peek(reader, ahead) == ',')
        ahead++;
    while (is_digit(reader_peek(reader, ahead)))
        ahead++;
    return reader_peek(reader, ahead) == '}';
}

static bool
read_count(PatternReader *reader, Term *term)
{
    char c = reader->source.data[reader->at++];

    term->min = c == '+';
    term->max = c == '?' ? 1 : UNBOUNDED;
    if (c == '{')
    {
        Span least = read_number(reader, &term->min);

        if (!reader_take(reader, ","))
            term->max = term->min;
        else if (is_digit(reader_peek(reader, 0)))
        {
            Span most = read_number(reader, &term->max);

            if (least.len != most.len ? least.len > most.len : span_compare(least, most) > 0)
                return reader_fail(reader, "a count whose minimum is above its maximum");
        }
        if (term->max == GREATEST_COUNT)
            term->max = UNBOUNDED;
        reader->at++;
    }
    term->lazy = reader_take(reader, "?");
    return true;
}

static bool
read_atom(PatternReader *reader, Term *term)
{
    uint32_t code;

    if (sees_count(reader))
        return reader_fail(reader, "nothing to repeat");
    switch (code = next_character(reader->source, &reader->at))
    {
        case '^':
            term->kind = TERM_START;
            return true;
        case '$':
            term->kind = TERM_END;
            return true;
        case '|':
            term->kind = TERM_OR;
            return true;
        case ')':
            term->kind = TERM_CLOSE;
            return true;
        case '(':
            return read_opening(reader, term);
        case '[':
            return read_class(reader, term);
        case '\\':
            return read_escape(reader, term);
        case '.':
            add_all_but_line_ends(reader);
            return true;
        default:
            if (!reader->lenient && is_one_of((int) code, "]{}"))
                return reader_fail(reader, "a bracket without its partner");
            if (code == ']' && reader->saw_posix_class)
                return reader_fail(reader, "a POSIX class, which ECMA-262 does not have, ends");
            add_character(reader, code);
            return true;
    }
}

bool
read_term(PatternReader *reader, Term *term)
{
    *term = (Term){
        .kind = TERM_SET, .min = 1, .max = 1, .first_member = reader->member_count, .offset = reader->at};
    if (!read_atom(reader, term))
        return false;
    term->member_count = reader->member_count - term->first_member;
    if ((term->kind == TERM_SET || term->kind == TERM_REFERENCE || term->kind == TERM_CLOSE) &&
        sees_count(reader))
        return read_count(reader, term);
    return true;
}
