/* How a pattern's terms fit together: groups, their names, and references to them. Nothing here recurses. */
#include <stdlib.h>

#include "codec/utf8.h"
#include "schema/pattern/read.h"

typedef struct NamedGroup
{
    Span name;
    uint32_t number;
    uint32_t offset;
} NamedGroup;

/* What a first reading finds, so that a second can allocate and resolve. */
typedef struct Outline
{
    uint32_t term_count;
    uint32_t member_count;
    uint32_t group_count;
    bool has_references;
    NamedGroup *names; /* sorted */
    uint32_t name_count;
} Outline;

static bool
refuse(PatternFault *fault, const char *cause, size_t offset)
{
    *fault = (PatternFault){cause, offset};
    return false;
}

static int
compare_names(const void *a, const void *b)
{
    return span_compare(((const NamedGroup *) a)->name, ((const NamedGroup *) b)->name);
}

static void
add_name(Outline *outline, const Term *term, const PatternHost *host)
{
    uint32_t count = outline->name_count++;

    if ((count & (count - 1)) == 0)
    {
        NamedGroup *larger = host->allocate((2 * (size_t) count + 1) * sizeof(NamedGroup));

        if (count > 0)
            memcpy(larger, outline->names, count * sizeof(NamedGroup));
        outline->names = larger;
    }
    outline->names[count] = (NamedGroup){term->name, outline->group_count, term->offset};
}

static bool
sort_names(Outline *outline, PatternFault *fault)
{
    NamedGroup *names = outline->names;

    if (outline->name_count > 1)
        qsort(names, outline->name_count, sizeof(NamedGroup), compare_names);
    for (uint32_t i = 1; i < outline->name_count; i++)
        if (span_equal(names[i - 1].name, names[i].name))
            return refuse(fault, "a group name that is used twice", names[i].offset);
    return true;
}

static bool
read_outline(PatternReader reader, const PatternHost *host, Outline *outline, PatternFault *fault)
{
    bool *is_lookaround = host->allocate(reader.source.len + 1); /* for each open group */
    size_t depth = 0;
    Term term;

    for (*outline = (Outline){0}; reader.at < reader.source.len; outline->term_count++)
    {
        host->poll();
        if (!read_term(&reader, &term))
            return refuse(fault, reader.cause, term.offset);
        if (term_opens(&term))
            is_lookaround[depth++] = term.kind != TERM_GROUP;
        if (reader.lenient && depth > DEEPEST_GROUP)
            return refuse(fault, "groups nested more than 200 deep", term.offset);
        if (term.kind == TERM_CLOSE && depth == 0)
            return refuse(fault, ") without (", term.offset);
        if (term.kind == TERM_CLOSE && is_lookaround[--depth] && reader.at > term.offset + 1)
            return refuse(fault, "nothing to repeat", term.offset + 1);
        outline->group_count += term.captures;
        outline->has_references |= term.kind == TERM_REFERENCE;
        if (term.captures && term.name.len > 0)
            add_name(outline, &term, host);
    }
    outline->member_count = reader.member_count;
    return depth > 0 ? refuse(fault, "a missing )", reader.at) : sort_names(outline, fault);
}

/* Gives a reference the number of its group. False if there is no such group. */
static bool
resolve(const Outline *outline, Term *reference)
{
    if (reference->name.len > 0 && outline->name_count > 0)
    {
        NamedGroup key = {.name = reference->name};
        const NamedGroup *found =
            bsearch(&key, outline->names, outline->name_count, sizeof key, compare_names);

        reference->group = found ? found->number : 0;
    }
    return reference->group >= 1 && reference->group <= outline->group_count;
}

bool
pattern_is_well_formed(Span source, const PatternHost *host)
{
    PatternReader reader = {.source = source};
    PatternFault fault;
    Outline outline;
    Term term;

    if (utf8_valid_length(source) < source.len || !read_outline(reader, host, &outline, &fault))
        return false;
    while (outline.has_references && reader.at < source.len)
    {
        host->poll();
        if (read_term(&reader, &term) && term.kind == TERM_REFERENCE && !resolve(&outline, &term))
            return false;
    }
    return true;
}

/*
 * Where the terms end in a group of single characters, such as (a|[0-9])+, puts one set in its place. A set
 * is repeated without stack, and without a copy of its code for each count.
 */
static void
merge_last_group(Terms *out)
{
    const Term *close = &out->terms[out->count - 1];
    const Term *last = close - 1;
    uint32_t at = out->count - 1;
    Term *first;

    do
    {
        first = &out->terms[at - 1];
        if (first->kind != TERM_SET || !term_is_once(first) ||
            (first != last && (first->negated || last->negated)))
            return;
        at -= 2;
    } while (out->terms[at].kind == TERM_OR);
    if (out->terms[at].kind != TERM_GROUP)
        return;
    first->member_count = last->first_member + last->member_count - first->first_member;
    first->min = close->min;
    first->max = close->max;
    out->terms[at] = *first;
    out->count = at + 1;
}

bool
pattern_parse(Span source, const PatternHost *host, Terms *out, PatternFault *fault)
{
    PatternReader reader = {.source = source, .lenient = true};
    size_t valid = utf8_valid_length(source);
    uint32_t groups = 0;
    Outline outline;

    if (valid < source.len)
        return refuse(fault, "bytes that are not UTF-8", valid);
    if (!read_outline(reader, host, &outline, fault))
        return false;
    reader.members = host->allocate((outline.member_count + 1) * sizeof(Member));
    *out = (Terms){.terms = host->allocate((outline.term_count + 1) * sizeof(Term)),
                   .members = reader.members,
                   .has_references = outline.has_references};
    while (reader.at < source.len)
    {
        Term *term = &out->terms[out->count++];

        read_term(&reader, term);
        if (term->captures)
            term->group = ++groups;
        if (term->kind == TERM_REFERENCE && !resolve(&outline, term))
            return refuse(fault, "a reference to a group that does not exist", term->offset);
        if (term->kind == TERM_CLOSE && !out->has_references)
            merge_last_group(out);
    }
    return !out->has_references || pattern_check_references(out, host, fault);
}
