/* Terms in PCRE2's syntax. */
#include "schema/pattern/term.h"

#define ANY_CHARACTER "[\\x{0}-\\x{10ffff}]"

typedef struct Writer
{
    const Terms *terms;
    PatternForm form;
    char *data; /* NULL to measure only */
    size_t len;
} Writer;

static void
put_span(Writer *writer, Span text)
{
    if (writer->data && text.len > 0)
        memcpy(writer->data + writer->len, text.data, text.len);
    writer->len += text.len;
}

static void
put(Writer *writer, const char *text)
{
    put_span(writer, span_of_cstring(text));
}

static void
put_number(Writer *writer, uint32_t number, uint32_t base)
{
    if (number >= base)
        put_number(writer, number / base, base);
    put_span(writer, span_of(&"0123456789abcdef"[number % base], 1));
}

static void
put_character(Writer *writer, uint32_t code)
{
    put(writer, "\\x{");
    put_number(writer, code, 16);
    put(writer, "}");
}

static void
put_callout(Writer *writer)
{
    if (writer->form != FORM_PLAIN)
        put(writer, "(?C)");
}

static void
put_member(Writer *writer, const Member *member)
{
    if (member->property)
    {
        put(writer, member->lacks_property ? "\\P{" : "\\p{");
        put(writer, member->property);
        put_span(writer, member->script);
        put(writer, "}");
        return;
    }
    put_character(writer, member->low);
    if (member->high > member->low)
    {
        put(writer, "-");
        put_character(writer, member->high);
    }
}

static void
put_set(Writer *writer, const Term *set)
{
    if (set->member_count == 0)
    {
        put(writer, set->negated ? ANY_CHARACTER : "[^\\x{0}-\\x{10ffff}]");
        return;
    }
    put(writer, set->negated ? "[^" : "[");
    for (uint32_t i = 0; i < set->member_count; i++)
        put_member(writer, &writer->terms->members[set->first_member + i]);
    put(writer, "]");
}

static void
put_count(Writer *writer, uint32_t min, uint32_t max, bool lazy)
{
    if (min == 1 && max == 1)
        return;
    put(writer, "{");
    put_number(writer, min, 10);
    put(writer, ",");
    if (max != UNBOUNDED)
        put_number(writer, max, 10);
    put(writer, lazy ? "}?" : "}");
    put_callout(writer);
}

static void
put_run(Writer *writer, const Term *set, uint32_t min, uint32_t max)
{
    put_set(writer, set);
    put_count(writer, min, max, set->lazy);
}

/* From min to max runs, each as long as PCRE2 can count. */
static void
put_blocks(Writer *writer, const Term *set, uint32_t min, uint32_t max)
{
    if (max == 0)
        return;
    put(writer, "(?:");
    put_run(writer, set, GREATEST_PCRE2_COUNT, GREATEST_PCRE2_COUNT);
    put(writer, ")");
    put_count(writer, min, max, false);
}

/* A run with a count above PCRE2's greatest. Each length can be matched in only one way. */
static void
put_long_run(Writer *writer, const Term *set)
{
    uint32_t blocks = (set->max - set->min) / GREATEST_PCRE2_COUNT;

    put_blocks(writer, set, set->min / GREATEST_PCRE2_COUNT, set->min / GREATEST_PCRE2_COUNT);
    put_run(writer, set, set->min % GREATEST_PCRE2_COUNT, set->min % GREATEST_PCRE2_COUNT);
    if (set->max == UNBOUNDED)
    {
        put_run(writer, set, 0, UNBOUNDED);
        return;
    }
    put(writer, "(?:");
    put_blocks(writer, set, blocks, blocks);
    put_run(writer, set, 0, (set->max - set->min) % GREATEST_PCRE2_COUNT);
    if (blocks > 0)
    {
        put(writer, "|");
        put_blocks(writer, set, 0, blocks - 1);
        put_run(writer, set, 0, GREATEST_PCRE2_COUNT - 1);
    }
    put(writer, ")");
}

static void
put_repeated_set(Writer *writer, const Term *set)
{
    /* A long run tries its lengths in another order, which a backreference could tell. */
    if ((set->max == UNBOUNDED ? set->min : set->max) > GREATEST_PCRE2_COUNT &&
        !writer->terms->has_references)
        put_long_run(writer, set);
    else if (writer->form == FORM_DFA && set->max == UNBOUNDED && set->min > 0)
    {
        /* The DFA matcher keeps a state for each length that x+ has reached, but only one for x*. */
        put_run(writer, set, set->min, set->min);
        put_run(writer, set, 0, UNBOUNDED);
    }
    else
        put_run(writer, set, set->min, set->max);
}

static void
put_term(Writer *writer, const Term *term)
{
    switch (term->kind)
    {
        case TERM_SET:
            put_repeated_set(writer, term);
            return;
        case TERM_START:
            put(writer, "\\A");
            break;
        case TERM_END:
            put(writer, "\\z");
            break;
        case TERM_WORD_EDGE:
            put(writer, term->negated ? "\\B" : "\\b");
            break;
        case TERM_REFERENCE:
            if (term->max == 0)
                return;
            /* Without the group, PCRE2's interpreter fails \1+ where nothing was captured. */
            put(writer, "(?:\\g{");
            put_number(writer, term->group, 10);
            put(writer, "})");
            break;
        case TERM_OR:
            put(writer, "|");
            break;
        case TERM_GROUP:
            put(writer, term->captures && writer->terms->has_references ? "(" : "(?:");
            break;
        case TERM_LOOKAHEAD:
            put(writer, term->negated ? "(?!" : "(?=");
            break;
        case TERM_LOOKBEHIND:
            put(writer, term->negated ? "(?<!" : "(?<=");
            break;
        case TERM_CLOSE:
            put(writer, ")");
            break;
    }
    put_count(writer, term->min, term->max, term->lazy);
    if (term_opens(term))
        put_callout(writer);
}

static void
put_pattern(Writer *writer)
{
    /* So the DFA matcher follows every start in one pass, where it would make a pass for each. */
    if (writer->form == FORM_DFA)
        put(writer, pattern_is_anchored(writer->terms) ? "(?:" : "\\A" ANY_CHARACTER "*(?:");
    put_callout(writer);
    for (uint32_t i = 0; i < writer->terms->count; i++)
        put_term(writer, &writer->terms->terms[i]);
    if (writer->form == FORM_DFA)
        put(writer, ")");
}

bool
pattern_is_anchored(const Terms *terms)
{
    int depth = 0;

    for (uint32_t i = 0; i < terms->count; i++)
    {
        const Term *term = &terms->terms[i];

        if (depth == 0 && (i == 0 || term[-1].kind == TERM_OR) && term->kind != TERM_START)
            return false;
        depth += term_opens(term) - (term->kind == TERM_CLOSE);
    }
    return terms->count > 0 && terms->terms[terms->count - 1].kind != TERM_OR;
}

Span
pattern_write(const Terms *terms, PatternForm form, const PatternHost *host)
{
    Writer measure = {terms, form, NULL, 0};
    Writer writer = measure;

    put_pattern(&measure);
    writer.data = host->allocate(measure.len + 1);
    put_pattern(&writer);
    return span_of(writer.data, writer.len);
}
