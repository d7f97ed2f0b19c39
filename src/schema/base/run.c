/*
 * A run's pauses, which bound its steps, and its memory.
 *
 * Nested combinators can ask for one verdict exponentially often. A run that has taken more steps than its
 * document explains therefore starts to remember verdicts, and pauses at every check that nests to do so.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "schema/base/run.h"

#define STEPS_BEFORE_MEMO(bytes) (50000 + 2 * (int64) (bytes))
#define MAX_STEPS(bytes) (100000000 + 256 * (int64) (bytes))

/* A cheaper verdict is worked out again. A full memo is emptied. */
#define STEPS_WORTH_A_MEMO 64
#define MAX_MEMO_ENTRIES 400000

typedef struct Question
{
    const Check *check;
    const char *data;
    uint32 len;
} Question;

typedef struct Answer
{
    Question question;
    bool verdict;
    char status;
} Answer;

#define SH_PREFIX memo
#define SH_ELEMENT_TYPE Answer
#define SH_KEY_TYPE Question
#define SH_KEY question
#define SH_HASH_KEY(table, key)                                                                              \
    ((uint32) raw_mix(raw_mix(0, (uintptr_t) (key).check), (uintptr_t) (key).data))
#define SH_EQUAL(table, a, b) ((a).check == (b).check && (a).data == (b).data && (a).len == (b).len)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

MemoryContext
run_memory(Run *run)
{
    if (run->memory == NULL)
        run->memory = AllocSetContextCreate(CurrentMemoryContext, "ckpt schema run", ALLOCSET_DEFAULT_SIZES);
    return run->memory;
}

MemoryContext
run_enter_scratch(Run *run)
{
    if (run->scratch == NULL)
        run->scratch = AllocSetContextCreate(run_memory(run), "ckpt schema scratch", ALLOCSET_DEFAULT_SIZES);
    return MemoryContextSwitchTo(run->scratch);
}

void
run_leave_scratch(Run *run, MemoryContext before)
{
    MemoryContextSwitchTo(before);
    MemoryContextReset(run->scratch);
}

static int64
steps_taken(const Run *run)
{
    return run->granted - run->fuel;
}

void
run_refuel(Run *run)
{
    int64 taken = steps_taken(run);

    schema_check_depth();
    if (taken > MAX_STEPS(run->document.len))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the schema takes too much work on this document"),
                errdetail("A document of %u bytes may take " INT64_FORMAT " steps.", run->document.len,
                          MAX_STEPS(run->document.len)));
    if (run->memo == NULL && taken > STEPS_BEFORE_MEMO(run->document.len))
        run->memo = memo_create(run_memory(run), 256, NULL);
    run->granted = taken + (run->memo && !run->in_rule ? 0 : STEPS_PER_PAUSE);
    run->fuel = run->granted - taken;
}

bool
run_paused(const Check *check, const char *data, uint32 len, Run *run, CheckFunction body)
{
    Question question = {check, data, len};
    const Answer *answer;
    int64 before;
    bool verdict;
    bool found;

    run_refuel(run);
    if (run->memo != NULL && (answer = memo_lookup(run->memo, question)) != NULL)
        return answer->verdict;

    before = steps_taken(run);
    verdict = body(check, data, len, run);
    if (run->memo != NULL && steps_taken(run) - before >= STEPS_WORTH_A_MEMO)
    {
        if (run->memo->members >= MAX_MEMO_ENTRIES)
            memo_reset(run->memo);
        memo_insert(run->memo, question, &found)->verdict = verdict;
    }
    return verdict;
}
