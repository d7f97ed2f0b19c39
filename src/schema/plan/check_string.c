/* Checks of strings. Lengths, patterns and formats are about Unicode, whatever the encoding of the database.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "codec/chars.h"
#include "codec/utf8.h"
#include "schema/plan/judge.h"
#include "schema/plan/plan.h"
#include "value/text.h"

#define BYTES_PER_STEP 32

typedef struct StringCheck
{
    Check base;
    CountRange length;
    CountRange sure_bytes; /* a string of such a size has such a length, whatever its characters */
    Pattern *pattern;
    FormatCheck format;
} StringCheck;

/* A byte that is part of no character counts as one. */
static uint32
utf8_length(Span text, bool well_formed)
{
    uint32 length = 0;

    for (size_t at = 0; at < text.len;)
    {
        size_t end = well_formed ? text.len : at + utf8_valid_length(span_of(text.data + at, text.len - at));

        for (; at < end; at++)
            length += (text.data[at] & 0xC0) != 0x80;
        length += at++ < text.len;
    }
    return length;
}

uint32
string_length(Span text, Run *run)
{
    MemoryContext before;
    uint32 length;

    run_spend(run, (int64) text.len / BYTES_PER_STEP);
    if (chars_are_ascii(text))
        return (uint32) text.len;
    if (run->program->text_is_utf8)
        return utf8_length(text, GetDatabaseEncoding() == PG_UTF8);
    /* Only this encoding has characters that are two of Unicode's. */
    if (GetDatabaseEncoding() != PG_EUC_JIS_2004)
        return pg_mbstrlen_with_len(text.data, (int) text.len);
    before = run_enter_scratch(run);
    length = utf8_length(text_to_utf8(text), true);
    run_leave_scratch(run, before);
    return length;
}

/* Tries the pattern, or else the format. */
static pg_attribute_always_inline bool
text_fits(Span text, Pattern *pattern, FormatCheck format, Run *run)
{
    MemoryContext before = NULL;
    bool fits;

    run_spend(run, 1 + (int64) text.len / BYTES_PER_STEP);
    if (unlikely(!run->program->text_is_utf8 && !chars_are_ascii(text)))
    {
        before = run_enter_scratch(run);
        text = text_to_utf8(text);
    }
    fits = format ? format(text) : pattern_matches(pattern, text);
    if (unlikely(before != NULL))
        run_leave_scratch(run, before);
    return fits;
}

bool
string_matches(Span text, Pattern *pattern, Run *run)
{
    return text_fits(text, pattern, NULL, run);
}

bool
string_has_format(Span text, FormatCheck format, Run *run)
{
    return text_fits(text, NULL, format, run);
}

static bool
run_length(const Check *check, const char *data, uint32 len, Run *run)
{
    const StringCheck *string = (const StringCheck *) check;

    return range_has(string->sure_bytes, len) ||
           range_has(string->length, string_length(span_of(data, len), run));
}

CountRange
check_sure_bytes(const Check *check)
{
    return check->function == run_length ? ((const StringCheck *) check)->sure_bytes
                                         : (CountRange){NO_LIMIT, 0};
}

static bool
run_pattern(const Check *check, const char *data, uint32 len, Run *run)
{
    return run_length(check, data, len, run) &&
           string_matches(span_of(data, len), ((const StringCheck *) check)->pattern, run);
}

static bool
run_format(const Check *check, const char *data, uint32 len, Run *run)
{
    return run_length(check, data, len, run) &&
           string_has_format(span_of(data, len), ((const StringCheck *) check)->format, run);
}

static StringCheck *
new_string_check(Planner *planner, CheckFunction function)
{
    StringCheck *check = CHECK_NEW(planner, StringCheck, function);

    check->length = check->sure_bytes = (CountRange){0, NO_LIMIT};
    return check;
}

List *
checks_of_strings(Planner *planner, const List *parts)
{
    CountRange length = {0, NO_LIMIT};
    List *checks = NIL;
    StringCheck *check;
    ListCell *cell;

    foreach (cell, parts)
    {
        const StringKeywords *string = ((const SchemaNode *) lfirst(cell))->string;

        if (string == NULL)
            continue;
        length = range_within(length, string->length);
        if (string->pattern)
        {
            checks = lappend(checks, check = new_string_check(planner, run_pattern));
            check->pattern = string->pattern;
        }
        if (string->format)
        {
            checks = lappend(checks, check = new_string_check(planner, run_format));
            check->format = string->format;
        }
    }
    if (!range_limits(length))
        return checks;

    /* The first check also takes the length. A character has one to four bytes. */
    if (checks == NIL)
        checks = list_make1(new_string_check(planner, run_length));
    check = linitial(checks);
    check->length = length;
    check->sure_bytes =
        (CountRange){length.min == 0 ? 0 : (uint32) Min((uint64) length.min * 4 - 3, NO_LIMIT), length.max};
    return checks;
}
