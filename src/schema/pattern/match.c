/*
 * Matching on PCRE2, with the work counted.
 *
 * PCRE2's match limit does not bound time: it starts again at each place in the text, and a run such as .*
 * counts once however long it is. So the plain form runs only with a limit that allows for both. The other
 * forms call back, which lets the work be counted and cancelled.
 */
#include "schema/pattern/watch.h"

/* The bytes that an unwatched match may look at in the worst case. */
#define UNWATCHED_WORK (1U << 28)
#define SHORT_TEXT 128
#define SHORT_TEXT_LIMIT (UNWATCHED_WORK / SHORT_TEXT / SHORT_TEXT)
#define LEAST_USEFUL_LIMIT 16

/* PCRE2 looks through a set's members one by one, so that a byte costs more than the limit allows for. */
#define MOST_UNWATCHED_MEMBERS 128

#define UNWATCHED_HEAP_KB 256
#define JIT_STACK_BYTES ((size_t) 8 * 1024 * 1024)

bool pattern_use_jit = true;

/* These last as long as the process. */
static pcre2_match_data *shared_data;
static pcre2_match_context *short_text_context;
static pcre2_match_context *long_text_context;
static pcre2_jit_stack *jit_stack;

static void
count_bytes(Matcher *matcher, const pcre2_code *code, uint32_t what)
{
    size_t size = 0;

    pcre2_pattern_info(code, what, &size);
    *matcher->bytes += size;
}

/*
 * PCRE2 skips starts that it thinks cannot match. With groups, 10.42 sometimes thinks wrong: it finds no
 * (?=a)b?a in "a". So only a plain row of sets gets that shortcut.
 */
static bool
may_skip_starts(const Terms *terms)
{
    for (uint32_t i = 0; i < terms->count; i++)
        if (term_opens(&terms->terms[i]) || terms->terms[i].kind == TERM_OR)
            return false;
    return true;
}

static int
compile(Matcher *matcher, const Terms *terms, PatternForm form, const PatternHost *host)
{
    Span text = pattern_write(terms, form, host);
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_UNSET_BACKREF | (matcher->is_anchored ? PCRE2_ANCHORED : 0) |
                       (may_skip_starts(terms) ? 0 : PCRE2_NO_START_OPTIMIZE) |
                       (form == FORM_DFA ? PCRE2_NO_AUTO_POSSESS : 0);
    PCRE2_SIZE offset;
    int error;

    matcher->codes[form] = pcre2_compile((PCRE2_SPTR) text.data, text.len, options, &error, &offset, NULL);
    if (!matcher->codes[form] && error == PCRE2_ERROR_PATTERN_TOO_LARGE &&
        matcher->weight <= MAX_PATTERN_WEIGHT)
        return form == FORM_PLAIN ? compile(matcher, terms, FORM_WATCHED, host)
                                  : wide_compile(matcher, form, text, options, host);
    if (!matcher->codes[form])
        return error;
    count_bytes(matcher, matcher->codes[form], PCRE2_INFO_SIZE);
    return 0;
}

/* False where PCRE2 was built without JIT, or the system forbids executable memory. */
static bool
compile_machine_code(Matcher *matcher, PatternForm form)
{
    if (*matcher->bytes > MAX_CODE_BYTES || pcre2_jit_compile(matcher->codes[form], PCRE2_JIT_COMPLETE) != 0)
        return false;
    count_bytes(matcher, matcher->codes[form], PCRE2_INFO_JITSIZE);
    return true;
}

/* NULL if the form is too large for the 8-bit library. */
static const pcre2_code *
watched_code(Matcher *matcher, PatternForm form, const PatternHost *host)
{
    PatternFault fault;
    Terms terms;

    if (!matcher->codes[form] && !matcher->wide_codes[form] &&
        pattern_parse(matcher->source, host, &terms, &fault) && compile(matcher, &terms, form, host) == 0 &&
        matcher->codes[form] && form == FORM_WATCHED && pattern_use_jit)
        compile_machine_code(matcher, form);
    return matcher->codes[form];
}

