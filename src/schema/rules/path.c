/* Walking a path: each step takes an item, and hands those that it finds to the next step. */
#include "postgres.h"

#include "schema/rules/eval.h"

/* PostgreSQL gets the document in an object of variables, where it lies this far in. */
#define ROOT_OFFSET 16

/* may_open is false for the items of an array that this very step has opened. */
static Flow walk(Eval *eval, const RuleExpr *step, Item item, bool may_open, Sequence *out);

static Flow
collect(Eval *eval, Item item, Sequence *out)
{
    if (item.type == ITEM_ARRAY && out->opens_arrays)
    {
        RawCursor items = raw_children(item_raw(item));

        for (uint32 left = raw_count(item_raw(item)); left > 0; left--)
        {
            run_spend(eval->run, 1);
            sequence_add(out, item_of(raw_next(&items)), eval->run);
        }
        return FLOW_ON;
    }
    run_spend(eval->run, 1);
    sequence_add(out, item, eval->run);
    return out->want == WANT_ANY ? FLOW_FOUND : FLOW_ON;
}

static inline Flow
walk_on(Eval *eval, const RuleExpr *step, Item item, Sequence *out)
{
    return step->next ? walk(eval, step->next, item, true, out) : collect(eval, item, out);
}

Flow
walk_made(Eval *eval, const RuleExpr *step, Item item, Sequence *out)
{
    uint32 count = out->count;
    Flow flow = walk_on(eval, step, item, out);

    if (out->count == count)
        sequence_unmake(out, eval->run);
    return flow;
}

/* Hands on each item or member of a container. With again, to the same step. */
static Flow
walk_children(Eval *eval, const RuleExpr *step, Item container, bool again, Sequence *out)
{
    RawCursor values = raw_contents(item_raw(container));
    Flow flow = FLOW_ON;

    for (uint32 left = raw_count(item_raw(container)); left > 0 && flow == FLOW_ON; left--)
    {
        Item child = item_of(raw_next(&values));

        flow = again ? walk(eval, step, child, false, out) : walk_on(eval, step, child, out);
    }
    return flow;
}

static inline bool
is_container(Item item)
{
    return item.type == ITEM_ARRAY || item.type == ITEM_OBJECT;
}

/* .** below its first level. {last} alone stands for the scalars at any level. */
static Flow
walk_levels(Eval *eval, const RuleExpr *step, Item container, uint32 level, Sequence *out)
{
    RawCursor values = raw_contents(item_raw(container));
    bool wants_scalars = step->levels.min == NO_LIMIT && step->levels.max == NO_LIMIT;
    Flow flow = FLOW_ON;

    if (level > step->levels.max)
        return FLOW_ON;
    schema_check_depth();
    for (uint32 left = raw_count(item_raw(container)); left > 0 && flow == FLOW_ON; left--)
    {
        Item child = item_of(raw_next(&values));

        if (level >= step->levels.min || (wants_scalars && !is_container(child)))
            flow = walk_on(eval, step, child, out);
        else
            run_spend(eval->run, 1);
        if (flow == FLOW_ON && is_container(child))
            flow = walk_levels(eval, step, child, level + 1, out);
    }
    return flow;
}

static pg_noinline Flow
walk_descendants(Eval *eval, const RuleExpr *step, Item item, Sequence *out)
{
    Flow flow = step->levels.min == 0 ? walk_on(eval, step, item, out) : FLOW_ON;

    /* PostgreSQL forgets an error at the container itself. */
    return flow != FLOW_FOUND && is_container(item) ? walk_levels(eval, step, item, 1, out) : flow;
}

static Flow
walk_subscript(Eval *eval, const RuleExpr *step, const Subscript *subscript, Item item, Sequence *out)
{
    int64 last = eval->last_index;
    Flow flow = FLOW_ON;
    RawCursor items;
    int64 from;
    int64 to;

    if (!eval_index(eval, &subscript->from, &from))
        return FLOW_ERROR;
    to = from;
    if ((subscript->to.path && !eval_index(eval, &subscript->to, &to)) ||
        (!step->lenient && (from < 0 || from > to || to > last)))
        return FLOW_ERROR;
    from = Max(from, 0);
    to = Min(to, last);
    if (from > to)
        return FLOW_ON;
    if (item.type != ITEM_ARRAY)
        return walk_on(eval, step, item, out);
    items = raw_children(item_raw(item));
    raw_skip(&items, (uint32) from);
    for (; from <= to && flow == FLOW_ON; from++)
        flow = walk_on(eval, step, item_of(raw_next(&items)), out);
    return flow;
}

