/*
 * unevaluatedProperties and unevaluatedItems. Names that allOf and references evaluate are known when
 * compiling, and make a cover: a schema with those properties, and the keyword as additionalProperties. Only
 * where a branch may evaluate more, and the cover fails, is the schema walked to mark what is evaluated.
 */
#include "postgres.h"

#include "schema/plan/judge.h"
#include "schema/plan/plan.h"

#define MAX_FLAGS_ON_STACK 64

typedef struct UnevaluatedCheck
{
    Check base;
    Tag tag;
    SchemaNode *node;
    const SchemaPlan *plan;
    const Check *cover;
} UnevaluatedCheck;

typedef struct Marking
{
    RawValue container;
    bool *evaluated;
    uint64 stamp;
    Run *run;
} Marking;

static void mark_node(Marking *marking, SchemaNode *node);

static void
mark_first(Marking *marking, uint32 count)
{
    count = Min(count, raw_count(marking->container));
    run_spend(marking->run, count / 64);
    memset(marking->evaluated, true, count);
}

static void
mark_items(Marking *marking, const ArrayKeywords *array, bool outermost)
{
    RawCursor items = raw_children(marking->container);

    mark_first(marking, array->rest || (array->unevaluated && !outermost) ? NO_LIMIT : array->prefix.count);
    for (uint32 i = 0; array->contains_evaluates && i < raw_count(marking->container); i++)
    {
        RawValue item = raw_next(&items);

        marking->evaluated[i] |= node_admits(array->contains, item, marking->run);
    }
}

static void
mark_members(Marking *marking, const ObjectKeywords *object, bool outermost)
{
    const NameTable *names = &object->properties.names;
    RawCursor keys = raw_children(marking->container);

    if (object->additional || (object->unevaluated && !outermost))
    {
        mark_first(marking, NO_LIMIT);
        return;
    }
    if (raw_count(marking->container) > members_worth_reading(names->count) && object->pattern_count == 0 &&
        !object->dependents)
    {
        run_spend(marking->run, members_worth_reading(names->count));
        for (uint32 i = 0; i < names->count; i++)
        {
            uint32 at = raw_key_index(marking->container, name_span(&names->names[i]));

            if (at != RAW_NO_KEY)
                marking->evaluated[at] = true;
        }
        return;
    }
    run_spend(marking->run, raw_count(marking->container));
    for (uint32 at = 0; at < raw_count(marking->container); at++)
    {
        Span key = raw_next_key(&keys);
        bool evaluated = marking->evaluated[at] || names_find(names, key) != NULL;

        for (uint32 i = 0; i < object->pattern_count && !evaluated; i++)
            evaluated = string_matches(key, object->patterns[i].pattern, marking->run);
        marking->evaluated[at] = evaluated;
        for (const Dependents *each = object->dependents; each != NULL; each = each->next)
            mark_node(marking, named_node(&each->named, key));
    }
}

/* If no branch holds, the union has its own violation. All of its branches then count. */
static void
mark_union(Marking *marking, const Union *alternatives)
{
    NodeList branches = alternatives->branches;
    SchemaNode *sole = marking->container.type == RAW_OBJECT
                           ? union_sole_candidate(alternatives, marking->container, marking->run)
                           : NULL;
    bool held = sole != NULL;

    mark_node(marking, sole);
    for (uint32 i = 0; i < branches.count && sole == NULL; i++)
    {
        if (node_admits(branches.nodes[i], marking->container, marking->run))
        {
            held = true;
            mark_node(marking, branches.nodes[i]);
        }
    }
    for (uint32 i = 0; i < branches.count && !held; i++)
        mark_node(marking, branches.nodes[i]);
}

static void
mark_keywords(Marking *marking, const SchemaNode *node, bool outermost)
{
    const LogicKeywords *logic = node->logic;

    run_spend(marking->run, 1 + node->all.count);
    if (node->array && marking->container.type == RAW_ARRAY)
        mark_items(marking, node->array, outermost);
    if (node->object && marking->container.type == RAW_OBJECT)
        mark_members(marking, node->object, outermost);
    for (uint32 i = 0; i < node->all.count; i++)
        mark_node(marking, node->all.nodes[i]);
    if (logic == NULL)
        return;

    mark_union(marking, &logic->any_of);
    mark_union(marking, &logic->one_of);
    if (logic->condition && node_admits(logic->condition, marking->container, marking->run))
    {
        mark_node(marking, logic->condition);
        mark_node(marking, logic->then);
    }
    else
        mark_node(marking, logic->otherwise);
}

static void
mark_node(Marking *marking, SchemaNode *node)
{
    if (node == NULL || !(node->evaluates & TAG_BIT(raw_tag(marking->container))) ||
        node->same->marked == marking->stamp)
        return;
    mark_keywords(marking, node->same, false);
    /* Stamped only now, because a marking nested in this one may overwrite the stamp. */
    node->same->marked = marking->stamp;
}

