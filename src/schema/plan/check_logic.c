/* Checks that pass a value on to others. */
#include "postgres.h"

#include "schema/plan/plan.h"

typedef struct AllCheck
{
    Check base;
    uint32 count;
    const Check *checks[FLEXIBLE_ARRAY_MEMBER];
} AllCheck;

typedef struct ConditionCheck
{
    Check base;
    const Check *condition;
    const Check *then;
    const Check *otherwise;
} ConditionCheck;

typedef struct DependentsCheck
{
    Check base;
    NameTable names;
    const Check **checks;
} DependentsCheck;

static bool
run_passes(const Check *check, const char *data, uint32 len, Run *run)
{
    return true;
}

static bool
run_fails(const Check *check, const char *data, uint32 len, Run *run)
{
    return false;
}

const Check check_passes = {run_passes};
const Check check_fails = {run_fails};

NESTING_CHECK(run_all, ((const AllCheck *) check)->count)
{
    const AllCheck *all = (const AllCheck *) check;
    const Check *const *last = &all->checks[all->count - 1];

    for (const Check *const *each = all->checks; each < last; each++)
        if (!check_holds(*each, data, len, run))
            return false;
    return check_holds(*last, data, len, run);
}

static AllCheck *
new_all(Planner *planner, int capacity)
{
    return (AllCheck *) check_new(planner, offsetof(AllCheck, checks) + capacity * sizeof(Check *), run_all);
}

const Check *
check_all(Planner *planner, const List *checks)
{
    const Check *only = &check_passes;
    int count = 0;
    AllCheck *all;
    ListCell *cell;

    foreach (cell, checks)
    {
        if (lfirst(cell) != &check_passes)
        {
            only = lfirst(cell);
            count++;
        }
    }
    if (count <= 1)
        return only;

    all = new_all(planner, count);
    foreach (cell, checks)
        if (lfirst(cell) != &check_passes)
            all->checks[all->count++] = lfirst(cell);
    return &all->base;
}

const Check *
check_linked(Planner *planner, SchemaNode *node, Tag tag)
{
    AllCheck *all = new_all(planner, 1);

    plan_link(planner, &all->checks[all->count++], node, tag);
    return &all->base;
}

NESTING_CHECK(run_condition, 1)
{
    const ConditionCheck *branches = (const ConditionCheck *) check;

    return check_holds(check_holds(branches->condition, data, len, run) ? branches->then
                                                                        : branches->otherwise,
                       data, len, run);
}

const Check *
check_condition(Planner *planner, const LogicKeywords *logic, Tag tag)
{
    ConditionCheck *check = CHECK_NEW(planner, ConditionCheck, run_condition);

    plan_link(planner, &check->condition, logic->condition, tag);
    plan_link(planner, &check->then, logic->then, tag);
    plan_link(planner, &check->otherwise, logic->otherwise, tag);
    return &check->base;
}

const Check *
check_not(Planner *planner, SchemaNode *negated, Tag tag)
{
    LogicKeywords inverse = {
        .condition = negated, .then = planner->parser->never, .otherwise = planner->parser->always};

    return check_condition(planner, &inverse, tag);
}

NESTING_CHECK(run_dependents, CONTAINER_STEPS)
{
    const DependentsCheck *dependents = (const DependentsCheck *) check;
    RawValue object = {data, len, RAW_OBJECT};
    RawCursor keys = raw_children(object);

    for (uint32 left = raw_count(object); left > 0; left--)
    {
        const HashedName *name = names_find(&dependents->names, raw_next_key(&keys));

        if (name != NULL && !check_holds(dependents->checks[name->id], data, len, run))
            return false;
    }
    return true;
}

const Check *
check_dependents(Planner *planner, const Dependents *dependents)
{
    DependentsCheck *check = CHECK_NEW(planner, DependentsCheck, run_dependents);

    check->names = dependents->named.names;
    check->checks = PROGRAM_ARRAY(planner->program, const Check *, check->names.count);
    for (uint32 i = 0; i < check->names.count; i++)
        plan_link(planner, &check->checks[i], dependents->named.nodes[i], TAG_OBJECT);
    return &check->base;
}
