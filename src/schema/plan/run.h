/* One pass of a program over a document, and what keeps its time, stack and memory in bounds. */
#ifndef CKPT_SCHEMA_PLAN_RUN_H
#define CKPT_SCHEMA_PLAN_RUN_H

#include "utils/memutils.h"

#include "schema/base/program.h"

/* data and len are a RawValue's. A check is made for one type of value, and so is not told the type. */
typedef bool (*CheckFunction)(const Check *check, const char *data, uint32 len, Run *run);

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
    bool has_counts; /* all integers of 0 or more */
} SureNumbers;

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

struct Run
{
    int64 fuel; /* the steps left until the next pause */
    SchemaProgram *program;
    RawValue document;

    int64 granted; /* all fuel so far */
    struct memo_hash *memo;
    Datum rule_variables;
    MemoryContext memory; /* NULL until something is needed */
    MemoryContext scratch;
};

/* Every call of a check that nests costs a step, so this also bounds how far the stack grows between pauses.
 */
#define STEPS_PER_PAUSE 512

static inline Run
run_begin(const SchemaProgram *program, RawValue document)
{
    return (Run){STEPS_PER_PAUSE, unconstify(SchemaProgram *, program), document, .granted = STEPS_PER_PAUSE};
}

static inline void
run_end(Run *run)
{
    if (unlikely(run->memory != NULL))
        MemoryContextDelete(run->memory);
}

/* Lasts until run_end. */
MemoryContext run_memory(Run *run);

/* For allocations that the next run_leave_scratch frees. No check may be called between the two. */
MemoryContext run_enter_scratch(Run *run);
void run_leave_scratch(Run *run, MemoryContext before);

/* Serves a cancel, and raises 54000 for too deep a stack or too many steps. */
void run_refuel(Run *run) pg_attribute_cold;

static pg_attribute_always_inline void
run_spend(Run *run, int64 steps)
{
    if (unlikely((run->fuel -= steps) < 0))
        run_refuel(run);
}

/* Refuels, and then calls the check's body, unless its verdict on this value is remembered. */
bool run_paused(const Check *check, const char *data, uint32 len, Run *run, CheckFunction body);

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
