/* Checks of an array's size and items. */
#include "postgres.h"

#include "schema/plan/judge.h"
#include "schema/plan/plan.h"

typedef struct ItemsCheck
{
    Check base;
    CountRange size;
    const SchemaPlan *rest; /* NULL if nothing is asked */
    uint32 prefix_count;
    const SchemaPlan **prefix;
} ItemsCheck;

typedef struct ContainsCheck
{
    Check base;
    CountRange count;
    const SchemaPlan *plan;
} ContainsCheck;

static bool
run_size(const Check *check, const char *data, uint32 len, Run *run)
{
    return range_has(((const ItemsCheck *) check)->size, raw_count((RawValue){data, len, RAW_ARRAY}));
}

NESTING_CHECK(run_list, CONTAINER_STEPS)
{
    const ItemsCheck *items = (const ItemsCheck *) check;
    RawValue array = {data, len, RAW_ARRAY};

    return range_has(items->size, raw_count(array)) &&
           plan_admits_each(items->rest, raw_children(array), raw_count(array), run);
}

NESTING_CHECK(run_tuple, CONTAINER_STEPS)
{
    const ItemsCheck *items = (const ItemsCheck *) check;
    RawValue array = {data, len, RAW_ARRAY};
    RawCursor cursor = raw_children(array);
    uint32 count = raw_count(array);
    uint32 in_prefix = Min(count, items->prefix_count);

    if (!range_has(items->size, count))
        return false;
    for (uint32 i = 0; i < in_prefix; i++)
        if (!plan_admits_next(items->prefix[i], items->prefix[i]->passing, &cursor, run))
            return false;
    return items->rest == NULL || plan_admits_each(items->rest, cursor, count - in_prefix, run);
}

/* What the parts ask of the item at an index. */
static List *
nodes_at(const List *arrays, uint32 index)
{
    List *nodes = NIL;
    ListCell *cell;

    foreach (cell, arrays)
    {
        const ArrayKeywords *array = lfirst(cell);
        SchemaNode *node = index < array->prefix.count ? array->prefix.nodes[index] : array->rest;

        if (!node_admits_all(node))
            nodes = lappend(nodes, node);
    }
    return nodes;
}

static Check *
merged_items(Planner *planner, const List *arrays, uint32 prefix_count)
{
    ItemsCheck *check = CHECK_NEW(planner, ItemsCheck, run_size);
    List *rest = nodes_at(arrays, prefix_count);
    ListCell *cell;

    check->size.max = NO_LIMIT;
    foreach (cell, arrays)
        check->size = range_within(check->size, ((const ArrayKeywords *) lfirst(cell))->size);
    if (rest != NIL)
    {
        check->base.function = run_list;
        check->rest = plan_of_all(planner, rest);
    }
    if (prefix_count > 0)
    {
        check->base.function = run_tuple;
        check->prefix_count = prefix_count;
        check->prefix = PROGRAM_ARRAY(planner->program, const SchemaPlan *, prefix_count);
        for (uint32 i = 0; i < prefix_count; i++)
            check->prefix[i] = plan_of_all(planner, nodes_at(arrays, i));
    }
    return &check->base;
}

List *
checks_of_items(Planner *planner, const List *parts)
{
    List *arrays = NIL;
    List *checks = NIL;
    uint32 prefix_count = 0;
    ListCell *cell;

    foreach (cell, parts)
    {
        ArrayKeywords *array = ((const SchemaNode *) lfirst(cell))->array;

        if (array && (range_limits(array->size) || array->prefix.count > 0 || !node_admits_all(array->rest)))
        {
            arrays = lappend(arrays, array);
            prefix_count = Max(prefix_count, array->prefix.count);
        }
    }
    if (list_length(arrays) > 1 && plan_afford(planner, (int64) prefix_count * list_length(arrays)))
        return list_make1(merged_items(planner, arrays, prefix_count));

    foreach (cell, arrays)
    {
        ArrayKeywords *array = lfirst(cell);
        void **alone = map_at_pair(planner->checks, array, NULL);

        if (*alone == NULL)
            *alone = merged_items(planner, list_make1(array), array->prefix.count);
        checks = lappend(checks, *alone);
    }
    return checks;
}

uint32
items_admitted(const SchemaPlan *plan, RawValue array, uint32 enough, Run *run)
{
    RawCursor cursor = raw_children(array);
    uint32 admitted = 0;

    for (uint32 left = raw_count(array); left > 0 && admitted < enough; left--)
        admitted += plan_admits_next(plan, plan->passing, &cursor, run);
    return admitted;
}

NESTING_CHECK(run_contains, CONTAINER_STEPS)
{
    const ContainsCheck *contains = (const ContainsCheck *) check;
    uint32 enough = contains->count.max == NO_LIMIT ? contains->count.min : contains->count.max + 1;

    return range_has(contains->count,
                     items_admitted(contains->plan, (RawValue){data, len, RAW_ARRAY}, enough, run));
}

const Check *
check_contains(Planner *planner, const ArrayKeywords *array)
{
    ContainsCheck *check = CHECK_NEW(planner, ContainsCheck, run_contains);

    check->count = array->contained;
    check->plan = plan_of(planner, array->contains);
    return &check->base;
}
