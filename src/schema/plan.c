/*
 * A plan stands for a set of nodes, and has a check for each type of value. Knowing the type dissolves most
 * combinators: an anyOf of a string and null asks nothing of either. What is left of allOf and references is
 * merged, so that an object is read once. Merging can multiply sets, so it stops when the effort is used up.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "schema/plan.h"

/* What one node asks of values of one type. */
struct Residue
{
    List *conjuncts;       /* nodes that must hold too */
    List *checks;          /* for keywords that are not merged */
    const Check *guarded;  /* an if without an else */
    ObjectKeywords *cover; /* unevaluatedProperties, as if it were additionalProperties */
    bool has_keywords;
};

typedef struct Unfilled
{
    SchemaPlan *plan;
    List *nodes;
} Unfilled;

typedef struct Link
{
    const Check **place;
    const SchemaPlan *plan;
    Tag tag;
} Link;

static int
compare_ids(const ListCell *a, const ListCell *b)
{
    return (int) ((const SchemaNode *) lfirst(a))->id - (int) ((const SchemaNode *) lfirst(b))->id;
}

/* Sorts the nodes and drops repeats. Their addresses then serve as the set's key. */
static Span
set_key(List **nodes)
{
    int kept = 0;

    if (*nodes == NIL)
        return span_of(NULL, 0);
    list_sort(*nodes, compare_ids);
    for (int i = 0; i < list_length(*nodes); i++)
        if (i == 0 || list_nth(*nodes, i) != list_nth(*nodes, kept - 1))
            lfirst(list_nth_cell(*nodes, kept++)) = list_nth(*nodes, i);
    *nodes = list_truncate(*nodes, kept);
    return span_of(list_head(*nodes), kept * sizeof(ListCell));
}

const SchemaPlan *
plan_of_all(Planner *planner, const List *nodes)
{
    List *set = NIL;
    ListCell *cell;
    void **place;

    foreach (cell, nodes)
    {
        SchemaNode *node = lfirst(cell);

        if (node->may == 0)
        {
            set = list_make1(planner->parser->never);
            break;
        }
        if (!node_admits_all(node))
            set = lappend(set, node->same);
    }

    place = map_at_text(planner->plans, NULL, set_key(&set));
    if (*place == NULL)
    {
        Unfilled *unfilled = palloc(sizeof *unfilled);

        *unfilled = (Unfilled){PROGRAM_NEW(planner->program, SchemaPlan), set};
        planner->unfilled = lappend(planner->unfilled, unfilled);
        *place = unfilled->plan;
    }
    else
        list_free(set);
    return *place;
}

const SchemaPlan *
plan_of(Planner *planner, SchemaNode *node)
{
    if (node == NULL)
        node = planner->parser->always;
    if (node->plan == NULL)
        node->plan = plan_of_all(planner, list_make1(node));
    return node->plan;
}

void
plan_link(Planner *planner, const Check **place, SchemaNode *node, Tag tag)
{
    Link *link = palloc(sizeof *link);

    *link = (Link){place, plan_of(planner, node), tag};
    planner->links = lappend(planner->links, link);
}

static void
add_check(Residue *residue, const Check *check)
{
    if (check != NULL)
        residue->checks = lappend(residue->checks, unconstify(Check *, check));
}

static void
reduce_union(Planner *planner, Residue *residue, Union *alternatives, bool exactly_one, Tag tag)
{
    List *live = NIL;
    TagSet may;
    TagSet sure;

    union_types(alternatives, exactly_one, &may, &sure);
    if (sure & TAG_BIT(tag))
        return;
    for (uint32 i = 0; i < alternatives->branches.count; i++)
        if (alternatives->branches.nodes[i]->may & TAG_BIT(tag))
            live = lappend(live, alternatives->branches.nodes[i]);
    if (list_length(live) == 1)
        residue->conjuncts = lappend(residue->conjuncts, linitial(live));
    else
    {
        add_check(residue, check_union(planner, live, exactly_one, tag));
        if (tag == TAG_OBJECT)
            alternatives->on_objects = llast(residue->checks);
    }
}

