/* Checks of numbers. All are exact. */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "schema/plan/judge.h"
#include "schema/plan/plan.h"

typedef struct NumberCheck
{
    Check base;
    SureNumbers sure;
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

    return number_is_sure(&limits->sure, number) || any_number_passes(limits, number);
}

SureNumbers
check_sure_numbers(const Check *check)
{
    return check->function == run_number ? ((const NumberCheck *) check)->sure
                                         : (SureNumbers){.least = 1, .most = 0};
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
    run_spend(run, (int64) ((raw_number_width(number) + 64) * (raw_number_width(divisor) + 64) / 1024));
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

/* The rough magnitude below which all positive numbers have keys from least to most. 0 if the smallest do
 * not. */
static uint32
rough_end(int64 least, int64 most)
{
    return least <= 1 && most > 0 ? (uint32) (most >> KEY_ROUGH_SHIFT) : 0;
}

static SureNumbers
sure_numbers(const NumberCheck *check)
{
    SureNumbers sure = {-PG_INT64_MAX, PG_INT64_MAX,
                        check->wholeness == ANY_NUMBER ? RAW_USUAL_FORM : RAW_FORM_WITHOUT_POINT};

    if (check->lower)
    {
        sure.least = raw_number_key(check->lower->limit);
        sure.least += check->lower->exclusive || !raw_key_is_exact(sure.least);
    }
    if (check->upper)
    {
        sure.most = raw_number_key(check->upper->limit);
        sure.most -= check->upper->exclusive || !raw_key_is_exact(sure.most);
    }
    sure.has_counts = sure.least <= 0 && check->upper == NULL;
    sure.rough_end[0] = rough_end(sure.least, sure.most);
    sure.rough_end[1] = rough_end(-sure.most, -sure.least);
    return sure;
}

static void
add_bound(NumberCheck *check, const Bound *bound)
{
    const Bound **strictest = bound->upper ? &check->upper : &check->lower;

    if (*strictest == NULL || !bound_admits(bound, (*strictest)->limit))
        *strictest = bound;
}

static NumberCheck *
finished(Planner *planner, NumberCheck draft)
{
    NumberCheck *check = PROGRAM_NEW(planner->program, NumberCheck);

    *check = draft;
    check->base.function = run_number;
    check->sure = sure_numbers(check);
    return check;
}

const Check *
check_one_number(Planner *planner, RawValue number)
{
    Bound *bounds = PROGRAM_ARRAY(planner->program, Bound, 2);

    bounds[0] = (Bound){number, .upper = false};
    bounds[1] = (Bound){number, .upper = true};
    return &finished(planner, (NumberCheck){.lower = &bounds[0], .upper = &bounds[1]})->base;
}

List *
checks_of_numbers(Planner *planner, const List *parts)
{
    NumberCheck merged = {0};
    List *checks = NIL;
    ListCell *cell;

    foreach (cell, parts)
    {
        const SchemaNode *node = lfirst(cell);

        merged.wholeness = Max(merged.wholeness, node->wholeness);
        for (int i = 0; node->number && i < node->number->bound_count; i++)
            add_bound(&merged, &node->number->bounds[i]);
        if (node->number && node->number->multiple_of.type == RAW_NUMBER)
        {
            MultipleCheck *multiple = CHECK_NEW(planner, MultipleCheck, run_multiple);

            multiple->divisor = node->number->multiple_of;
            checks = lappend(checks, multiple);
        }
    }
    if (merged.wholeness == ANY_NUMBER && !merged.lower && !merged.upper)
        return checks;
    return lcons(finished(planner, merged), checks);
}
