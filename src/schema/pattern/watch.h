/*
 * A match whose work is counted through callouts, and which can so be cancelled. It is written once for both
 * widths of PCRE2: the file that includes this has set PCRE2_CODE_UNIT_WIDTH.
 */
#ifndef CKPT_SCHEMA_PATTERN_WATCH_H
#define CKPT_SCHEMA_PATTERN_WATCH_H

#include "schema/pattern/match.h"

/* A watched match pays for each callout, and 1 for each byte that it has moved since the last. */
#define CALLOUT_COST 8
#define WORK_PER_BYTE 256
#define WORK_BEFORE_DFA 10000
#define WORK_BEFORE_REFUSAL 400000000

#define WATCHED_HEAP_KB (64 * 1024)
#define FEWEST_DFA_STATES 64
#define MOST_DFA_STATES 4096
#define INTS_PER_DFA_STATE 6

typedef struct Watch
{
    const PatternHost *host;
    int64_t work_left;
    int64_t callout_cost;
    size_t position;
    pcre2_match_context *context;
    pcre2_match_data *data;
} Watch;

static Verdict
verdict_of(int result)
{
    return result >= 0 ? VERDICT_YES : result == PCRE2_ERROR_NOMATCH ? VERDICT_NO : VERDICT_OPEN;
}

static int
on_callout(pcre2_callout_block *block, void *argument)
{
    Watch *watch = argument;
    int64_t moved = (int64_t) block->current_position - (int64_t) watch->position;

    watch->host->poll();
    watch->position = block->current_position;
    watch->work_left -= watch->callout_cost + (moved < 0 ? -moved : moved);
    return watch->work_left < 0 ? PCRE2_ERROR_CALLOUT : 0;
}

static void *
allocate_from_host(size_t size, void *watch)
{
    return ((Watch *) watch)->host->allocate(size);
}

static void
leave_to_host(void *block, void *watch)
{
}

/* All that PCRE2 allocates in a watched match is the host's, so a cancel can jump out of a callout. */
static void
watch_begin(Watch *watch, const PatternHost *host, int64_t work, size_t length)
{
    pcre2_general_context *memory;

    *watch = (Watch){host, work + WORK_PER_BYTE * (int64_t) length, CALLOUT_COST, 0, NULL, NULL};
    memory = pcre2_general_context_create(allocate_from_host, leave_to_host, watch);
    watch->data = pcre2_match_data_create(1, memory);
    watch->context = pcre2_match_context_create(memory);
    pcre2_set_callout(watch->context, on_callout, watch);
    pcre2_set_match_limit(watch->context, UINT32_MAX);
    pcre2_set_heap_limit(watch->context, WATCHED_HEAP_KB);
}

static Verdict
watch_backtracking(const Matcher *matcher, const pcre2_code *code, PCRE2_SPTR text, size_t length,
                   pcre2_jit_stack *stack, int64_t callout_cost, const PatternHost *host)
{
    Watch watch;

    /* The DFA matcher cannot follow a backreference, so for such a pattern this is the last resort. */
    watch_begin(&watch, host, matcher->has_references ? WORK_BEFORE_REFUSAL : WORK_BEFORE_DFA, length);
    watch.callout_cost = callout_cost;
    pcre2_jit_stack_assign(watch.context, NULL, stack);
    return verdict_of(pcre2_match(code, text, length, 0,
                                  PCRE2_NO_UTF_CHECK | (pattern_use_jit ? 0 : PCRE2_NO_JIT), watch.data,
                                  watch.context));
}

static Verdict
watch_dfa(const pcre2_code *code, PCRE2_SPTR text, size_t length, const PatternHost *host)
{
    int result = PCRE2_ERROR_DFA_WSSIZE;
    Watch watch;

    watch_begin(&watch, host, WORK_BEFORE_REFUSAL, length);
    for (size_t states = FEWEST_DFA_STATES; result == PCRE2_ERROR_DFA_WSSIZE && states <= MOST_DFA_STATES;
         states *= 2)
    {
        size_t ints = states * INTS_PER_DFA_STATE;

        result = pcre2_dfa_match(code, text, length, 0, PCRE2_NO_UTF_CHECK | PCRE2_DFA_SHORTEST, watch.data,
                                 watch.context, host->allocate(ints * sizeof(int)), ints);
        /* At each character the matcher compares every state with every other. */
        watch.callout_cost *= 4;
    }
    return verdict_of(result);
}

#endif
