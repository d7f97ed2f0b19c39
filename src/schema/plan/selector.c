/* Finding the member whose const or enum best tells the branches of a union apart. */
#include "postgres.h"

#include "schema/plan/selector.h"

/* Trying a few scalar branches is as quick as a look-up. */
#define MIN_SCALAR_BRANCHES 4

typedef struct Pin
{
    uint32 branch;
    const ValueSet *values;
} Pin;

/* A member by which the branches might be told apart. */
typedef struct Candidate
{
    HashedName member;
    List *pins; /* at most one for each branch, in their order */
    int64 values;
    int64 distinct_values;
} Candidate;

typedef struct Search
{
    Planner *planner;
    Map *known; /* candidates by name, and by candidate the hashes of its values */
    List *candidates;
} Search;

static void
add_pin(Search *search, HashedName member, uint32 branch, const ValueSet *values)
{
    void **place = map_at_text(search->known, NULL, name_span(&member));
    Candidate *candidate = *place;
    int64 effort = values->count;
    Pin *pin;

    if (candidate == NULL)
    {
        *place = candidate = palloc0(sizeof *candidate);
        candidate->member = member;
        search->candidates = lappend(search->candidates, candidate);
    }
    if ((candidate->pins != NIL && ((const Pin *) llast(candidate->pins))->branch == branch) ||
        !plan_afford(search->planner, effort))
        return;

    pin = palloc(sizeof *pin);
    *pin = (Pin){branch, values};
    candidate->pins = lappend(candidate->pins, pin);
    candidate->values += values->count;
    for (uint32 i = 0; i < values->count; i++)
    {
        place = map_at_pair(search->known, candidate, (void *) (uintptr_t) value_hash(values->values[i], 0));
        candidate->distinct_values += *place == NULL;
        *place = candidate;
        search->planner->effort_left -= values->values[i].len / 64;
    }
}

static void
add_member_pins(Search *search, uint32 branch, SchemaNode *node)
{
    List *conjuncts = node_conjuncts(search->planner->program, node);
    ListCell *cell;

    search->planner->effort_left -= list_length(conjuncts);
    foreach (cell, conjuncts)
    {
        const ObjectKeywords *object = ((const SchemaNode *) lfirst(cell))->object;

        if (object == NULL || !plan_afford(search->planner, object->properties.names.count / 8))
            continue;
        for (uint32 i = 0; i < object->properties.names.count; i++)
            if (object->properties.nodes[i]->pin)
                add_pin(search, object->properties.names.names[i], branch, object->properties.nodes[i]->pin);
    }
    list_free(conjuncts);
}

/* The one that leaves the fewest branches on average, if it rules out a fair part of them. */
static const Candidate *
best_candidate(Planner *planner, const List *branches, Tag tag)
{
    Search search = {planner, map_new(), NIL};
    double fewest = 0.75 * list_length(branches);
    const Candidate *best = NULL;
    ListCell *cell;

    for (int i = 0; i < list_length(branches) && planner->effort_left > 0; i++)
    {
        SchemaNode *branch = list_nth(branches, i);

        if (tag == TAG_OBJECT)
            add_member_pins(&search, i, branch);
        else if (branch->pin)
            add_pin(&search, (HashedName){0}, i, branch->pin);
    }
    foreach (cell, search.candidates)
    {
        const Candidate *candidate = lfirst(cell);
        double left = list_length(branches) - list_length(candidate->pins) +
                      (double) candidate->values / (double) Max(candidate->distinct_values, 1);

        if (left < fewest)
        {
            fewest = left;
            best = candidate;
        }
    }
    return best;
}

/* Only counts, as long as a list has no room. */
static void
add_pick(Picks *picks, uint32 branch)
{
    if (picks->places != NULL)
        picks->places[picks->count] = branch;
    picks->count++;
}

static void
add_picks(Selector *selector, const List *pins)
{
    int next = 0;

    for (uint32 branch = 0; branch < selector->all.count; branch++)
    {
        const Pin *pin = next < list_length(pins) ? list_nth(pins, next) : NULL;

        if (pin == NULL || pin->branch != branch)
        {
            add_pick(&selector->unpinned, branch);
            continue;
        }
        for (uint32 i = 0; i < pin->values->count; i++)
            add_pick(&selector->pinned[value_set_add(selector->values, pin->values->values[i])], branch);
        next++;
    }
}

static void
make_room(SchemaProgram *program, Picks *picks)
{
    *picks = (Picks){PROGRAM_ARRAY(program, uint32, picks->count), 0};
}

void
selector_build(Planner *planner, Selector *selector, const List *branches, Tag tag)
{
    SchemaProgram *program = planner->program;
    const Candidate *best = NULL;
    uint32 strings = 0;
    ListCell *cell;

    selector->all.count = list_length(branches);
    make_room(program, &selector->all);
    for (int i = 0; i < list_length(branches); i++)
        add_pick(&selector->all, i);
    if (tag == TAG_OBJECT || list_length(branches) >= MIN_SCALAR_BRANCHES)
        best = best_candidate(planner, branches, tag);
    if (best == NULL)
        return;

    foreach (cell, best->pins)
        strings += ((const Pin *) lfirst(cell))->values->strings.count;
    selector->member = best->member;
    selector->values = value_set_new(program, strings, (uint32) best->values - strings);
    selector->pinned = PROGRAM_ARRAY(program, Picks, best->values);
    add_picks(selector, best->pins);
    make_room(program, &selector->unpinned);
    for (uint32 i = 0; i < selector->values->count; i++)
        make_room(program, &selector->pinned[i]);
    add_picks(selector, best->pins);
}