void
mark_evaluated(SchemaNode *node, RawValue container, bool *evaluated, Run *run)
{
    Marking marking = {container, evaluated, ++run->program->last_stamp, run};

    mark_keywords(&marking, node, true);
}

NESTING_CHECK(run_unevaluated, CONTAINER_STEPS)
{
    const UnevaluatedCheck *rest = (const UnevaluatedCheck *) check;
    RawValue container = raw_of_tag(rest->tag, data, len);
    uint32 count = raw_count(container);
    bool few[MAX_FLAGS_ON_STACK] = {0};
    bool *evaluated;
    RawCursor values;
    bool passes = true;

    if (rest->cover && check_holds(rest->cover, data, len, run))
        return true;
    evaluated = count <= MAX_FLAGS_ON_STACK ? few : palloc0(count);
    mark_evaluated(rest->node, container, evaluated, run);
    values = rest->tag == TAG_OBJECT ? raw_values(container) : raw_children(container);
    for (uint32 i = 0; i < count && passes; i++)
        passes = plan_admits_next(rest->plan, evaluated[i] ? raw_entry_set(ALL_TAGS) : rest->plan->passing,
                                  &values, run);
    if (evaluated != few)
        pfree(evaluated);
    return passes;
}

static bool
any_evaluates_members(SchemaNode *const *nodes, uint32 count)
{
    for (uint32 i = 0; i < count; i++)
        if (nodes[i] != NULL && (nodes[i]->evaluates & TAG_BIT(TAG_OBJECT)))
            return true;
    return false;
}

static bool
branch_evaluates_members(const SchemaNode *node)
{
    const LogicKeywords *logic = node->logic;

    for (const Dependents *each = node->object ? node->object->dependents : NULL; each; each = each->next)
        if (any_evaluates_members(each->named.nodes, each->named.names.count))
            return true;
    return logic &&
           (any_evaluates_members(logic->any_of.branches.nodes, logic->any_of.branches.count) ||
            any_evaluates_members(logic->one_of.branches.nodes, logic->one_of.branches.count) ||
            any_evaluates_members((SchemaNode *[]){logic->condition, logic->then, logic->otherwise}, 3));
}

static ObjectKeywords *
new_cover(Planner *planner, const List *objects, uint32 names, uint32 patterns)
{
    ObjectKeywords *cover = palloc0(sizeof *cover);
    ListCell *cell;

    cover->size.max = NO_LIMIT;
    names_init(&cover->properties.names, planner->program, names);
    cover->properties.nodes = palloc(names * sizeof(SchemaNode *));
    cover->patterns = palloc(patterns * sizeof(PatternNode));
    foreach (cell, objects)
    {
        const ObjectKeywords *object = lfirst(cell);
        NamedNodes *known = &cover->properties;

        for (uint32 i = 0; i < object->properties.names.count; i++)
            known->nodes[names_add(&known->names, name_span(&object->properties.names.names[i]),
                                   known->names.count)] = planner->parser->always;
        for (uint32 i = 0; i < object->pattern_count; i++)
            cover->patterns[cover->pattern_count++] =
                (PatternNode){object->patterns[i].pattern, planner->parser->always};
    }
    return cover;
}

/* Returns whether the cover says all. A NULL cover then means that every member is evaluated. */
static bool
find_cover(Planner *planner, SchemaNode *node, ObjectKeywords **cover)
{
    List *objects = NIL;
    uint32 names = 0;
    uint32 patterns = 0;
    bool complete = true;
    ListCell *cell;

    if (planner->effort_left <= 0)
        return false;
    foreach (cell, node_conjuncts(planner->program, node))
    {
        const SchemaNode *conjunct = lfirst(cell);
        ObjectKeywords *object = conjunct->object;

        planner->effort_left -= 1 + list_length(conjunct->work->in_place);
        complete = complete && !branch_evaluates_members(conjunct);
        if (object == NULL)
            continue;
        if (object->additional || (object->unevaluated && conjunct != node))
            return true;
        objects = lappend(objects, object);
        names += object->properties.names.count;
        patterns += object->pattern_count;
    }
    if (!plan_afford(planner, names + patterns))
        return false;
    *cover = new_cover(planner, objects, names, patterns);
    (*cover)->additional = node->object->unevaluated;
    return complete;
}

const Check *
check_unevaluated(Planner *planner, SchemaNode *node, Tag tag, ObjectKeywords **cover)
{
    UnevaluatedCheck *check;

    if (tag == TAG_OBJECT && find_cover(planner, node, cover))
        return NULL;
    check = CHECK_NEW(planner, UnevaluatedCheck, run_unevaluated);
    check->tag = tag;
    check->node = node;
    check->plan = plan_of(planner, tag == TAG_OBJECT ? node->object->unevaluated : node->array->unevaluated);
    if (*cover != NULL)
        check->cover = check_all(planner, checks_of_members(planner, list_make1(*cover)));
    *cover = NULL;
    return &check->base;
}
