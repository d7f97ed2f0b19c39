/* Running a pattern on PCRE2, in bounded time and memory. Plain C. Every text must be valid UTF-8. */
#ifndef CKPT_SCHEMA_PATTERN_MATCH_H
#define CKPT_SCHEMA_PATTERN_MATCH_H

#ifndef PCRE2_CODE_UNIT_WIDTH
#define PCRE2_CODE_UNIT_WIDTH 8
#endif
#include <pcre2.h>

#include "schema/pattern/pattern.h"
#include "schema/pattern/shape.h"

/* Compiling to machine code costs about as much as this many short matches without it. */
#define USES_BEFORE_JIT 64

/* For all the patterns that share a counter. A dozen bytes, as in (ab){5000}, can compile to 50 kB. */
#define MAX_CODE_BYTES ((size_t) 256 * 1024 * 1024)

/* Enough for any pattern of 256 KiB that counts no group. */
#define MAX_PATTERN_WEIGHT 2000000

typedef struct Matcher
{
    pcre2_code_8 *codes[FORM_COUNT];       /* all but the plain form are compiled when first needed */
    pcre2_code_32 *wide_codes[FORM_COUNT]; /* in their place, where they would be too large */
    uint32_t weight;
    bool is_anchored;
    bool has_references;
    bool has_slow_set;
    bool has_machine_code; /* for the plain form */
    uint32_t uses;
    size_t *bytes; /* grows by what PCRE2 keeps */
    Span source;
} Matcher;

/* Returns 0, or PCRE2's error code. The source must outlive the matcher, and so must *bytes. */
int matcher_init(Matcher *matcher, Span source, const Terms *terms, size_t *bytes, const PatternHost *host);
void matcher_free(Matcher *matcher);

/* Backtracks unwatched, and gives up long before anyone would want to cancel it. */
Verdict matcher_try(Matcher *matcher, Span text);

/* These two can be cancelled, and give up when their share of work or memory is spent. */
Verdict matcher_backtrack(Matcher *matcher, Span text, const PatternHost *host);
Verdict matcher_run_dfa(Matcher *matcher, Span text, const PatternHost *host);

/* wide.c, for the watched forms. written is what pattern_write gives. */
int wide_compile(Matcher *matcher, PatternForm form, Span written, uint32_t options, const PatternHost *host);
Verdict wide_match(const Matcher *matcher, PatternForm form, Span text, const PatternHost *host);
void wide_free(Matcher *matcher);

#endif