static pg_noinline Flow
walk_subscripts(Eval *eval, const RuleExpr *step, Item item, Sequence *out)
{
    int64 outer = eval->last_index;
    Flow flow = FLOW_ON;

    eval->last_index = item.type == ITEM_ARRAY ? (int64) raw_count(item_raw(item)) - 1 : 0;
    for (int i = 0; i < step->subscript_count && flow == FLOW_ON; i++)
        flow = walk_subscript(eval, step, &step->subscripts[i], item, out);
    eval->last_index = outer;
    return flow;
}

static Flow
walk_filter(Eval *eval, const RuleExpr *step, Item item, Sequence *out)
{
    Item outer = eval->current;
    bool passes;

    eval->current = item;
    passes = step->tests[0] == NULL || eval_test(eval, step->tests[0]) == TRUTH_TRUE;
    eval->current = outer;
    return passes ? walk_on(eval, step, item, out) : FLOW_ON;
}

static inline Flow
misfit(const RuleExpr *step)
{
    return step->lenient ? FLOW_ON : FLOW_ERROR;
}

/* The steps that want an array. */
static Flow
walk_array(Eval *eval, const RuleExpr *step, Item item, Sequence *out)
{
    bool is_array = item.type == ITEM_ARRAY;

    if (!is_array && (!step->lax || step->closed))
        return step->closed ? FLOW_ERROR : misfit(step);
    if (step->type == jpiSize)
        return walk_integer(eval, step, is_array ? raw_count(item_raw(item)) : 1, out);
    if (step->type == jpiIndexArray)
        return walk_subscripts(eval, step, item, out);
    return is_array ? walk_children(eval, step, item, false, out) : walk_on(eval, step, item, out);
}

static Flow
walk(Eval *eval, const RuleExpr *step, Item item, bool may_open, Sequence *out)
{
    RawValue member;

    run_spend(eval->run, 1);
    if (step->type == jpiAnyArray || step->type == jpiIndexArray || step->type == jpiSize)
        return walk_array(eval, step, item, out);
    if (step->type == jpiAny)
        return walk_descendants(eval, step, item, out);
    if (step->type == jpiType)
        return walk_type(eval, step, item, out);
    if (item.type == ITEM_ARRAY && may_open && step->lax)
        return step->closed ? FLOW_ERROR : walk_children(eval, step, item, true, out);

    switch (step->type)
    {
        case jpiKey:
            if (item.type != ITEM_OBJECT ||
                (member = name_member(item_raw(item), &step->key)).type == RAW_ABSENT)
                return misfit(step);
            return walk_on(eval, step, item_of(member), out);
        case jpiAnyKey:
            return item.type == ITEM_OBJECT ? walk_children(eval, step, item, false, out) : misfit(step);
        case jpiFilter:
            return walk_filter(eval, step, item, out);
        case jpiKeyValue:
            return item.type == ITEM_OBJECT ? walk_pairs(eval, step, item_raw(item), out) : FLOW_ERROR;
        default:
            return walk_method(eval, step, item, out);
    }
}

static Flow
walk_from_base(Eval *eval, const RuleExpr *path, Sequence *out)
{
    const char *outer = eval->base;
    int64 outer_id = eval->base_id;
    RawValue start = path->type == jpiRoot ? eval->value : eval->run->document;
    Flow flow;

    eval->base = start.data;
    eval->base_id = path->type == jpiRoot ? 0 : IDS_PER_BASE + ROOT_OFFSET;
    flow = walk_on(eval, path, item_of(start), out);
    eval->base = outer;
    eval->base_id = outer_id;
    return flow;
}

Flow
walk_path(Eval *eval, const RuleExpr *path, Sequence *out)
{
    Truth truth;

    if (jspIsScalar(path->type))
        return walk_on(eval, path, item_of(path->literal), out);
    switch (path->type)
    {
        case jpiRoot:
        case jpiVariable:
            return walk_from_base(eval, path, out);
        case jpiCurrent:
            return walk_on(eval, path, eval->current, out);
        case jpiLast:
            return walk_integer(eval, path, eval->last_index, out);
        case jpiPlus:
        case jpiMinus:
            return walk_sign(eval, path, out);
        default:
            if (!is_predicate(path->type))
                return walk_arithmetic(eval, path, out);
            truth = eval_test(eval, path);
            return walk_on(
                eval, path,
                (Item){NULL, truth == TRUTH_TRUE, truth == TRUTH_UNKNOWN ? ITEM_NULL : ITEM_BOOLEAN}, out);
    }
}
