/* anyOf, oneOf, and a series of if that ask about the same member. */
#include "postgres.h"

#include "schema/judge.h"
#include "schema/selector.h"

#define MIN_CASES 3

typedef struct ChoiceCheck
{
    Check base;
    Tag tag;
    Selector selector;
    const Check **checks;
    SchemaNode **nodes;
} ChoiceCheck;

/* Counts the picked branches that give this verdict, up to enough. */
static pg_attribute_always_inline int
count_verdicts(const Check *check, const char *data, uint32 len, Run *run, bool verdict, int enough)
{
    const ChoiceCheck *choice = (const ChoiceCheck *) check;
    Picks picks[2];
    int count = 0;

    selector_pick(&choice->selector, raw_of_tag(choice->tag, data, len), picks, run);
    run->fuel -= picks[0].count + picks[1].count;
    for (int list = 0; list < 2; list++)
        for (uint32 i = 0; i < picks[list].count; i++)
            if (check_holds(choice->checks[picks[list].places[i]], data, len, run) == verdict &&
                ++count == enough)
                return count;
    return count;
}

NESTING_CHECK(run_any, 1)
{
    return count_verdicts(check, data, len, run, true, 1) == 1;
}

NESTING_CHECK(run_one, 1)
{
    return count_verdicts(check, data, len, run, true, 2) == 1;
}

NESTING_CHECK(run_cases, 1)
{
    return count_verdicts(check, data, len, run, false, 1) == 0;
}

static ChoiceCheck *
new_choice(Planner *planner, CheckFunction function, const List *branches, Tag tag)
{
    ChoiceCheck *choice = CHECK_NEW(planner, ChoiceCheck, function);

    choice->tag = tag;
    choice->checks = PROGRAM_ARRAY(planner->program, const Check *, list_length(branches));
    selector_build(planner, &choice->selector, branches, tag);
    return choice;
}

const Check *
check_union(Planner *planner, const List *branches, bool exactly_one, Tag tag)
{
    ChoiceCheck *choice = new_choice(planner, exactly_one ? run_one : run_any, branches, tag);

    choice->nodes = PROGRAM_ARRAY(planner->program, SchemaNode *, list_length(branches));
    for (int i = 0; i < list_length(branches); i++)
    {
        choice->nodes[i] = list_nth(branches, i);
        plan_link(planner, &choice->checks[i], choice->nodes[i], tag);
    }
    return &choice->base;
}

const Check *
check_cases(Planner *planner, const List *guards, const List *checks)
{
    ChoiceCheck *choice;

    if (list_length(guards) < MIN_CASES)
        return NULL;
    choice = new_choice(planner, run_cases, guards, TAG_OBJECT);
    for (int i = 0; i < list_length(checks); i++)
        choice->checks[i] = list_nth(checks, i);
    return &choice->base;
}

SchemaNode *
union_sole_candidate(const Union *alternatives, RawValue object, Run *run)
{
    const ChoiceCheck *choice = (const ChoiceCheck *) alternatives->on_objects;
    Picks picks[2];

    if (choice == NULL)
        return NULL;
    selector_pick(&choice->selector, object, picks, run);
    if (picks[0].count + picks[1].count != 1)
        return NULL;
    return choice->nodes[picks[picks[0].count == 0].places[0]];
}
