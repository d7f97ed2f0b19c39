/* Running a rule: its logic, its operands, and remembering those that do not change from item to item. */
#include "postgres.h"

#include "schema/rules/eval.h"

/* The result of an operand or of a predicate. */
typedef struct Remembered
{
    Sequence items;
    Truth truth;
    bool given_up;
    uint32 slot;
    struct Remembered *next;
} Remembered;

static Remembered *
recall(Eval *eval, Reuse reuse)
{
    Remembered *known = eval->run->rule_results ? eval->run->rule_results[reuse.slot] : NULL;

    if (known != NULL)
        eval->given_up |= known->given_up;
    return known;
}

static Remembered *
remember(Eval *eval, Reuse reuse)
{
    Run *run = eval->run;
    Remembered *known = rule_alloc(run, sizeof *known);

    if (run->rule_results == NULL)
        run->rule_results =
            MemoryContextAllocZero(run_memory(run), (run->program->rule_slots + 1) * sizeof(Remembered *));
    *known = (Remembered){.slot = reuse.slot};
    sequence_begin(&known->items, WANT_ALL, false);
    if (reuse.reach == REACH_VALUE)
    {
        known->next = eval->remembered;
        eval->remembered = known;
    }
    return run->rule_results[reuse.slot] = known;
}

static void
forget_value(Eval *eval)
{
    for (Remembered *known; (known = eval->remembered) != NULL;)
    {
        eval->remembered = known->next;
        eval->run->rule_results[known->slot] = NULL;
        sequence_free(&known->items, eval->run);
        rule_free(eval->run, known);
    }
}

/* Most operands lead through objects to one value. False for any other case, which the walk then takes. */
static inline bool
follow_keys(Eval *eval, const Operand *operand, Sequence *out)
{
    const RuleExpr *step = operand->path;
    Item item = step->type == jpiRoot       ? item_of(eval->value)
                : step->type == jpiCurrent  ? eval->current
                : step->type == jpiVariable ? item_of(eval->run->document)
                                            : item_of(step->literal);

    while ((step = step->next) != NULL)
    {
        RawValue member;

        if (item.type != ITEM_OBJECT)
            return false;
        run_spend(eval->run, 1);
        if ((member = name_member(item_raw(item), &step->key)).type == RAW_ABSENT)
            return step->lenient;
        item = item_of(member);
    }
    if (item.type == ITEM_ARRAY && operand->opens_arrays)
        return false;
    out->items[out->count++] = item;
    out->types = ITEM_BIT(item.type);
    return true;
}

Sequence *
eval_operand(Eval *eval, const Operand *operand, Sequence *room)
{
    Remembered *known;

    sequence_begin(room, operand->want, operand->opens_arrays);
    if ((room->failed = eval->given_up) || (operand->only_keys && follow_keys(eval, operand, room)))
        return room;
    if (operand->reuse.slot == 0)
    {
        room->failed = walk_path(eval, operand->path, room) == FLOW_ERROR;
        return room;
    }
    if ((known = recall(eval, operand->reuse)) == NULL)
    {
        known = remember(eval, operand->reuse);
        sequence_begin(&known->items, operand->want, operand->opens_arrays);
        known->items.is_remembered = true;
        known->items.failed = walk_path(eval, operand->path, &known->items) == FLOW_ERROR;
        known->given_up = eval->given_up;
    }
    return &known->items;
}

static pg_noinline Truth
test_exists(Eval *eval, const RuleExpr *test)
{
    Sequence room;
    Sequence *found = eval_operand(eval, &test->left, &room);
    Truth truth = found->failed ? TRUTH_UNKNOWN : found->count > 0;

    sequence_end(found, eval->run);
    return truth;
}

static pg_noinline Truth
test_pairs(Eval *eval, const RuleExpr *test)
{
    Sequence left_room;
    Sequence right_room;
    Sequence *left = eval_operand(eval, &test->left, &left_room);
    Truth truth = TRUTH_UNKNOWN;

    if (!left->failed)
    {
        /* like_regex has one operand, and pairs each of its items with the pattern. */
        static const RuleExpr null = {jpiNull, .literal.type = RAW_NULL};
        static const Operand pattern = {&null, .only_keys = true};
        Sequence *right = eval_operand(eval, test->right.path ? &test->right : &pattern, &right_room);

        if (!right->failed)
            truth = compare_sequences(eval, test, left, right);
        sequence_end(right, eval->run);
    }
    sequence_end(left, eval->run);
    return truth;
}

static Truth
decide(Eval *eval, const RuleExpr *test)
{
    Truth decisive = test->type == jpiOr ? TRUTH_TRUE : TRUTH_FALSE;
    Truth first;
    Truth second;

    switch (test->type)
    {
        case jpiAnd:
        case jpiOr:
            if ((first = eval_test(eval, test->tests[0])) == decisive)
                return decisive;
            second = eval_test(eval, test->tests[1]);
            return second == decisive || second == TRUTH_UNKNOWN ? second : first;
        case jpiNot:
            first = eval_test(eval, test->tests[0]);
            return first == TRUTH_UNKNOWN ? first : first == TRUTH_FALSE;
        case jpiIsUnknown:
            return eval_test(eval, test->tests[0]) == TRUTH_UNKNOWN;
        case jpiExists:
            return test->tests[0] ? eval_test(eval, test->tests[0]) == TRUTH_TRUE : test_exists(eval, test);
        default:
            return test_pairs(eval, test);
    }
}

Truth
eval_test(Eval *eval, const RuleExpr *test)
{
    Remembered *known;

    run_spend(eval->run, 1);
    if (eval->given_up)
        return TRUTH_UNKNOWN;
    if (test->reuse.slot == 0)
        return decide(eval, test);
    if ((known = recall(eval, test->reuse)) == NULL)
    {
        known = remember(eval, test->reuse);
        known->truth = decide(eval, test);
        known->given_up = eval->given_up;
    }
    return known->truth;
}

/* A path that is no predicate holds if it gives true and nothing else, even if it then meets an error. */
static pg_noinline bool
gives_true(Eval *eval, const RuleExpr *path)
{
    Sequence found;
    bool holds;

    sequence_begin(&found, WANT_ONE, false);
    walk_path(eval, path, &found);
    holds = found.types == ITEM_BIT(ITEM_BOOLEAN) && !found.has_more && found.items[0].len != 0;
    sequence_end(&found, eval->run);
    return holds;
}

bool
rule_holds(const Rule *rule, RawValue value, Run *run)
{
    Eval eval = {run, rule, value};
    bool holds;

    run->in_rule = true;
    holds = is_predicate(rule->test->type) && rule->test->next == NULL
                ? eval_test(&eval, rule->test) == TRUTH_TRUE
                : gives_true(&eval, rule->test);
    forget_value(&eval);
    run_leave_rule(run);
    return holds && !eval.given_up;
}
