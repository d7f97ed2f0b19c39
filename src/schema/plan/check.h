/* What checks and plans consist of, and how a value is put to them. */
#ifndef CKPT_SCHEMA_PLAN_CHECK_H
#define CKPT_SCHEMA_PLAN_CHECK_H

#include "schema/base/run.h"

/* The start of each kind of check. */
struct Check
{
    CheckFunction function;
};

/* Numbers that surely pass a check. Others may too. */
typedef struct SureNumbers
{
    int64 least; /* keys, as raw_number_key gives them */
    int64 most;
    RawNumberForm form;
    bool has_counts;     /* all integers of 0 or more */
    uint32 rough_end[2]; /* all positive, and all negative, numbers of a lower rough magnitude */
} SureNumbers;

/* Less work than number_is_sure, and enough for most numbers in a range that starts at zero or spans it. */
static pg_attribute_always_inline bool
number_is_well_inside(const SureNumbers *sure, RawValue number)
{
    uint32 magnitude;
    bool negative;

    return raw_rough_magnitude(number, sure->form, &magnitude, &negative) &&
           magnitude < sure->rough_end[negative];
}

static pg_attribute_always_inline bool
number_is_sure(const SureNumbers *sure, RawValue number)
{
    int64 key;

    if (sure->has_counts && raw_is_plain_count(number))
        return true;
    return raw_quick_number_key(number, sure->form, &key) && key >= sure->least && key <= sure->most;
}

/* What some schemas together ask of a value. */
struct SchemaPlan
{
    /* Most scalars pass by one of these three, with no call of a check. */
    EntrySet passing;
    CountRange string_bytes;
    SureNumbers numbers;

    bool refuses_all;
    const Check *on[TAG_COUNT];
};

/* Starts the function of a check that calls others. It pays the steps, and the body that follows does the
 * rest. */
#define NESTING_CHECK(name, steps)                                                                           \
    static pg_attribute_always_inline bool name##_body(const Check *, const char *, uint32, Run *);          \
    static bool name##_resumed(const Check *check, const char *data, uint32 len, Run *run)                   \
    {                                                                                                        \
        return name##_body(check, data, len, run);                                                           \
    }                                                                                                        \
    static bool name(const Check *check, const char *data, uint32 len, Run *run)                             \
    {                                                                                                        \
        if (unlikely((run->fuel -= (steps)) < 0))                                                            \
            return run_paused(check, data, len, run, name##_resumed);                                        \
        return name##_body(check, data, len, run);                                                           \
    }                                                                                                        \
    static pg_attribute_always_inline bool name##_body(const Check *check, const char *data, uint32 len,     \
                                                       Run *run)

/* For NESTING_CHECK: a step for the container, and one for each item or member. */
#define CONTAINER_STEPS (1 + raw_count((RawValue){data, len, RAW_ARRAY}))

static pg_attribute_always_inline bool
check_holds(const Check *check, const char *data, uint32 len, Run *run)
{
    return check->function(check, data, len, run);
}

static pg_attribute_always_inline bool
plan_admits(const SchemaPlan *plan, RawValue value, Run *run)
{
    return check_holds(plan->on[raw_tag(value)], value.data, value.len, run);
}

/* Judges the cursor's next value. passing is the plan's, which a loop can keep closer at hand. */
static pg_attribute_always_inline bool
plan_admits_next(const SchemaPlan *plan, uint32 passing, RawCursor *cursor, Run *run)
{
    RawEntry entry = raw_step(cursor);
    Tag tag = raw_entry_tag(entry);
    RawValue value;

    if (raw_entry_in(entry, passing))
        return true;
    if (tag == TAG_STRING)
    {
        value = raw_entry_value(cursor, entry, RAW_STRING);
        if (range_has(plan->string_bytes, value.len))
            return true;
    }
    else if (tag == TAG_NUMBER)
    {
        value = raw_entry_value(cursor, entry, RAW_NUMBER);
        if (number_is_sure(&plan->numbers, value))
            return true;
    }
    else if (tag == TAG_ARRAY)
    {
        value = raw_entry_value(cursor, entry, RAW_ARRAY);
        tag += raw_is_object(value);
    }
    else
        value = raw_entry_value(cursor, entry, RAW_NULL);
    return check_holds(plan->on[tag], value.data, value.len, run);
}

/* Judges the cursor's next count values. */
static pg_attribute_always_inline bool
plan_admits_each(const SchemaPlan *plan, RawCursor cursor, uint32 count, Run *run)
{
    uint32 passing = plan->passing;

    for (; count > 0; count--)
        if (!plan_admits_next(plan, passing, &cursor, run))
            return false;
    return true;
}

#endif
