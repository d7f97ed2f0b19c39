/*
 * Comparing two sequences of items. The comparison is true if it is for any pair, but long sequences are not
 * tried in pairs: one of them is digested into its least and greatest items, and for == into a hash.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "schema/rules/eval.h"
#include "value/text.h"

#define MAX_COMPARED_IN_PAIRS 4

#define PLAIN_DATES (ITEM_BIT(ITEM_DATE) | ITEM_BIT(ITEM_TIMESTAMP))

typedef struct Digest
{
    /* Of each type. Unless it asks for equality, a comparison fares with these as it does with all items. */
    Item extremes[2 * ITEM_TYPE_COUNT];
    uint32 extreme_count;
    uint32 mask;
    uint32 slots[FLEXIBLE_ARRAY_MEMBER]; /* a place in the sequence, counted from 1 */
} Digest;

/* Whether a time with a zone, of one of these types, can meet one without, of one of those. */
static bool
zones_clash(uint32 these, uint32 those)
{
    return ((these & ITEM_BIT(ITEM_ZONED_TIMESTAMP)) && (those & PLAIN_DATES)) ||
           ((these & ITEM_BIT(ITEM_ZONED_TIME)) && (those & ITEM_BIT(ITEM_TIME)));
}

static bool
types_clash(uint32 left, uint32 right)
{
    return zones_clash(left, right) || zones_clash(right, left);
}

static inline bool
can_be_ordered(Item a, Item b)
{
    return a.type == b.type ? a.type != ITEM_ARRAY && a.type != ITEM_OBJECT
                            : (ITEM_BIT(a.type) | ITEM_BIT(b.type)) == PLAIN_DATES;
}

/* By code point, whatever the encoding of the database. */
static int
string_order(Span a, Span b, Run *run)
{
    MemoryContext before;
    int order;

    if (run->program->text_is_utf8)
        return span_compare(a, b);
    run_spend(run, (int64) (a.len + b.len) / 16);
    before = run_enter_scratch(run);
    order = span_compare(text_to_utf8(a), text_to_utf8(b));
    run_leave_scratch(run, before);
    return order != 0 ? order : span_compare(a, b);
}

/* For items that can be ordered. With only_equality, any result but 0 means that they differ. */
static inline int
item_order(Item a, Item b, bool only_equality, Run *run)
{
    const Moment *left = (const Moment *) a.data;
    const Moment *right = (const Moment *) b.data;

    run_spend(run, Min(a.len, b.len) / BYTES_PER_STEP);
    switch (a.type)
    {
        case ITEM_NULL:
        case ITEM_BOOLEAN:
            return (int) a.len - (int) b.len;
        case ITEM_NUMBER:
            return number_order(item_raw(a), item_raw(b));
        case ITEM_STRING:
            return only_equality ? !values_equal(item_raw(a), item_raw(b))
                                 : string_order(raw_text(item_raw(a)), raw_text(item_raw(b)), run);
        default:
            return left->major != right->major ? (left->major > right->major) - (left->major < right->major)
                                               : (left->minor > right->minor) - (left->minor < right->minor);
    }
}

static Truth
compare_items(Eval *eval, const RuleExpr *test, Item a, Item b)
{
    if (test->type == jpiLikeRegex)
        return a.type == ITEM_STRING ? call_like_regex(eval, test, a) : TRUTH_UNKNOWN;
    if (test->type == jpiStartsWith)
    {
        if (a.type != ITEM_STRING || b.type != ITEM_STRING)
            return TRUTH_UNKNOWN;
        run_spend(eval->run, Min(a.len, b.len) / BYTES_PER_STEP);
        return span_starts_with(raw_text(item_raw(a)), raw_text(item_raw(b)));
    }
    if (can_be_ordered(a, b))
        return order_satisfies(
            test->type, item_order(a, b, test->type == jpiEqual || test->type == jpiNotEqual, eval->run));
    if (a.type == ITEM_NULL || b.type == ITEM_NULL)
        return test->type == jpiNotEqual;
    eval->given_up |= types_clash(ITEM_BIT(a.type), ITEM_BIT(b.type));
    return TRUTH_UNKNOWN;
}

/* The truths that pairs have had, as bits. In lax mode one true pair decides, and in strict one unknown. */
typedef uint32 Truths;

#define TRUTH_BIT(truth) (1U << (truth))

static inline bool
is_decided(const Eval *eval, const RuleExpr *test, Truths truths)
{
    return (truths & TRUTH_BIT(test->lax ? TRUTH_TRUE : TRUTH_UNKNOWN)) || eval->given_up;
}

