/*
 * Whether a value must stay out of messages. It must if writeOnly or the format password is in any subschema
 * that could apply to it or to a container around it, and not only in the one that it fails.
 */
#include "postgres.h"

#include "schema/report/report.h"

typedef struct Applying
{
    List *nodes;
    uint64 stamp;
    bool is_secret;
} Applying;

static void
add_node(Applying *applying, SchemaNode *node)
{
    if (node == NULL || node->listed == applying->stamp)
        return;
    node->listed = applying->stamp;
    applying->nodes = lappend(applying->nodes, node);
    applying->is_secret |= node->is_secret;
}

static void
add_nodes(Applying *applying, SchemaNode *const *nodes, uint32 count, Run *run)
{
    run_spend(run, count);
    for (uint32 i = 0; i < count; i++)
        add_node(applying, nodes[i]);
}

/* What the node applies to the same value. */
static void
add_in_place(Applying *applying, const SchemaNode *node, Run *run)
{
    const LogicKeywords *logic = node->logic;

    add_nodes(applying, node->all.nodes, node->all.count, run);
    if (logic != NULL)
    {
        add_nodes(applying, logic->any_of.branches.nodes, logic->any_of.branches.count, run);
        add_nodes(applying, logic->one_of.branches.nodes, logic->one_of.branches.count, run);
        add_nodes(applying, (SchemaNode *[]){logic->negated, logic->condition, logic->then, logic->otherwise},
                  4, run);
    }
    for (const Dependents *each = node->object ? node->object->dependents : NULL; each != NULL;
         each = each->next)
        add_nodes(applying, each->named.nodes, each->named.names.count, run);
}

static void
add_for_member(Applying *applying, const ObjectKeywords *object, Span key, Run *run)
{
    SchemaNode *declared = named_node(&object->properties, key);
    bool known = declared != NULL;

    add_node(applying, declared);
    for (uint32 i = 0; i < object->pattern_count; i++)
    {
        if (!string_matches(key, object->patterns[i].pattern, run))
            continue;
        known = true;
        add_node(applying, object->patterns[i].node);
    }
    if (!known)
        add_node(applying, object->additional ? object->additional : object->unevaluated);
}

static void
add_for_item(Applying *applying, const ArrayKeywords *array, uint32 index)
{
    add_node(applying, index < array->prefix.count ? array->prefix.nodes[index]
                       : array->rest               ? array->rest
                                                   : array->unevaluated);
    add_node(applying, array->contains);
}

static const Applying *
applying_to(const Spot *spot)
{
    Run *run = spot->secrets->run;
    Applying *applying = map_get_pair(spot->secrets->applying, spot->id, NULL);
    const Applying *around;
    ListCell *cell;

    if (applying != NULL)
        return applying;
    schema_check_depth();
    around = spot->parent ? applying_to(spot->parent) : NULL;
    if (around != NULL && around->is_secret)
        return around;

    applying = palloc(sizeof *applying);
    *applying = (Applying){NIL, ++run->program->last_stamp};
    if (around == NULL)
        add_node(applying, run->program->root);
    foreach (cell, around ? around->nodes : NIL)
    {
        const SchemaNode *node = lfirst(cell);

        run_spend(run, 1);
        if (spot->step->key != NULL && node->object != NULL)
            add_for_member(applying, node->object, *spot->step->key, run);
        else if (spot->step->key == NULL && node->array != NULL)
            add_for_item(applying, node->array, spot->step->index);
    }
    /* The list grows as it is read. */
    foreach (cell, applying->nodes)
        add_in_place(applying, lfirst(cell), run);
    *map_at_pair(spot->secrets->applying, spot->id, NULL) = applying;
    return applying;
}

bool
spot_is_secret(const Spot *spot)
{
    MemoryContext before;
    bool is_secret;

    if (spot->in_token || spot->secrets == NULL)
        return spot->in_token;
    before = MemoryContextSwitchTo(run_memory(spot->secrets->run));
    is_secret = applying_to(spot->step ? spot : spot->parent ? spot->parent : spot)->is_secret;
    MemoryContextSwitchTo(before);
    return is_secret;
}
