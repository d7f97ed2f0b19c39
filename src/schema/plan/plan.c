/*
 * Making the plans of a program.
 *
 * A plan stands for a set of nodes, and has a check for each type of value. The nodes of allOf and of
 * references are merged, so that an object is read once. Merging can multiply the sets, so it stops when the
 * effort is used up.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "schema/plan/plan.h"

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

static List *
object_checks(Planner *planner, const List *parts)
{
    List *keywords = NIL;
    List *key_checks = NIL;
    List *conditions = NIL;
    List *guarded = NIL;
    ListCell *cell;

    foreach (cell, parts)
    {
        const SchemaNode *node = lfirst(cell);
        const Residue *residue = node->work->residues[TAG_OBJECT];

        key_checks = list_concat(key_checks, residue->key_checks);
        if (node->object)
            keywords = lappend(keywords, node->object);
        if (residue->cover)
            keywords = lappend(keywords, residue->cover);
        if (residue->guarded)
        {
            conditions = lappend(conditions, node->logic);
            guarded = lappend(guarded, unconstify(Check *, residue->guarded));
        }
    }
    return list_concat(
        checks_with_key_check(planner, checks_of_members(planner, keywords), check_all(planner, key_checks)),
        checks_of_cases(planner, conditions, guarded));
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

void
nodes_types(const List *nodes, TagSet *may, TagSet *sure)
{
    ListCell *cell;

    *may = *sure = ALL_TAGS;
    foreach (cell, nodes)
    {
        *may &= ((const SchemaNode *) lfirst(cell))->may;
        *sure &= ((const SchemaNode *) lfirst(cell))->sure;
    }
}

static void
fill(Planner *planner, SchemaPlan *plan, const List *nodes)
{
    TagSet may;
    TagSet sure;

    nodes_types(nodes, &may, &sure);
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
    plan->string_bytes = check_sure_bytes(plan->on[TAG_STRING]);
    plan->numbers = check_sure_numbers(plan->on[TAG_NUMBER]);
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