static void
reduce_logic(Planner *planner, Residue *residue, LogicKeywords *logic, Tag tag)
{
    TagSet bit = TAG_BIT(tag);

    if (logic->negated && (logic->negated->may & bit))
        add_check(residue, check_not(planner, logic->negated, tag));
    reduce_union(planner, residue, &logic->any_of, false, tag);
    reduce_union(planner, residue, &logic->one_of, true, tag);

    if (logic->condition == NULL || (logic->then->sure & logic->otherwise->sure & bit))
        return;
    if (logic->condition->sure & bit)
        residue->conjuncts = lappend(residue->conjuncts, logic->then);
    else if (!(logic->condition->may & bit))
        residue->conjuncts = lappend(residue->conjuncts, logic->otherwise);
    else if (tag == TAG_OBJECT && (logic->otherwise->sure & bit))
        residue->guarded = check_condition(planner, logic, tag);
    else
        add_check(residue, check_condition(planner, logic, tag));
}

static void
reduce_containers(Planner *planner, Residue *residue, SchemaNode *node, Tag tag)
{
    static const JsonPointer whole_item = {0};
    const ArrayKeywords *array = tag == TAG_ARRAY ? node->array : NULL;
    const ObjectKeywords *object = tag == TAG_OBJECT ? node->object : NULL;

    if (array && array->contains)
        add_check(residue, check_contains(planner, array));
    if (array && array->unique)
        add_check(residue, check_unique(planner, &whole_item));
    for (uint32 i = 0; array && i < array->unique_at_count; i++)
        add_check(residue, check_unique(planner, &array->unique_at[i]));
    for (const Dependents *each = object ? object->dependents : NULL; each != NULL; each = each->next)
        add_check(residue, check_dependents(planner, each));
    if ((array && !node_admits_all(array->unevaluated)) || (object && !node_admits_all(object->unevaluated)))
        add_check(residue, check_unevaluated(planner, node, tag, &residue->cover));
}

/* The node may pass values of this type. */
static const Residue *
residue_of(Planner *planner, SchemaNode *node, Tag tag)
{
    Residue *residue = node->work->residues[tag];

    if (residue != NULL)
        return residue;
    node->work->residues[tag] = residue = palloc0(sizeof *residue);
    for (uint32 i = 0; i < node->all.count; i++)
        residue->conjuncts = lappend(residue->conjuncts, node->all.nodes[i]);
    if (node->constant)
        add_check(residue, check_values(planner, node->constant, tag));
    if (node->choices)
        add_check(residue, check_values(planner, node->choices, tag));
    if (node->logic)
        reduce_logic(planner, residue, node->logic, tag);
    reduce_containers(planner, residue, node, tag);
    if (node->rules)
        add_check(residue, check_rules(planner, node->rules, tag));
    residue->has_keywords = residue->checks || residue->guarded || (node_constrains(node) & TAG_BIT(tag));
    return residue;
}

static List *
object_checks(Planner *planner, const List *parts)
{
    List *keywords = NIL;
    List *guards = NIL;
    List *guarded = NIL;
    const Check *cases;
    ListCell *cell;

    foreach (cell, parts)
    {
        const SchemaNode *node = lfirst(cell);
        const Residue *residue = node->work->residues[TAG_OBJECT];

        if (node->object)
            keywords = lappend(keywords, node->object);
        if (residue->cover)
            keywords = lappend(keywords, residue->cover);
        if (residue->guarded)
        {
            guards = lappend(guards, node->logic->condition);
            guarded = lappend(guarded, unconstify(Check *, residue->guarded));
        }
    }
    cases = check_cases(planner, guards, guarded);
    return list_concat(checks_of_members(planner, keywords),
                       cases ? list_make1(unconstify(Check *, cases)) : guarded);
}

/* The check for the parts' own keywords. */
static const Check *
check_of_parts(Planner *planner, List *parts, Tag tag)
{
    const void *owner = (const void *) (uintptr_t) tag;
    Span key = set_key(&parts);
    const Check *check = map_get_text(planner->checks, owner, key);
    List *checks;
    ListCell *cell;

    if (check != NULL)
        return check;
    checks = tag == TAG_STRING   ? checks_of_strings(planner, parts)
             : tag == TAG_NUMBER ? checks_of_numbers(planner, parts)
             : tag == TAG_ARRAY  ? checks_of_items(planner, parts)
             : tag == TAG_OBJECT ? object_checks(planner, parts)
                                 : NIL;
    foreach (cell, parts)
        checks = list_concat(checks, ((const SchemaNode *) lfirst(cell))->work->residues[tag]->checks);
    planner->effort_left -= list_length(checks);
    check = check_all(planner, checks);
    *map_at_text(planner->checks, owner, key) = unconstify(Check *, check);
    return check;
}

