/* Recognising a pattern that is a row of runs, and matching it without PCRE2. */
#include "schema/pattern/shape.h"

#include "codec/chars.h"

#define MOST_TERMS 64
#define MOST_RANGES 8

/* From min to max characters of a set. Only the set's ASCII members are listed. */
typedef struct Run
{
    uint64_t members[2];
    uint32_t min;
    uint32_t max;
    uint32_t range_count;
    uint32_t lows[MOST_RANGES]; /* the same members as ranges, with the byte four times in each word */
    uint32_t widths[MOST_RANGES];
} Run;

struct Shape
{
    bool at_start;
    bool at_end;
    bool beyond_ascii; /* some set has other members than those listed */
    uint32_t prefix_len;
    char prefix[MOST_TERMS]; /* plain characters that come before the runs */
    size_t least;            /* characters in a match */
    uint32_t run_count;
    Run runs[];
};

static inline bool
run_has(const Run *run, uint8_t c)
{
    return c < 0x80 && (run->members[c >> 6] >> (c & 63) & 1);
}

static inline Lanes
lanes_in_run(const Run *run, Lanes c)
{
    Lanes found = {0};

    for (uint32_t i = 0; i < run->range_count; i++)
        found |= (Lanes) ((Lanes) (c - (Lanes) ((Words){0} + run->lows[i])) <=
                          (Lanes) ((Words){0} + run->widths[i]));
    return found;
}

static inline bool
run_has_all(const Run *run, const char *data, size_t len)
{
    Lanes good;

    if (len <= 1)
        return len == 0 || run_has(run, data[0]);
    if (len < sizeof good)
        good = lanes_in_run(run, lanes_load_short(data, len));
    else
    {
        good = lanes_in_run(run, lanes_load(data + len - sizeof good));
        for (size_t at = 0; at < len - sizeof good; at += sizeof good)
            good &= lanes_in_run(run, lanes_load(data + at));
    }
    return (((Halves) good)[0] & ((Halves) good)[1]) == UINT64_MAX;
}

/* Whether the runs, each taking all that it can, match at the start of the text. */
static inline bool
runs_match(const Shape *shape, const char *at, const char *end)
{
    const Run *after = shape->runs + shape->run_count;

    for (const Run *run = shape->runs; run < after; run++)
    {
        size_t left = end - at;
        size_t taken = run->min;

        if (left < run->min)
            return false;
        if (run + 1 == after && shape->at_end)
            return left <= run->max && run_has_all(run, at, left);
        if (!run_has_all(run, at, taken))
            return false;
        while (taken < run->max && taken < left && run_has(run, at[taken]))
            taken++;
        at += taken;
    }
    return !shape->at_end || at == end;
}

Verdict
shape_match(const Shape *shape, Span text)
{
    const char *end = text.data + text.len;
    const char *at;

    if (text.len < shape->least)
        return VERDICT_NO;
    at = shape->at_start || !shape->at_end ? text.data : end - shape->least;
    for (uint32_t i = 0; i < shape->prefix_len; i++)
        if (at[i] != shape->prefix[i])
            return VERDICT_NO;
    if (runs_match(shape, at + shape->prefix_len, end))
        return VERDICT_YES;
    if ((!shape->at_start && !shape->at_end) || (shape->beyond_ascii && !chars_are_ascii(text)))
        return VERDICT_OPEN;
    return VERDICT_NO;
}

/* False for a set that a run cannot hold. */
static bool
add_run(Shape *shape, const Term *set, const Member *members)
{
    Run *run = &shape->runs[shape->run_count++];

    *run = (Run){.min = set->min, .max = set->max};
    for (uint32_t i = 0; i < set->member_count; i++)
    {
        if (members[i].property)
            return false;
        shape->beyond_ascii |= members[i].high >= 0x80;
        for (uint32_t c = members[i].low; c <= members[i].high && c < 0x80; c++)
            run->members[c >> 6] |= UINT64_C(1) << (c & 63);
    }
    if (set->negated)
    {
        shape->beyond_ascii = true;
        run->members[0] = ~run->members[0];
        run->members[1] = ~run->members[1];
    }
    for (uint32_t c = 0; c < 0x80; c++)
    {
        if (!run_has(run, c))
            continue;
        if (c > 0 && run_has(run, c - 1))
            run->widths[run->range_count - 1] += 0x01010101U;
        else if (run->range_count == MOST_RANGES)
            return false;
        else
            run->lows[run->range_count++] = c * 0x01010101U;
    }
    return true;
}

static bool
is_plain_character(const Term *set, const Member *member)
{
    return term_is_once(set) && !set->negated && set->member_count == 1 && !member->property &&
           member->low == member->high && member->low < 0x80;
}

/* False unless the terms are sets, in groups that are not repeated, between an optional ^ and $. */
static bool
add_terms(Shape *shape, const Terms *terms)
{
    for (uint32_t i = 0; i < terms->count; i++)
    {
        const Term *term = &terms->terms[i];
        const Member *members = &terms->members[term->first_member];

        if (term->kind == TERM_START && i == 0)
            shape->at_start = true;
        else if (term->kind == TERM_END && i == terms->count - 1)
            shape->at_end = true;
        else if (term->kind == TERM_GROUP || (term->kind == TERM_CLOSE && term_is_once(term)))
            continue;
        else if (term->kind == TERM_SET && shape->at_start && shape->run_count == 0 &&
                 is_plain_character(term, members))
            shape->prefix[shape->prefix_len++] = (char) members->low;
        else if (term->kind != TERM_SET || !add_run(shape, term, members))
            return false;
    }
    return true;
}

/* At an end without an anchor, a run need take no more than its minimum. */
static void
trim_open_ends(Shape *shape)
{
    Run *runs = shape->runs;

    while (!shape->at_end && shape->run_count > 0 && runs[shape->run_count - 1].min == 0)
        shape->run_count--;
    while (!shape->at_start && shape->run_count > 0 && runs[0].min == 0)
        memmove(runs, runs + 1, --shape->run_count * sizeof(Run));
    if (!shape->at_end && shape->run_count > 0)
        runs[shape->run_count - 1].max = runs[shape->run_count - 1].min;
    if (!shape->at_start && shape->run_count > 0)
        runs[0].max = runs[0].min;
}

/* Whether a run of varying length might have to give back a character to one that follows. */
static bool
may_give_back(const Run *run, const Run *after)
{
    for (const Run *next = run + 1; next < after; next++)
    {
        if ((run->members[0] & next->members[0]) || (run->members[1] & next->members[1]))
            return true;
        if (next->min > 0)
            break;
    }
    return false;
}

const Shape *
shape_of(const Terms *terms, const PatternHost *host, size_t *size)
{
    Shape *shape;

    if (terms->count > MOST_TERMS)
        return NULL;
    shape = host->allocate(sizeof(Shape) + terms->count * sizeof(Run));
    memset(shape, 0, sizeof(Shape));
    if (!add_terms(shape, terms))
        return NULL;
    trim_open_ends(shape);
    /* Without an anchor only the first place is tried, which pays for the likes of .+ alone. */
    if (!shape->at_start && !shape->at_end && shape->run_count > 1)
        return NULL;
    shape->least = shape->prefix_len;
    for (const Run *run = shape->runs, *after = run + shape->run_count; run < after; run++)
    {
        if (run->min != run->max && (!shape->at_start || may_give_back(run, after)))
            return NULL;
        shape->least += run->min;
    }
    *size = sizeof(Shape) + shape->run_count * sizeof(Run);
    return shape;
}
