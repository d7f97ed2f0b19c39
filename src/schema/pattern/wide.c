/*
 * Patterns on PCRE2's 32-bit library. The 8-bit one is mostly built for at most 64 kB of code, which a list
 * of some thousand words exceeds. They get no machine code, as compiling that recurses and cannot be
 * cancelled.
 */
#define PCRE2_CODE_UNIT_WIDTH 32

#include "codec/scan.h"
#include "schema/pattern/watch.h"

/* Between two callouts, a match can try every term. */
#define WEIGHT_PER_WORK 4

static PCRE2_SPTR
widen(Span text, const PatternHost *host, size_t *length)
{
    PCRE2_UCHAR *wide = host->allocate((text.len + 1) * sizeof *wide);

    *length = 0;
    for (size_t at = 0; at < text.len;)
        wide[(*length)++] = next_character(text, &at);
    return wide;
}

int
wide_compile(Matcher *matcher, PatternForm form, Span written, uint32_t options, const PatternHost *host)
{
    size_t length;
    PCRE2_SPTR text = widen(written, host, &length);
    PCRE2_SIZE offset;
    size_t size = 0;
    int error;

    matcher->wide_codes[form] = pcre2_compile(
        text, length, options | PCRE2_NO_START_OPTIMIZE | PCRE2_NO_AUTO_POSSESS, &error, &offset, NULL);
    if (!matcher->wide_codes[form])
        return error;
    pcre2_pattern_info(matcher->wide_codes[form], PCRE2_INFO_SIZE, &size);
    *matcher->bytes += size;
    return 0;
}

Verdict
wide_match(const Matcher *matcher, PatternForm form, Span text, const PatternHost *host)
{
    size_t length;
    PCRE2_SPTR wide = widen(text, host, &length);

    if (form == FORM_DFA)
        return watch_dfa(matcher->wide_codes[form], wide, length, host);
    return watch_backtracking(
        matcher, matcher->wide_codes[form], wide, length, NULL,
        CALLOUT_COST + (matcher->has_references ? matcher->weight / WEIGHT_PER_WORK : 0), host);
}

void
wide_free(Matcher *matcher)
{
    for (int form = 0; form < FORM_COUNT; form++)
        pcre2_code_free(matcher->wide_codes[form]);
}