static const Check *
merged_check(Planner *planner, const List *nodes, Tag tag)
{
    uint64 gathering = ++planner->last_gathering;
    List *pending = list_copy(nodes);
    List *parts = NIL;

    for (int i = 0; i < list_length(pending); i++)
    {
        SchemaNode *node = ((SchemaNode *) list_nth(pending, i))->same;
        const Residue *residue;

        CHECK_FOR_INTERRUPTS();
        planner->effort_left--;
        if (!(node->may & TAG_BIT(tag)))
            return &check_fails;
        if ((node->sure & TAG_BIT(tag)) || node->work->gathered == gathering)
            continue;
        node->work->gathered = gathering;
        residue = residue_of(planner, node, tag);
        pending = list_concat(pending, residue->conjuncts);
        if (residue->has_keywords)
            parts = lappend(parts, node);
    }
    list_free(pending);
    return check_of_parts(planner, parts, tag);
}

/* Leaves other nodes to their own plans, and so costs no more than the node is large. */
static const Check *
unmerged_check(Planner *planner, const List *nodes, Tag tag)
{
    const Check *own = &check_passes;
    List *checks;
    ListCell *cell;

    if (list_length(nodes) == 1)
    {
        const Residue *residue = residue_of(planner, linitial(nodes), tag);

        own = check_of_parts(planner, list_copy(nodes), tag);
        nodes = residue->conjuncts;
    }
    checks = list_make1(unconstify(Check *, own));
    foreach (cell, nodes)
        if (!(((const SchemaNode *) lfirst(cell))->sure & TAG_BIT(tag)))
            checks = lappend(checks, unconstify(Check *, check_linked(planner, lfirst(cell), tag)));
    return check_all(planner, checks);
}

static void
fill(Planner *planner, SchemaPlan *plan, const List *nodes)
{
    TagSet may = ALL_TAGS;
    TagSet sure = ALL_TAGS;
    ListCell *cell;

    foreach (cell, nodes)
    {
        may &= ((const SchemaNode *) lfirst(cell))->may;
        sure &= ((const SchemaNode *) lfirst(cell))->sure;
    }
    for (Tag tag = 0; tag < TAG_COUNT; tag++)
    {
        plan->on[tag] = !(may & TAG_BIT(tag))      ? &check_fails
                        : sure & TAG_BIT(tag)      ? &check_passes
                        : planner->effort_left > 0 ? merged_check(planner, nodes, tag)
                                                   : unmerged_check(planner, nodes, tag);
        if (plan->on[tag] == &check_passes)
            sure |= TAG_BIT(tag);
    }
    plan->passing = raw_entry_set(sure);
    plan->refuses_all = may == 0;
}

static void
fill_all(Planner *planner)
{
    for (int i = 0; i < list_length(planner->unfilled); i++)
    {
        const Unfilled *unfilled = list_nth(planner->unfilled, i);

        CHECK_FOR_INTERRUPTS();
        fill(planner, unfilled->plan, unfilled->nodes);
    }
    planner->unfilled = NIL;
}

void
schema_plan(Parser *parser, int64 effort)
{
    Planner planner = {parser, parser->program, map_new(), map_new(), .effort_left = effort};
    ListCell *cell;

    parser->program->plan = plan_of(&planner, parser->program->root);
    fill_all(&planner);

    /* The report asks for verdicts on subschemas that were merged away. They get the effort that is left. */
    plan_of(&planner, parser->always);
    foreach (cell, parser->nodes)
        if (((const SchemaNode *) lfirst(cell))->work->uses > 0)
            plan_of(&planner, lfirst(cell));
    fill_all(&planner);

    foreach (cell, planner.links)
    {
        const Link *link = lfirst(cell);

        *link->place = link->plan->on[link->tag];
    }
}
