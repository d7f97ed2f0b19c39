/* An ECMA-262 pattern as a list of terms. All that this header declares is plain C, so that it can be fuzzed.
 */
#ifndef CKPT_SCHEMA_PATTERN_TERM_H
#define CKPT_SCHEMA_PATTERN_TERM_H

#include "codec/span.h"

#define LAST_CHARACTER 0x10FFFF
#define UNBOUNDED UINT32_MAX
#define GREATEST_PCRE2_COUNT 65535

/* Of a pattern that is to be run. PCRE2 takes 250, and the rewrite adds a few. */
#define DEEPEST_GROUP 200

/* What plain C needs of the server. Either call may leave by longjmp. */
typedef struct PatternHost
{
    void *(*allocate)(size_t size); /* never NULL; the host frees it all when the call is over */
    void (*poll)(void);             /* lets long work be cancelled */
} PatternHost;

/* Some characters: those from low to high, or those that have a Unicode property. */
typedef struct Member
{
    uint32_t low;
    uint32_t high;
    const char *property; /* as PCRE2 spells it, and followed there by script */
    Span script;
    bool lacks_property;
} Member;

typedef enum TermKind
{
    TERM_SET, /* one character that is among the members, or with negated is not */
    TERM_START,
    TERM_END,
    TERM_WORD_EDGE,
    TERM_REFERENCE,
    TERM_OR,
    TERM_GROUP, /* this and the next two last until their TERM_CLOSE */
    TERM_LOOKAHEAD,
    TERM_LOOKBEHIND,
    TERM_CLOSE,
} TermKind;

typedef struct Term
{
    TermKind kind;
    bool negated;
    bool captures;
    bool lazy;
    uint32_t min; /* how often; a group's count is on its TERM_CLOSE */
    uint32_t max;
    uint32_t group; /* the number of a group that captures, or of the one referred to */
    Span name;
    uint32_t first_member;
    uint32_t member_count;
    uint32_t offset; /* in the source */
} Term;

typedef struct Terms
{
    Term *terms;
    uint32_t count;
    Member *members;
    bool has_references;
} Terms;

typedef struct PatternFault
{
    const char *cause;
    size_t offset;
} PatternFault;

/* Whether UTF-8 text is a pattern by the letter of ECMA-262's Unicode mode. */
bool pattern_is_well_formed(Span source, const PatternHost *host);

/*
 * Reads UTF-8 text in Unicode mode. It also takes the forms of ECMA-262's Annex B that mean the same in every
 * dialect, such as \& and [\w-.]. False for any other text.
 */
bool pattern_parse(Span source, const PatternHost *host, Terms *out, PatternFault *fault);

/* Finds a backreference that PCRE2 might answer differently from ECMA-262. False if there is one. */
bool pattern_check_references(Terms *terms, const PatternHost *host, PatternFault *fault);

/* Reads what stands between the braces of \p{}. False if ECMA-262 has no such property. */
bool pattern_property(Span name, Member *out);

/* Whether every PCRE2 from 10.40 on has the member's property, if there is one, or can run all these terms.
 */
bool pattern_property_is_portable(const Member *member);
bool pattern_is_portable(const Terms *terms, PatternFault *fault);

/* About how many terms and members the compiled pattern has. */
uint32_t pattern_weight(const Terms *terms);

/* A pattern of another dialect as one that pattern_parse takes. Its data is NULL if no rewrite is known. */
Span pattern_rewrite(Span source, const PatternHost *host);

typedef enum PatternForm
{
    FORM_PLAIN,
    FORM_WATCHED, /* with callouts, between which the work is at most one pass over the text */
    FORM_DFA,     /* likewise, for pcre2_dfa_match */
    FORM_COUNT,
} PatternForm;

/* Whether each alternative starts with ^. */
bool pattern_is_anchored(const Terms *terms);

/* The terms in PCRE2's syntax. Characters go by number, so that none can mean something else there. */
Span pattern_write(const Terms *terms, PatternForm form, const PatternHost *host);

static inline bool
term_opens(const Term *term)
{
    return term->kind == TERM_GROUP || term->kind == TERM_LOOKAHEAD || term->kind == TERM_LOOKBEHIND;
}

static inline bool
term_is_once(const Term *term)
{
    return term->min == 1 && term->max == 1;
}

#endif
