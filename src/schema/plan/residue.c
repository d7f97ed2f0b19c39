/* Knowing a value's type dissolves most combinators: an anyOf of a string and null asks nothing of either. */
#include "postgres.h"

#include "schema/plan/plan.h"

static void
add_check(Residue *residue, const Check *check)
{
    if (check != NULL)
        residue->checks = lappend(residue->checks, unconstify(Check *, check));
}

/* For a check that passes the value on to these nodes. */
static void
add_check_of(Residue *residue, const Check *check, Tag tag, SchemaNode *const *nodes, uint32 count)
{
    bool keys_decide = tag == TAG_OBJECT;

    for (uint32 i = 0; i < count; i++)
        keys_decide = keys_decide && !nodes[i]->reads_values;
    if (keys_decide)
        residue->key_checks = lappend(residue->key_checks, unconstify(Check *, check));
    else
        add_check(residue, check);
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
        const Check *check = check_union(planner, live, exactly_one, tag);

        add_check_of(residue, check, tag, alternatives->branches.nodes, alternatives->branches.count);
        if (tag == TAG_OBJECT)
            alternatives->on_objects = check;
    }
}

static void
reduce_logic(Planner *planner, Residue *residue, LogicKeywords *logic, Tag tag)
{
    TagSet bit = TAG_BIT(tag);

    if (logic->negated && (logic->negated->may & bit))
        add_check_of(residue, check_not(planner, logic->negated, tag), tag, &logic->negated, 1);
    reduce_union(planner, residue, &logic->any_of, false, tag);
    reduce_union(planner, residue, &logic->one_of, true, tag);

    if (logic->condition == NULL || (logic->then->sure & logic->otherwise->sure & bit))
        return;
    if (logic->condition->sure & bit)
        residue->conjuncts = lappend(residue->conjuncts, logic->then);
    else if (!(logic->condition->may & bit))
        residue->conjuncts = lappend(residue->conjuncts, logic->otherwise);
    else if (tag == TAG_OBJECT && (logic->otherwise->sure & bit) && logic->condition->reads_values)
        residue->guarded = check_condition(planner, logic, tag);
    else
        add_check_of(residue, check_condition(planner, logic, tag), tag,
                     (SchemaNode *[]){logic->condition, logic->then, logic->otherwise}, 3);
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
        add_check_of(residue, check_dependents(planner, each), tag, each->named.nodes,
                     each->named.names.count);
    if ((array && !node_admits_all(array->unevaluated)) || (object && !node_admits_all(object->unevaluated)))
        add_check(residue, check_unevaluated(planner, node, tag, &residue->cover));
}

const Residue *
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
    residue->has_keywords =
        residue->checks || residue->key_checks || residue->guarded || (node_constrains(node) & TAG_BIT(tag));
    return residue;
}
