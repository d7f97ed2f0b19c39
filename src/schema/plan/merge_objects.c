/* Joins what several schemas ask of an object's members into one check. */
#include "postgres.h"

#include "schema/plan/check_object.h"

static uint32
name_count(const ObjectKeywords *object)
{
    return object->properties.names.count + object->required.count;
}

static bool
limits_keys(const ObjectKeywords *object)
{
    return object->property_names && !(object->property_names->sure & TAG_BIT(TAG_STRING));
}

static bool
asks_nothing(const ObjectKeywords *object)
{
    return name_count(object) + object->pattern_count == 0 && !range_limits(object->size) &&
           !limits_keys(object) && node_admits_all(object->additional);
}

/* Adds the part's names to the check, and its nodes to those of each name. */
static void
add_names(ObjectCheck *check, List **nodes, const ObjectKeywords *object)
{
    for (uint32 i = 0; i < object->properties.names.count; i++)
    {
        uint32 id =
            names_add(&check->names, name_span(&object->properties.names.names[i]), check->names.count);

        nodes[id] = lappend(nodes[id], object->properties.nodes[i]);
    }
    for (uint32 i = 0; i < object->required.count; i++)
    {
        uint32 id = names_add(&check->names, name_span(&object->required.names[i]), check->names.count);

        check->required_count += !check->members[id].required;
        check->members[id].required = true;
    }
}

/* A name that one part declares is an additional property to the others. */
static void
plan_members(Planner *planner, ObjectCheck *check, List **nodes, const List *closed)
{
    for (uint32 id = 0; id < check->names.count; id++)
    {
        ListCell *cell;

        if (nodes[id] == NIL)
            continue;
        foreach (cell, closed)
        {
            const ObjectKeywords *object = lfirst(cell);

            if (named_node(&object->properties, name_span(&check->names.names[id])) == NULL)
                nodes[id] = lappend(nodes[id], object->additional);
        }
        check->members[id].plan = plan_of_all(planner, nodes[id]);
        list_free(nodes[id]);
    }
}

/* A part with patterns must be alone. */
static Check *
merged_members(Planner *planner, const List *parts, uint32 capacity)
{
    ObjectCheck *check = CHECK_NEW(planner, ObjectCheck, NULL);
    const ObjectKeywords *first = linitial(parts);
    List **nodes = palloc0(capacity * sizeof(List *));
    List *closed = NIL;
    List *rest = NIL;
    List *key_nodes = NIL;
    ListCell *cell;

    names_init(&check->names, planner->program, capacity);
    check->members = PROGRAM_ARRAY(planner->program, Member, capacity);
    check->size.max = NO_LIMIT;
    foreach (cell, parts)
    {
        ObjectKeywords *object = lfirst(cell);

        add_names(check, nodes, object);
        check->size = range_within(check->size, object->size);
        if (limits_keys(object))
            key_nodes = lappend(key_nodes, object->property_names);
        if (!node_admits_all(object->additional))
        {
            closed = lappend(closed, object);
            rest = lappend(rest, object->additional);
        }
    }
    check->size.min = Max(check->size.min, check->required_count);
    plan_members(planner, check, nodes, closed);
    check->rest = plan_of_all(planner, rest);
    check->key_plan = key_nodes ? plan_of_all(planner, key_nodes) : NULL;

    check->pattern_count = first->pattern_count;
    check->patterns = PROGRAM_ARRAY(planner->program, PatternPlan, first->pattern_count);
    for (uint32 i = 0; i < first->pattern_count; i++)
        check->patterns[i] =
            (PatternPlan){first->patterns[i].pattern, plan_of(planner, first->patterns[i].node)};
    check->most_read =
        rest || key_nodes || first->pattern_count > 0 ? NO_LIMIT : members_worth_reading(check->names.count);
    check->base.function = object_check_function(check);
    pfree(nodes);
    return &check->base;
}

List *
checks_of_members(Planner *planner, const List *parts)
{
    List *together = NIL;
    List *alone = NIL;
    List *checks = NIL;
    int64 names = 0;
    int64 closed = 0;
    ListCell *cell;

    foreach (cell, parts)
    {
        ObjectKeywords *object = lfirst(cell);

        if (object->pattern_count > 0)
            alone = lappend(alone, object);
        else if (!asks_nothing(object))
        {
            together = lappend(together, object);
            names += name_count(object);
            closed += !node_admits_all(object->additional);
        }
    }
    if (list_length(together) > 1 && plan_afford(planner, names * (1 + closed)))
        checks = list_make1(merged_members(planner, together, (uint32) names));
    else
        alone = list_concat(together, alone);

    foreach (cell, alone)
    {
        void **check = map_at_pair(planner->checks, lfirst(cell), NULL);

        if (*check == NULL)
            *check = merged_members(planner, list_make1(lfirst(cell)), name_count(lfirst(cell)));
        checks = lappend(checks, *check);
    }
    return checks;
}

List *
checks_with_key_check(Planner *planner, List *checks, const Check *key_check)
{
    ObjectCheck *check;

    if (key_check == &check_passes)
        return checks;
    check = PROGRAM_NEW(planner->program, ObjectCheck);
    if (checks != NIL)
        *check = *(const ObjectCheck *) linitial(checks);
    else
        *check = (ObjectCheck){
            .size.max = NO_LIMIT, .most_read = members_worth_reading(0), .rest = plan_of(planner, NULL)};
    check->key_check = key_check;
    check->base.function = object_check_function(check);
    return lcons(check, list_delete_first(checks));
}
