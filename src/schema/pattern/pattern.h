/* ECMA-262's regular expressions, as the keywords pattern and patternProperties use them. */
#ifndef CKPT_SCHEMA_PATTERN_PATTERN_H
#define CKPT_SCHEMA_PATTERN_PATTERN_H

#include "codec/span.h"

typedef struct Pattern Pattern;

/*
 * Compiles UTF-8 text into the current memory context, which frees all of it. Where the text is no pattern,
 * or one that cannot be run, returns NULL and sets *cause to a phrase such as "nothing to repeat at character
 * 3". With portable, it also refuses what only some of the supported versions of PCRE2 can run.
 *
 * PCRE2's code lies outside the context, and its size is added to *outside_bytes. A pattern that is used
 * often gets machine code later, so that counter must live as long as the context does. Raises 54000 once the
 * counter is past 256 MiB.
 */
Pattern *pattern_compile(Span source, bool portable, size_t *outside_bytes, const char **cause);

/* For a refused pattern. If that is of another dialect, the hint has its rewrite. */
const char *pattern_hint(Span source);

/*
 * Whether the pattern matches anywhere in the text. Raises 22021 where the answer needs characters and the
 * text is not UTF-8, and 54000 where it would take too much work. Leaves nothing in the current context.
 */
bool pattern_matches(Pattern *pattern, Span text);

/* Whether the text is a pattern by the letter of ECMA-262, be it one that can be run or not. */
bool pattern_is_valid(Span source);

/* The setting ckpt.use_pcre2_jit. */
extern bool pattern_use_jit;

#endif
