/* The size of a pattern and the widths of its lookbehinds, worked out here so that PCRE2's version has no
 * say. */
#include "schema/pattern/term.h"

/* Both in characters. PCRE2 10.40 has the first limit, and takes no lookbehind of variable width. */
#define WIDEST_LOOKBEHIND 65535
#define VARIABLE_WIDTH (WIDEST_LOOKBEHIND + 1)
#define NO_WIDTH_YET UINT64_MAX

static uint64_t
at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

uint32_t
pattern_weight(const Terms *terms)
{
    uint64_t weights[DEEPEST_GROUP + 1] = {0}; /* so far, of each open group */
    int depth = 0;

    for (uint32_t i = 0; i < terms->count; i++)
    {
        const Term *term = &terms->terms[i];
        uint64_t weight = 1 + (uint64_t) term->member_count;

        if (term_opens(term))
        {
            weights[++depth] = 1;
            continue;
        }
        /* PCRE2 copies a group for each time that it is counted. */
        if (term->kind == TERM_CLOSE || term->kind == TERM_REFERENCE)
            weight = (1 + (term->kind == TERM_CLOSE ? weights[depth--] : 1)) *
                     (term->max == UNBOUNDED ? term->min + 1 : term->max + (term->max == 0));
        else if (term->kind == TERM_SET)
            weight *= 1 + (term->max == UNBOUNDED ? term->min : term->max) / GREATEST_PCRE2_COUNT;
        weights[depth] = at_most(weights[depth] + weight, UINT32_MAX);
    }
    return (uint32_t) weights[0];
}

typedef struct Widths
{
    const Term *opening;
    uint64_t branch; /* of the alternative that is being read */
    uint64_t common; /* of those before it */
} Widths;

static uint64_t
repeated(uint64_t width, const Term *count)
{
    return count->min != count->max || width == VARIABLE_WIDTH ? VARIABLE_WIDTH : width * count->min;
}

/* The lookbehind that some version would refuse, or NULL. Only its outermost alternatives may differ in
 * width. */
static const Term *
variable_lookbehind(const Terms *terms)
{
    Widths open[DEEPEST_GROUP + 1] = {{.common = NO_WIDTH_YET}};
    Widths *group = open;

    for (const Term *term = terms->terms; term < terms->terms + terms->count; term++)
    {
        uint64_t width = term->kind == TERM_SET ? repeated(1, term) : 0;

        if (term_opens(term))
            *++group = (Widths){term, 0, NO_WIDTH_YET};
        else if (term->kind == TERM_OR || term->kind == TERM_CLOSE)
        {
            if (group->opening && group->opening->kind == TERM_LOOKBEHIND && group->branch == VARIABLE_WIDTH)
                return group->opening;
            if (group->common == NO_WIDTH_YET)
                group->common = group->branch;
            else if (group->common != group->branch)
                group->common = VARIABLE_WIDTH;
            group->branch = 0;
            if (term->kind == TERM_CLOSE && group->opening)
            {
                width = group->opening->kind == TERM_GROUP ? repeated(group->common, term) : 0;
                group--;
            }
        }
        group->branch = at_most(group->branch + width, VARIABLE_WIDTH);
    }
    return NULL;
}

bool
pattern_is_portable(const Terms *terms, PatternFault *fault)
{
    const Term *lookbehind = variable_lookbehind(terms);

    *fault = (PatternFault){NULL, 0};
    if (lookbehind)
        *fault = (PatternFault){"a lookbehind of variable width", lookbehind->offset};
    for (const Term *term = terms->terms; term < terms->terms + terms->count && !fault->cause; term++)
        for (uint32_t i = 0; i < term->member_count; i++)
            if (!pattern_property_is_portable(&terms->members[term->first_member + i]))
                *fault = (PatternFault){"a Unicode property that PCRE2 10.40 does not have", term->offset};
    return !fault->cause;
}
