/* Verdicts on single keywords, which the checks and the report share. */
#ifndef CKPT_SCHEMA_PLAN_JUDGE_H
#define CKPT_SCHEMA_PLAN_JUDGE_H

#include "schema/parse/node.h"
#include "schema/plan/check.h"

static inline bool
node_admits(const SchemaNode *node, RawValue value, Run *run)
{
    run_spend(run, 1);
    return plan_admits(node->plan, value, run);
}

/* check_number.c and check_string.c */
bool bound_admits(const Bound *bound, RawValue number);
bool number_is_multiple(RawValue number, RawValue divisor, Run *run);
uint32 string_length(Span text, Run *run);
bool string_matches(Span text, Pattern *pattern, Run *run);
bool string_has_format(Span text, FormatCheck format, Run *run);

/* check_array.c: stops counting at enough. */
uint32 items_admitted(const SchemaPlan *plan, RawValue array, uint32 enough, Run *run);

/*
 * check_unique.c: whether no two items have equal values at the pointer. It stops at the first repeat, unless
 * there is a callback and that returns true.
 */
typedef bool (*OnRepeat)(void *context, uint32 earlier, uint32 later);
bool items_are_unique(RawValue array, const JsonPointer *pointer, Run *run, OnRepeat on_repeat,
                      void *context);

/* check_choice.c: the only branch that the object's discriminating member leaves, or NULL. */
SchemaNode *union_sole_candidate(const Union *alternatives, RawValue object, Run *run);

/*
 * check_unevaluated.c: sets the flag of each member or item that the node evaluates, other than by its own
 * unevaluated*. A subschema that must hold is assumed to hold, so that a fault in it is not reported twice.
 */
void mark_evaluated(SchemaNode *node, RawValue container, bool *evaluated, Run *run);

#endif