static Truths
compare_pairs(Eval *eval, const RuleExpr *test, const Item *left, uint32 left_count, const Item *right,
              uint32 right_count)
{
    Truths truths = 0;

    for (uint32 i = 0; i < left_count && right_count > 0; i++)
    {
        for (uint32 j = 0; j < right_count; j++)
        {
            truths |= TRUTH_BIT(compare_items(eval, test, left[i], right[j]));
            if (is_decided(eval, test, truths))
                return truths;
        }
        run_spend(eval->run, right_count);
    }
    return truths;
}

/* The slot that has an equal item, or the empty one that this item would take. */
static uint32 *
slot_of(Digest *digest, const Item *items, Item item, Run *run)
{
    /* The seed differs between backends, so that no document can be made to collide. */
    uint64 seed = (uint64) MyStartTimestamp;
    const Moment *moment = (const Moment *) item.data;
    uint32 at = (uint32) (item_is_time(item) ? raw_mix(raw_mix(seed, moment->major), moment->minor)
                                             : value_hash(item_raw(item), seed));

    run_spend(run, 1 + item.len / BYTES_PER_STEP);
    for (;; at++)
    {
        uint32 *slot = &digest->slots[at & digest->mask];

        if (*slot == 0 ||
            (can_be_ordered(item, items[*slot - 1]) && item_order(item, items[*slot - 1], true, run) == 0))
            return slot;
    }
}

static Digest *
digest_of(const Sequence *sequence, bool for_equality, Run *run)
{
    size_t slot_count = for_equality ? pg_nextpower2_32(2 * sequence->count) : 0;
    size_t size = offsetof(Digest, slots) + slot_count * sizeof(uint32);
    Digest *digest = memset(rule_alloc(run, size), 0, size);
    Item *extremes_of[ITEM_TYPE_COUNT] = {0};

    digest->mask = slot_count - 1;
    for (uint32 i = 0; i < sequence->count; i++)
    {
        Item item = sequence->items[i];
        Item *extremes = extremes_of[item.type];

        if (extremes == NULL)
        {
            extremes = extremes_of[item.type] = &digest->extremes[digest->extreme_count];
            digest->extremes[digest->extreme_count++] = item;
            if (!for_equality)
                digest->extremes[digest->extreme_count++] = item;
        }
        if (!can_be_ordered(item, item))
            continue;
        if (for_equality)
            *slot_of(digest, sequence->items, item, run) = i + 1;
        else if (item_order(item, extremes[0], false, run) < 0)
            extremes[0] = item;
        else if (item_order(item, extremes[1], false, run) > 0)
            extremes[1] = item;
    }
    return digest;
}

static pg_noinline Truths
compare_digested(Eval *eval, const RuleExpr *test, Sequence *digested, const Sequence *other, bool is_left)
{
    Truths truths = 0;
    Digest *digest;

    if (digested->digest == NULL)
        digested->digest = digest_of(digested, test->type == jpiEqual, eval->run);
    digest = digested->digest;
    for (uint32 i = 0; i < other->count && !is_decided(eval, test, truths); i++)
    {
        const Item *item = &other->items[i];

        truths |= is_left ? compare_pairs(eval, test, digest->extremes, digest->extreme_count, item, 1)
                          : compare_pairs(eval, test, item, 1, digest->extremes, digest->extreme_count);
        if (test->type == jpiEqual && can_be_ordered(*item, *item) &&
            *slot_of(digest, digested->items, *item, eval->run) != 0)
            truths |= TRUTH_BIT(TRUTH_TRUE);
    }
    return truths;
}

/* A digest pays if it is used again, or stands in for many passes. */
static bool
is_worth_a_digest(const Sequence *sequence, const Sequence *other)
{
    return sequence->count > MAX_COMPARED_IN_PAIRS && other->count > 0 &&
           (sequence->is_remembered || other->count > MAX_COMPARED_IN_PAIRS);
}

Truth
compare_sequences(Eval *eval, const RuleExpr *test, Sequence *left, Sequence *right)
{
    bool digests_left =
        is_worth_a_digest(left, right) && (left->is_remembered || !is_worth_a_digest(right, left));
    Truths truths;

    /* Where zones clash, the order of the pairs decides whether that is noticed. */
    if ((digests_left || is_worth_a_digest(right, left)) && is_comparison(test->type) &&
        !types_clash(left->types, right->types))
        truths = compare_digested(eval, test, digests_left ? left : right, digests_left ? right : left,
                                  digests_left);
    else
        truths = compare_pairs(eval, test, left->items, left->count, right->items, right->count);
    if ((truths & TRUTH_BIT(TRUTH_UNKNOWN)) && !(test->lax && (truths & TRUTH_BIT(TRUTH_TRUE))))
        return TRUTH_UNKNOWN;
    return (truths & TRUTH_BIT(TRUTH_TRUE)) != 0;
}
