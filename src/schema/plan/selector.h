/* Narrows the branches of a union by one look-up, where const or enum pins the value or one of its members.
 */
#ifndef CKPT_SCHEMA_PLAN_SELECTOR_H
#define CKPT_SCHEMA_PLAN_SELECTOR_H

#include "schema/plan/plan.h"

/* Places in the list of branches. */
typedef struct Picks
{
    uint32 *places;
    uint32 count;
} Picks;

typedef struct Selector
{
    HashedName member; /* its data is NULL where the value itself is looked up */
    ValueSet *values;  /* NULL if nothing tells the branches apart */
    Picks *pinned;     /* for each of the values, the branches that have it */
    Picks unpinned;
    Picks all;
} Selector;

void selector_build(Planner *planner, Selector *selector, const List *branches, Tag tag);

/*
 * picked gets the branches whose pin has the value, and others those that the look-up says nothing about. Any
 * branch in neither list fails.
 */
static pg_attribute_always_inline void
selector_pick(const Selector *selector, RawValue value, Picks *picked, Picks *others, Run *run)
{
    int found;

    *picked = (Picks){NULL, 0};
    *others = selector->all;
    if (selector->values == NULL ||
        (selector->member.data && (value = name_member(value, &selector->member)).type == RAW_ABSENT))
        return;
    if (value.type != RAW_STRING)
        run_spend(run, value.len / 8);
    found = value_set_find(selector->values, value);
    if (found >= 0)
        *picked = selector->pinned[found];
    *others = selector->unpinned;
}

#endif
