/* anyOf, oneOf, and a series of if that ask about the same member. */
#include "postgres.h"

#include "schema/plan/judge.h"
#include "schema/plan/selector.h"

#define MIN_CASES 2

typedef struct ChoiceCheck
{
    Check base;
    Tag tag;
    Selector selector;
    const Check **checks;
    const Check **picked_checks; /* for a branch that the value has picked: an if may then be known to hold */
    SchemaNode **nodes;
} ChoiceCheck;

/* Counts the picked branches that give this verdict, up to enough. */
static pg_attribute_always_inline int
count_verdicts(const Check *check, const char *data, uint32 len, Run *run, bool verdict, int enough)
{
    const ChoiceCheck *choice = (const ChoiceCheck *) check;
    Picks picked;
    Picks others;
    int count = 0;

    selector_pick(&choice->selector, raw_of_tag(choice->tag, data, len), &picked, &others, run);
    run->fuel -= picked.count + others.count;
    for (uint32 i = 0; i < picked.count; i++)
        if (check_holds(choice->picked_checks[picked.places[i]], data, len, run) == verdict &&
            ++count == enough)
            return count;
    for (uint32 i = 0; i < others.count; i++)
        if (check_holds(choice->checks[others.places[i]], data, len, run) == verdict && ++count == enough)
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
    choice->checks = choice->picked_checks =
        PROGRAM_ARRAY(planner->program, const Check *, list_length(branches));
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

/* Whether a value passes the node as soon as the node's pin has it. */
static bool
pin_decides(const SchemaNode *node)
{
    return node->pin && !(node->constant && node->choices) && (node->pin->tags & ~node->types) == 0 &&
           node->all.count == 0 && node->wholeness == ANY_NUMBER && !node->number && !node->string &&
           !node->array && !node->object && !node->logic && !node->rules;
}

/* Whether the node asks no more of an object than that this member is there and has a pinned value. */
static bool
member_decides(const SchemaNode *node, Span member)
{
    const ObjectKeywords *object = node->object;
    const SchemaNode *property = object ? named_node(&object->properties, member) : NULL;

    return property && pin_decides(property->same) && object->properties.names.count == 1 &&
           object->required.count == (names_find(&object->required, member) != NULL) &&
           !range_limits(object->size) && object->pattern_count == 0 && !object->additional &&
           !object->property_names && !object->dependents && !object->unevaluated && !node->pin &&
           node->all.count == 0 && !node->logic && !node->rules;
}

List *
checks_of_cases(Planner *planner, const List *conditions, List *checks)
{
    List *guards = NIL;
    ChoiceCheck *choice;
    ListCell *cell;

    if (list_length(checks) < MIN_CASES)
        return checks;
    foreach (cell, conditions)
        guards = lappend(guards, ((const LogicKeywords *) lfirst(cell))->condition);
    choice = new_choice(planner, run_cases, guards, TAG_OBJECT);
    if (choice->selector.values == NULL)
        return checks;

    choice->picked_checks = PROGRAM_ARRAY(planner->program, const Check *, list_length(checks));
    for (int i = 0; i < list_length(checks); i++)
    {
        const LogicKeywords *logic = list_nth(conditions, i);

        choice->checks[i] = choice->picked_checks[i] = list_nth(checks, i);
        if (member_decides(logic->condition->same, name_span(&choice->selector.member)))
            plan_link(planner, &choice->picked_checks[i], logic->then, TAG_OBJECT);
    }
    return list_make1(choice);
}

SchemaNode *
union_sole_candidate(const Union *alternatives, RawValue object, Run *run)
{
    const ChoiceCheck *choice = (const ChoiceCheck *) alternatives->on_objects;
    Picks picked;
    Picks others;

    if (choice == NULL)
        return NULL;
    selector_pick(&choice->selector, object, &picked, &others, run);
    if (picked.count + others.count != 1)
        return NULL;
    return choice->nodes[picked.count == 1 ? picked.places[0] : others.places[0]];
}
