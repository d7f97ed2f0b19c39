/* What can be said of each node without a value: above all, which types surely pass it and which surely fail.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "schema/parse/parse.h"

/* NodeWork.visit counts the nodes of in_place that have been visited, from 1. */
#define UNVISITED 0
#define CONCLUDED (-1)

#define SINGLE_VALUE_TAGS (BOOLEAN_TAGS | TAG_BIT(TAG_NULL))

/* A child that is not concluded yet, as in a recursive schema, counts as one that may refuse something. */
static bool
all_admit_all(SchemaNode *const *nodes, uint32 count)
{
    for (uint32 i = 0; i < count; i++)
        if (!node_admits_all(nodes[i]))
            return false;
    return true;
}

static bool
constrains_arrays(const ArrayKeywords *array)
{
    return range_limits(array->size) || array->contains || array->unique || array->unique_at_count > 0 ||
           !node_admits_all(array->rest) || !node_admits_all(array->unevaluated) ||
           !all_admit_all(array->prefix.nodes, array->prefix.count);
}

static bool
constrains_objects(const ObjectKeywords *object)
{
    for (uint32 i = 0; i < object->pattern_count; i++)
        if (!node_admits_all(object->patterns[i].node))
            return true;
    return range_limits(object->size) || object->required.count > 0 || object->dependents ||
           (object->property_names && !(object->property_names->sure & TAG_BIT(TAG_STRING))) ||
           !node_admits_all(object->additional) || !node_admits_all(object->unevaluated) ||
           !all_admit_all(object->properties.nodes, object->properties.names.count);
}

TagSet
node_constrains(const SchemaNode *node)
{
    TagSet tags = node->rules ? ALL_TAGS : 0;

    if (node->constant || node->choices)
        tags |= ALL_TAGS & ~SINGLE_VALUE_TAGS;
    if (node->number || node->wholeness != ANY_NUMBER)
        tags |= TAG_BIT(TAG_NUMBER);
    if (node->string)
        tags |= TAG_BIT(TAG_STRING);
    if (node->array && constrains_arrays(node->array))
        tags |= TAG_BIT(TAG_ARRAY);
    if (node->object && constrains_objects(node->object))
        tags |= TAG_BIT(TAG_OBJECT);
    return tags;
}

void
union_types(const Union *alternatives, bool exactly_one, TagSet *may, TagSet *sure)
{
    TagSet may_twice = 0;
    TagSet sure_twice = 0;

    *may = *sure = alternatives->branches.count == 0 ? ALL_TAGS : 0;
    for (uint32 i = 0; i < alternatives->branches.count; i++)
    {
        const SchemaNode *branch = alternatives->branches.nodes[i];

        may_twice |= *may & branch->may;
        sure_twice |= *sure & branch->sure;
        *may |= branch->may;
        *sure |= branch->sure;
    }
    if (exactly_one)
    {
        *may &= ~sure_twice;
        *sure &= ~may_twice;
    }
}

static void
narrow(SchemaNode *node, int may, int sure)
{
    node->may &= may;
    node->sure &= sure;
}

static void
conclude_logic(SchemaNode *node, const LogicKeywords *logic)
{
    const SchemaNode *condition = logic->condition;
    TagSet may;
    TagSet sure;

    union_types(&logic->any_of, false, &may, &sure);
    narrow(node, may, sure);
    union_types(&logic->one_of, true, &may, &sure);
    narrow(node, may, sure);
    if (logic->negated)
        narrow(node, ~logic->negated->sure, ~logic->negated->may);
    if (condition)
        narrow(node, (condition->may & logic->then->may) | (~condition->sure & logic->otherwise->may),
               (~condition->may | logic->then->sure) & (condition->sure | logic->otherwise->sure));
}

static TagSet
own_evaluation(const SchemaNode *node)
{
    const ArrayKeywords *array = node->array;
    const ObjectKeywords *object = node->object;
    TagSet tags = 0;

    if (array && (array->prefix.count > 0 || array->rest || array->unevaluated || array->contains_evaluates))
        tags |= TAG_BIT(TAG_ARRAY);
    if (object && (object->properties.names.count + object->pattern_count > 0 || object->additional ||
                   object->unevaluated))
        tags |= TAG_BIT(TAG_OBJECT);
    return tags;
}

