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

/* A list whose items pass or fail by their types alone. */
static bool
run_typed_list(const Check *check, const char *data, uint32 len, Run *run)
{
    const ItemsCheck *items = (const ItemsCheck *) check;
    RawValue array = {data, len, RAW_ARRAY};
    RawCursor cursor = raw_children(array);
    uint32 passing = items->rest->passing;

    if (unlikely((run->fuel -= CONTAINER_STEPS) < 0))
        return run_paused(check, data, len, run, run_list_resumed);
    for (uint32 left = raw_count(array); left > 0; left--)
        if (!raw_entry_in(raw_step(&cursor), passing))
            return false;
    return range_has(items->size, raw_count(array));
}

static pg_attribute_always_inline bool
next_number_is_sure(const SchemaPlan *plan, RawCursor *cursor)
{
    RawEntry entry = raw_step(cursor);
    RawValue number = raw_entry_value(cursor, entry, RAW_NUMBER);

    return likely(raw_entry_tag(entry) == TAG_NUMBER) &&
           (likely(number_is_well_inside(&plan->numbers, number)) || number_is_sure(&plan->numbers, number));
}

/* This and the next are for arrays of numbers. They call nothing, and leave any doubt to the full check. */
static bool
run_number_list(const Check *check, const char *data, uint32 len, Run *run)
{
    const ItemsCheck *items = (const ItemsCheck *) check;
    RawValue array = {data, len, RAW_ARRAY};
    RawCursor cursor = raw_children(array);

    if (unlikely((run->fuel -= CONTAINER_STEPS) < 0))
        return run_paused(check, data, len, run, run_list_resumed);
    while (cursor.entry < cursor.base)
        if (!next_number_is_sure(items->rest, &cursor))
            return run_list_resumed(check, data, len, run);
    return range_has(items->size, raw_count(array));
}

static bool
run_number_tuple(const Check *check, const char *data, uint32 len, Run *run)
{
    const ItemsCheck *items = (const ItemsCheck *) check;
    RawValue array = {data, len, RAW_ARRAY};
    RawCursor cursor = raw_children(array);

    if (unlikely(raw_count(array) > items->prefix_count || run->fuel < CONTAINER_STEPS))
        return run_tuple(check, data, len, run);
    run->fuel -= CONTAINER_STEPS;
    for (const SchemaPlan **plan = items->prefix; cursor.entry < cursor.base; plan++)
        if (!next_number_is_sure(*plan, &cursor))
            return run_tuple_resumed(check, data, len, run);
    return range_has(items->size, raw_count(array));
}

typedef enum ItemSort
{
    ITEMS_TYPED, /* their types decide */
    ITEMS_NUMBERS,
    ITEMS_MIXED
} ItemSort;

static ItemSort
sort_of_items(const List *nodes)
{
    TagSet may;
    TagSet sure;

    nodes_types(nodes, &may, &sure);
    if (may == sure && !(may & CONTAINER_TAGS))
        return ITEMS_TYPED;
    return may == TAG_BIT(TAG_NUMBER) ? ITEMS_NUMBERS : ITEMS_MIXED;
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
        ItemSort sort = sort_of_items(rest);

        check->base.function = sort == ITEMS_TYPED     ? run_typed_list
                               : sort == ITEMS_NUMBERS ? run_number_list
                                                       : run_list;
        check->rest = plan_of_all(planner, rest);
    }
    if (prefix_count > 0)
    {
        check->base.function = run_number_tuple;
        check->prefix_count = prefix_count;
        check->prefix = PROGRAM_ARRAY(planner->program, const SchemaPlan *, prefix_count);
        for (uint32 i = 0; i < prefix_count; i++)
        {
            List *nodes = nodes_at(arrays, i);

            check->prefix[i] = plan_of_all(planner, nodes);
            if (sort_of_items(nodes) != ITEMS_NUMBERS)
                check->base.function = run_tuple;
        }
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
