/* Patterns in the server: their memory, their errors, and the order in which the ways to match are tried. */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/json.h"
#include "utils/memutils.h"

#include "codec/chars.h"
#include "codec/utf8.h"
#include "schema/pattern/match.h"
#include "schema/pattern/pattern.h"
#include "value/text.h"

#define MAX_SOURCE_BYTES (256 * 1024)
#define MAX_REWRITTEN_BYTES 2000

struct Pattern
{
    const Shape *shape; /* or NULL */
    Matcher matcher;
    MemoryContextCallback on_reset;
};

static void *
allocate(size_t size)
{
    return palloc_extended(size, MCXT_ALLOC_HUGE);
}

static void
check_for_cancel(void)
{
    CHECK_FOR_INTERRUPTS();
}

static const PatternHost server = {allocate, check_for_cancel};

/* Switches to a context for what the plain C allocates, and returns the one before. */
static MemoryContext
scratch_begin(void)
{
    return MemoryContextSwitchTo(
        AllocSetContextCreate(CurrentMemoryContext, "ckpt pattern", ALLOCSET_DEFAULT_SIZES));
}

static void
scratch_end(MemoryContext before)
{
    MemoryContextDelete(MemoryContextSwitchTo(before));
}

static void *
copy_into(MemoryContext context, const void *data, size_t size)
{
    return memcpy(MemoryContextAlloc(context, size), data, size);
}

static void
free_matcher(void *matcher)
{
    matcher_free(matcher);
}

static char *
describe_fault(Span source, PatternFault fault)
{
    size_t characters = 1;

    for (size_t i = 0; i < fault.offset; i++)
        characters += (source.data[i] & 0xC0) != 0x80;
    return psprintf("%s at character %zu", fault.cause, characters);
}

static char *
describe_pcre2_error(int error)
{
    PCRE2_UCHAR message[128];

    if (error == PCRE2_ERROR_HEAP_FAILED)
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
    pcre2_get_error_message(error, message, sizeof message);
    return psprintf("PCRE2 cannot run it: %s", (char *) message);
}

/* Fills a pattern that lives in home, or returns why not. */
static const char *
build(Pattern *pattern, MemoryContext home, Span source, bool portable, size_t *outside_bytes)
{
    PatternFault fault;
    const Shape *shape;
    Terms terms;
    size_t size;
    int error;

    if (*outside_bytes > MAX_CODE_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the schema's patterns compile to more than %zu MiB", MAX_CODE_BYTES >> 20));
    if (source.len > (size_t) MAX_SOURCE_BYTES)
        return "it is longer than 256 KiB";
    if (!pattern_parse(source, &server, &terms, &fault) || (portable && !pattern_is_portable(&terms, &fault)))
        return describe_fault(source, fault);
    if (portable && pattern_weight(&terms) > MAX_PATTERN_WEIGHT)
        return "its groups are repeated too often";
    source.data = copy_into(home, source.data, source.len);
    if ((error = matcher_init(&pattern->matcher, source, &terms, outside_bytes, &server)) != 0)
        return describe_pcre2_error(error);
    pattern->on_reset = (MemoryContextCallback){.func = free_matcher, .arg = &pattern->matcher};
    MemoryContextRegisterResetCallback(home, &pattern->on_reset);
    if ((shape = shape_of(&terms, &server, &size)))
        pattern->shape = copy_into(home, shape, size);
    return NULL;
}

Pattern *
pattern_compile(Span source, bool portable, size_t *outside_bytes, const char **cause)
{
    Pattern *pattern = palloc0(sizeof(Pattern));
    MemoryContext home = scratch_begin();
    const char *refusal = build(pattern, home, source, portable, outside_bytes);

    if (refusal)
        *cause = MemoryContextStrdup(home, refusal);
    scratch_end(home);
    return refusal ? NULL : pattern;
}

const char *
pattern_hint(Span source)
{
    Span rewritten = source.len <= MAX_REWRITTEN_BYTES ? pattern_rewrite(source, &server) : span_of(NULL, 0);
    StringInfoData hint;

    if (rewritten.data == NULL || span_equal(rewritten, source))
        return "Patterns are those of ECMA-262 (JavaScript), and take no flags.";
    rewritten = text_from_utf8(rewritten);
    initStringInfo(&hint);
    appendStringInfoString(&hint, "In the syntax of ECMA-262 (JavaScript), write ");
    escape_json(&hint, pnstrdup(rewritten.data, rewritten.len));
    appendStringInfoChar(&hint, '.');
    return hint.data;
}

static pg_noinline Verdict
match_watched(Matcher *matcher, Span text)
{
    MemoryContext before = scratch_begin();
    Verdict verdict = matcher_backtrack(matcher, text, &server);

    if (verdict == VERDICT_OPEN)
        verdict = matcher_run_dfa(matcher, text, &server);
    scratch_end(before);
    if (verdict == VERDICT_OPEN)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("pattern %s needs too much work on a string of %zu bytes",
                       text_quoted(text_from_utf8(matcher->source)), text.len),
                errhint("Simplify the pattern's backreferences, lookaheads or nested repetitions."));
    return verdict;
}

static pg_noinline bool
match_on_pcre2(Matcher *matcher, Span text)
{
    Verdict verdict;

    CHECK_FOR_INTERRUPTS();
    if (!chars_are_ascii(text))
    {
        size_t valid = utf8_valid_length(text);

        if (valid < text.len)
            report_invalid_encoding(PG_UTF8, text.data + valid, (int) (text.len - valid));
    }
    verdict = matcher_try(matcher, text);
    return (verdict == VERDICT_OPEN ? match_watched(matcher, text) : verdict) == VERDICT_YES;
}

bool
pattern_matches(Pattern *pattern, Span text)
{
    Verdict verdict = pattern->shape ? shape_match(pattern->shape, text) : VERDICT_OPEN;

    return verdict == VERDICT_OPEN ? match_on_pcre2(&pattern->matcher, text) : verdict == VERDICT_YES;
}

bool
pattern_is_valid(Span source)
{
    MemoryContext before = scratch_begin();
    bool valid = pattern_is_well_formed(source, &server);

    scratch_end(before);
    return valid;
}