static bool
reads_own_values(const SchemaNode *node)
{
    const ObjectKeywords *object = node->object;

    return node->constant || node->choices || node->rules ||
           (object && (object->pattern_count > 0 || object->additional || object->unevaluated ||
                       !all_admit_all(object->properties.nodes, object->properties.names.count)));
}

/* All of the node's in_place are concluded. */
static void
conclude(SchemaNode *node)
{
    TagSet constrained = node_constrains(node);
    ListCell *cell;

    node->may = node->types & (node->constant ? node->constant->tags : ALL_TAGS) &
                (node->choices ? node->choices->tags : ALL_TAGS);
    node->sure = node->may & ~constrained;
    node->pin = node->constant ? node->constant : node->choices;
    node->implied_wholeness = node->wholeness;
    node->evaluates = own_evaluation(node);
    if (node->all.count == 1 && node->sure == ALL_TAGS && node->evaluates == 0 && node->logic == NULL)
        node->same = node->all.nodes[0]->same;

    for (uint32 i = 0; i < node->all.count; i++)
    {
        const SchemaNode *conjunct = node->all.nodes[i];

        narrow(node, conjunct->may, conjunct->sure);
        node->implied_wholeness = Max(node->implied_wholeness, conjunct->implied_wholeness);
        if (conjunct->pin && (node->pin == NULL || conjunct->pin->count < node->pin->count))
            node->pin = conjunct->pin;
    }
    if (node->logic)
        conclude_logic(node, node->logic);
    node->reads_values = reads_own_values(node);
    foreach (cell, node->work->in_place)
    {
        node->evaluates |= ((const SchemaNode *) lfirst(cell))->evaluates;
        node->reads_values |= ((const SchemaNode *) lfirst(cell))->reads_values;
    }
}

/* The circle is the top of the stack, and one of its steps must be a reference. */
static void
refuse_circle(const Parser *parser, const List *stack)
{
    for (int i = list_length(stack) - 1;; i--)
    {
        const SchemaNode *node = list_nth(stack, i);

        if (node->work->visit - 1 <= (int) node->reference_count)
            schema_fault(&parser->resources, node->work->source, node->work->reference_keyword,
                         "the reference leads round a circle without entering the document");
    }
}

void
schema_analyse(Parser *parser)
{
    List *stack = NIL;

    conclude(parser->always);
    conclude(parser->never);

    /* Backwards, since a node's properties and items mostly come after it. */
    for (int i = list_length(parser->nodes) - 1; i >= 0; i--)
    {
        SchemaNode *next = list_nth(parser->nodes, i);

        do
        {
            NodeWork *work;

            CHECK_FOR_INTERRUPTS();
            if (next != NULL && next->work->visit > UNVISITED)
                refuse_circle(parser, stack);
            if (next != NULL && next->work->visit == UNVISITED)
            {
                next->work->visit = 1;
                stack = lappend(stack, next);
            }
            if (stack == NIL)
                break;

            work = ((SchemaNode *) llast(stack))->work;
            next = work->visit <= list_length(work->in_place) ? list_nth(work->in_place, work->visit++ - 1)
                                                              : NULL;
            if (next == NULL)
            {
                conclude(llast(stack));
                work->visit = CONCLUDED;
                stack = list_delete_last(stack);
            }
        } while (stack != NIL);
    }
}

List *
node_conjuncts(SchemaProgram *program, SchemaNode *node)
{
    uint64 stamp = ++program->last_stamp;
    List *conjuncts = list_make1(node->same);

    for (int at = 0; at < list_length(conjuncts); at++)
    {
        NodeList all = ((const SchemaNode *) list_nth(conjuncts, at))->all;

        CHECK_FOR_INTERRUPTS();
        for (uint32 i = 0; i < all.count; i++)
        {
            if (all.nodes[i]->same->listed != stamp)
                conjuncts = lappend(conjuncts, all.nodes[i]->same);
            all.nodes[i]->same->listed = stamp;
        }
    }
    return conjuncts;
}
