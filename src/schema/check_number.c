/* Checks of numbers. All are exact. */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "schema/judge.h"
#include "schema/plan.h"

typedef struct NumberCheck
{
    Check base;
    uint64 least; /* integers from least to most pass. Others may too. */
    uint64 most;
    Wholeness wholeness;
    const Bound *lower;
    const Bound *upper;
} NumberCheck;

typedef struct MultipleCheck
{
    Check base;
    RawValue divisor;
} MultipleCheck;

bool
bound_admits(const Bound *bound, RawValue number)
{
    int order = raw_number_compare(number, bound->limit);

    return order == 0 ? !bound->exclusive : (order < 0) == bound->upper;
}

static pg_noinline bool
any_number_passes(const NumberCheck *check, RawValue number)
{
    return (check->wholeness == ANY_NUMBER || raw_number_is_whole(number, check->wholeness == WHOLE_VALUE)) &&
           (check->lower == NULL || bound_admits(check->lower, number)) &&
           (check->upper == NULL || bound_admits(check->upper, number));
}

static bool
run_number(const Check *check, const char *data, uint32 len, Run *run)
{
    const NumberCheck *limits = (const NumberCheck *) check;
    RawValue number = {data, len, RAW_NUMBER};
    uint64 small;

    if (likely(raw_small_integer(number, &small) && small >= limits->least && small <= limits->most))
        return true;
    return any_number_passes(limits, number);
}

static Datum
numeric_of(RawValue number)
{
    return NumericGetDatum(raw_to_jsonb_value(number).val.numeric);
}

bool
number_is_multiple(RawValue number, RawValue divisor, Run *run)
{
    MemoryContext before;
    RawInteger rest;
    bool divides;

    run_spend(run, number.len / 8);
    if (raw_number_divides(divisor, number, &divides))
        return divides;

    /* Long division takes time in the product of the two widths. */
    run_spend(run, (int64) ((raw_number_width(number) + 64) * (raw_number_width(divisor) + 64) / 128));
    before = run_enter_scratch(run);
    divides =
        raw_integer(raw_of_numeric(DirectFunctionCall2(numeric_mod, numeric_of(number), numeric_of(divisor))),
                    &rest) == RAW_WHOLE &&
        rest.magnitude == 0;
    run_leave_scratch(run, before);
    return divides;
}

static bool
run_multiple(const Check *check, const char *data, uint32 len, Run *run)
{
    return number_is_multiple((RawValue){data, len, RAW_NUMBER}, ((const MultipleCheck *) check)->divisor,
                              run);
}

/* Narrows least and most to integers that the bound admits. */
static void
admit_within(NumberCheck *check, const Bound *bound)
{
    RawInteger limit;
    RawNumberClass class = raw_integer(bound->limit, &limit);
    bool below_all = limit.negative;

    if (class == RAW_WHOLE && !below_all && limit.magnitude < PG_UINT64_MAX)
    {
        if (!bound->upper)
            check->least = Max(check->least, limit.magnitude + bound->exclusive);
        else if (limit.magnitude >= bound->exclusive)
            check->most = Min(check->most, limit.magnitude - bound->exclusive);
        else
            check->least = PG_UINT64_MAX;
    }
    else if (bound->upper ? below_all || class == RAW_FRACTION : !below_all)
        check->least = PG_UINT64_MAX;
}

List *
checks_of_numbers(Planner *planner, const List *parts)
{
    NumberCheck merged = {{run_number}, .most = PG_UINT64_MAX};
    List *checks = NIL;
    ListCell *cell;

    foreach (cell, parts)
    {
        const SchemaNode *node = lfirst(cell);

        merged.wholeness = Max(merged.wholeness, node->wholeness);
        for (int i = 0; node->number && i < node->number->bound_count; i++)
        {
            const Bound *bound = &node->number->bounds[i];
            const Bound **strictest = bound->upper ? &merged.upper : &merged.lower;

            if (*strictest == NULL || !bound_admits(bound, (*strictest)->limit))
                *strictest = bound;
            admit_within(&merged, bound);
        }
        if (node->number && node->number->multiple_of.type == RAW_NUMBER)
        {
            MultipleCheck *multiple = CHECK_NEW(planner, MultipleCheck, run_multiple);

            multiple->divisor = node->number->multiple_of;
            checks = lappend(checks, multiple);
        }
    }
    if (merged.wholeness == ANY_NUMBER && !merged.lower && !merged.upper)
        return checks;
    return lcons(memcpy(PROGRAM_NEW(planner->program, NumberCheck), &merged, sizeof merged), checks);
}
