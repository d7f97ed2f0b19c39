/* One pass of a program over a document, and what keeps its time, stack and memory in bounds. */
#ifndef CKPT_SCHEMA_BASE_RUN_H
#define CKPT_SCHEMA_BASE_RUN_H

#include "utils/memutils.h"

#include "schema/base/program.h"

/* data and len are a RawValue's. A check is made for one type of value, and so is not told the type. */
typedef bool (*CheckFunction)(const Check *check, const char *data, uint32 len, Run *run);

struct Run
{
    int64 fuel; /* the steps left until the next pause */
    SchemaProgram *program;
    RawValue document;

    int64 granted; /* all fuel so far */
    struct memo_hash *memo;
    MemoryContext memory; /* NULL until something is needed */
    MemoryContext scratch;

    /* For rules. */
    struct Remembered **rule_results; /* by slot */
    size_t rule_bytes;
    uint64 stamp;            /* 0 until it is needed, and then unlike any other run's */
    bool in_rule;            /* which calls no check, and so needs no pause for the memo */
    bool has_read_times;     /* by RFC 3339, of which the server's jsonpath reads only a part */
    bool server_reads_times; /* all of them */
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

/* Hands back the fuel that a rule has left, where the next check is to pause. */
static inline void
run_leave_rule(Run *run)
{
    run->in_rule = false;
    if (unlikely(run->memo != NULL))
    {
        run->granted -= run->fuel;
        run->fuel = 0;
    }
}

/* Refuels, and then calls the check's body, unless its verdict on this value is remembered. */
bool run_paused(const Check *check, const char *data, uint32 len, Run *run, CheckFunction body);

#endif