static bool
create_unwatched_context(pcre2_match_context **context)
{
    if (!*context && (*context = pcre2_match_context_create(NULL)))
    {
        pcre2_set_match_limit(*context, SHORT_TEXT_LIMIT);
        pcre2_set_heap_limit(*context, UNWATCHED_HEAP_KB);
    }
    return *context != NULL;
}

int
matcher_init(Matcher *matcher, Span source, const Terms *terms, size_t *bytes, const PatternHost *host)
{
    *matcher = (Matcher){.is_anchored = pattern_is_anchored(terms),
                         .has_references = terms->has_references,
                         .weight = pattern_weight(terms),
                         .bytes = bytes,
                         .source = source};
    for (uint32_t i = 0; i < terms->count; i++)
        matcher->has_slow_set |= terms->terms[i].member_count > MOST_UNWATCHED_MEMBERS;
    if (!shared_data)
        shared_data = pcre2_match_data_create(1, NULL);
    if (!shared_data || !create_unwatched_context(&short_text_context) ||
        !create_unwatched_context(&long_text_context))
        return PCRE2_ERROR_HEAP_FAILED;
    return compile(matcher, terms, FORM_PLAIN, host);
}

void
matcher_free(Matcher *matcher)
{
    for (int form = 0; form < FORM_COUNT; form++)
        pcre2_code_free(matcher->codes[form]);
    wide_free(matcher);
}

Verdict
matcher_try(Matcher *matcher, Span text)
{
    const pcre2_code *code = matcher->codes[FORM_PLAIN];
    pcre2_match_context *context = short_text_context;

    if (!code || matcher->has_slow_set)
        return VERDICT_OPEN;
    if (text.len > SHORT_TEXT)
    {
        size_t limit = UNWATCHED_WORK / text.len / (matcher->is_anchored ? 1 : text.len);

        if (limit < LEAST_USEFUL_LIMIT)
            return VERDICT_OPEN;
        context = long_text_context;
        pcre2_set_match_limit(context, limit < SHORT_TEXT_LIMIT ? limit : SHORT_TEXT_LIMIT);
    }
    if (pattern_use_jit && matcher->has_machine_code)
        return verdict_of(
            pcre2_jit_match(code, (PCRE2_SPTR) text.data, text.len, 0, 0, shared_data, context));
    if (pattern_use_jit && ++matcher->uses == USES_BEFORE_JIT)
        matcher->has_machine_code = compile_machine_code(matcher, FORM_PLAIN);
    return verdict_of(pcre2_match(code, (PCRE2_SPTR) text.data, text.len, 0,
                                  PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, shared_data, context));
}

Verdict
matcher_backtrack(Matcher *matcher, Span text, const PatternHost *host)
{
    const pcre2_code *code = watched_code(matcher, FORM_WATCHED, host);

    if (!code)
        return matcher->wide_codes[FORM_WATCHED] ? wide_match(matcher, FORM_WATCHED, text, host)
                                                 : VERDICT_OPEN;
    if (pattern_use_jit && !jit_stack)
        jit_stack = pcre2_jit_stack_create(JIT_STACK_BYTES, JIT_STACK_BYTES, NULL);
    return watch_backtracking(matcher, code, (PCRE2_SPTR) text.data, text.len, jit_stack, CALLOUT_COST, host);
}

Verdict
matcher_run_dfa(Matcher *matcher, Span text, const PatternHost *host)
{
    const pcre2_code *code = matcher->has_references ? NULL : watched_code(matcher, FORM_DFA, host);

    if (!code)
        return matcher->wide_codes[FORM_DFA] ? wide_match(matcher, FORM_DFA, text, host) : VERDICT_OPEN;
    return watch_dfa(code, (PCRE2_SPTR) text.data, text.len, host);
}
