/*
 * An input is a pattern, a zero byte and a text. PCRE2 takes the rewrite of whatever was parsed, and every
 * way to match gives the verdict of PCRE2's interpreter.
 */
#include "target.h"

#include "codec/utf8.h"
#include "schema/pattern/match.h"

static void *blocks[4096];
static size_t block_count;

static void *
allocate(size_t size)
{
    assert(block_count < sizeof blocks / sizeof *blocks);
    return blocks[block_count++] = malloc(size > 0 ? size : 1);
}

static void
never_cancel(void)
{
}

static const PatternHost host = {allocate, never_cancel};

static bool
is_beyond_pcre2(int error)
{
    return error == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH || error == PCRE2_ERROR_LOOKBEHIND_TOO_LONG ||
           error == PCRE2_ERROR_LOOKBEHIND_TOO_COMPLICATED || error == PCRE2_ERROR_PATTERN_TOO_LARGE ||
           error == PCRE2_ERROR_QUANTIFIER_TOO_BIG || error == PCRE2_ERROR_UNKNOWN_UNICODE_PROPERTY;
}

static void
check_verdicts(Matcher *matcher, const Shape *shape, Span text)
{
    Verdict verdicts[5];
    Verdict want;

    pattern_use_jit = false;
    if ((want = matcher_try(matcher, text)) == VERDICT_OPEN)
        return;
    verdicts[0] = shape ? shape_match(shape, text) : want;
    verdicts[1] = matcher_run_dfa(matcher, text, &host);
    pattern_use_jit = true;
    verdicts[2] = matcher_backtrack(matcher, text, &host);
    matcher->uses = USES_BEFORE_JIT - 1;
    verdicts[3] = matcher_try(matcher, text);
    verdicts[4] = matcher_try(matcher, text);
    for (size_t i = 0; i < sizeof verdicts / sizeof *verdicts; i++)
        assert(verdicts[i] == want || verdicts[i] == VERDICT_OPEN);
}

static void
check_terms(Span source, const Terms *terms, Span text)
{
    size_t bytes = 0;
    size_t size;
    Matcher matcher;
    int error = matcher_init(&matcher, source, terms, &bytes, &host);
    const Shape *shape = shape_of(terms, &host, &size);
    PatternFault fault;

    assert(error == 0 || is_beyond_pcre2(error));
    assert(error == 0 || error == PCRE2_ERROR_QUANTIFIER_TOO_BIG || !pattern_is_portable(terms, &fault) ||
           pattern_weight(terms) > MAX_PATTERN_WEIGHT);
    if (shape)
        shape_match(shape, text);
    if (error == 0 && utf8_valid_length(text) == text.len)
        check_verdicts(&matcher, shape, text);
    matcher_free(&matcher);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t len = strnlen((const char *) data, size);
    Span source = span_of(memcpy(allocate(len), data, len), len);
    Span text = len < size ? span_of(data + len + 1, size - len - 1) : span_of(data, size);
    bool is_well_formed = pattern_is_well_formed(source, &host);
    PatternFault fault;
    Terms terms;

    if (pattern_parse(source, &host, &terms, &fault))
        check_terms(source, &terms, text);
    else
        assert(fault.offset <= len &&
               (!is_well_formed || strstr(fault.cause, "backreference") || strstr(fault.cause, "nested")));
    pattern_rewrite(source, &host);
    while (block_count > 0)
        free(blocks[--block_count]);
    return 0;
}
