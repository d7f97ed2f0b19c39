/*
 * Backreferences. ECMA-262 and PCRE2 differ in what a group has captured, in three ways:
 *
 * - ECMA-262 forgets a loop's captures at the start of each round, and PCRE2 keeps them;
 * - ECMA-262 takes back a round that matched nothing, and PCRE2 keeps it and leaves the loop;
 * - ECMA-262 reads a lookbehind from right to left.
 *
 * Only a backreference can tell. A pattern in which one might is refused.
 */
#include "schema/pattern/term.h"

#define OUTSIDE UINT32_MAX

/* Where a term stands. All but the first three fields are for terms that open a group. */
typedef struct Place
{
    uint32_t parent; /* the group around it */
    uint32_t branch; /* the TERM_OR or the opening that starts its alternative */
    bool in_lookbehind;
    uint32_t close;
    bool has_alternatives;
    bool can_be_empty;
    bool branch_is_empty; /* so far, while the group is being read */
} Place;

typedef struct Map
{
    const Term *terms;
    Place *places;
    uint32_t *openings; /* by group number */
    bool has_empty_rounds;
} Map;

/* Notes the end of an alternative, and of the group if that ends too. Returns the group that is open then. */
static uint32_t
end_branch(Map *map, uint32_t open, uint32_t at)
{
    const Term *term = &map->terms[at];
    Place *group = &map->places[open];

    group->can_be_empty |= group->branch_is_empty || map->terms[open].kind != TERM_GROUP;
    group->branch_is_empty = true;
    if (term->kind == TERM_OR)
    {
        group->has_alternatives = true;
        return open;
    }
    group->close = at;
    map->has_empty_rounds |= group->can_be_empty && term->min != term->max;
    if (group->parent != OUTSIDE && !group->can_be_empty && term->min > 0)
        map->places[group->parent].branch_is_empty = false;
    return group->parent;
}

static Map
map_terms(const Terms *terms, const PatternHost *host)
{
    Map map = {.terms = terms->terms,
               .places = host->allocate(terms->count * sizeof(Place)),
               .openings = host->allocate((terms->count + 1) * sizeof(uint32_t))};
    uint32_t open = OUTSIDE;
    uint32_t branch = OUTSIDE;

    for (uint32_t at = 0; at < terms->count; at++)
    {
        const Term *term = &terms->terms[at];

        map.places[at] = (Place){.parent = open,
                                 .branch = branch,
                                 .in_lookbehind = term->kind == TERM_LOOKBEHIND ||
                                                  (open != OUTSIDE && map.places[open].in_lookbehind),
                                 .branch_is_empty = true};
        if (term->captures)
            map.openings[term->group] = at;
        if (term_opens(term))
            open = branch = at;
        else if (open == OUTSIDE)
            continue;
        else if (term->kind == TERM_OR || term->kind == TERM_CLOSE)
        {
            branch = term->kind == TERM_OR ? at : map.places[open].branch;
            open = end_branch(&map, open, at);
        }
        else if (term->kind == TERM_SET && term->min > 0)
            map.places[open].branch_is_empty = false;
    }
    return map;
}

/* Whether a term stands, at any depth, in the same alternative as a group that comes before it. */
static bool
shares_branch(const Map *map, uint32_t group, uint32_t at)
{
    while (at != OUTSIDE && map->places[at].parent != map->places[group].parent)
        at = map->places[at].parent;
    return at != OUTSIDE && map->places[at].branch == map->places[group].branch;
}

/* Looks at the captured group and then at each one around it, for a loop in which the dialects part. */
static bool
is_same_in_both(const Map *map, uint32_t captured, uint32_t reference)
{
    bool can_be_skipped = false;
    bool in_lookahead = false;

    for (uint32_t at = captured; at != OUTSIDE; at = map->places[at].parent)
    {
        const Place *group = &map->places[at];
        const Term *count = &map->terms[group->close];

        can_be_skipped |= at != captured && group->has_alternatives;
        in_lookahead |= map->terms[at].kind == TERM_LOOKAHEAD;
        /* A lookahead keeps the first match that it finds, and empty rounds change which is first. */
        if (in_lookahead && map->has_empty_rounds)
            return false;
        if (count->max > 1 && (can_be_skipped || (group->can_be_empty && count->min != count->max)))
            return false;
        can_be_skipped |= count->min == 0;
        if (!can_be_skipped && group->close < reference && shares_branch(map, at, reference))
            return true;
    }
    return true;
}

bool
pattern_check_references(Terms *terms, const PatternHost *host, PatternFault *fault)
{
    Map map = map_terms(terms, host);

    for (uint32_t at = 0; at < terms->count; at++)
    {
        Term *term = &terms->terms[at];
        uint32_t captured;

        if (term->kind != TERM_REFERENCE)
            continue;
        host->poll();
        captured = map.openings[term->group];
        *fault = (PatternFault){.offset = term->offset};
        if (map.places[at].in_lookbehind || map.places[captured].in_lookbehind)
            fault->cause = "a backreference into or out of a lookbehind";
        else if (at < map.places[captured].close)
            term->min = term->max = 0; /* the group has captured nothing yet, which matches anywhere */
        else if (!is_same_in_both(&map, captured, at))
            fault->cause = "a backreference to a group that a repetition may skip or leave empty";
        if (fault->cause)
            return false;
    }
    return true;
}
