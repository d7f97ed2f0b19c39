/* uniqueItems and x-ckpt-unique. The first is the second with an empty pointer. */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "schema/plan/judge.h"
#include "schema/plan/plan.h"

#define MAX_COMPARED_IN_PAIRS 8
#define MAX_ITEMS_ON_STACK 128

typedef struct UniqueCheck
{
    Check base;
    const JsonPointer *pointer;
} UniqueCheck;

typedef struct Seen
{
    RawValue value;
    uint32 index;
    uint32 hash;
} Seen;

typedef struct SeenValues
{
    Seen *seen;
    uint32 count;
    uint32 *slots; /* a place in seen, counted from 1. NULL where pairs are compared. */
    uint32 mask;
    /* Where pairs are compared: a bit for each hash of a scalar, which saves most comparisons. */
    uint64 marks;
} SeenValues;

/* Returns the equal value that was seen earlier, or adds this one. */
static pg_attribute_always_inline const Seen *
see(SeenValues *values, RawValue value, uint32 index)
{
    uint32 hash = 0;

    if (values->slots == NULL)
    {
        uint64 mark = UINT64CONST(1) << (value.type >= RAW_ARRAY ? 0 : value_hash(value, 0) >> 58);
        uint32 rivals = values->marks & mark ? values->count : 0;

        values->marks |= mark;
        for (uint32 i = 0; i < rivals; i++)
            if (values_equal(value, values->seen[i].value))
                return &values->seen[i];
    }
    else
    {
        uint32 at;

        /* The seed differs between backends, so that no document can be made to collide. */
        hash = (uint32) value_hash(value, (uint64) MyStartTimestamp);
        for (at = hash & values->mask; values->slots[at] != 0; at = (at + 1) & values->mask)
        {
            const Seen *seen = &values->seen[values->slots[at] - 1];

            if (seen->hash == hash && values_equal(value, seen->value))
                return seen;
        }
        values->slots[at] = values->count + 1;
    }
    values->seen[values->count++] = (Seen){value, index, hash};
    return NULL;
}

bool
items_are_unique(RawValue array, const JsonPointer *pointer, Run *run, OnRepeat on_repeat, void *context)
{
    Seen few_seen[MAX_ITEMS_ON_STACK];
    uint32 few_slots[2 * MAX_ITEMS_ON_STACK];
    uint32 count = raw_count(array);
    RawCursor items = raw_children(array);
    SeenValues values = {.seen = few_seen};
    bool unique = true;

    if (count > MAX_COMPARED_IN_PAIRS)
    {
        size_t slot_bytes;

        values.mask = pg_nextpower2_32(2 * count) - 1;
        slot_bytes = sizeof(uint32) * (values.mask + 1);
        values.slots = few_slots;
        if (count > MAX_ITEMS_ON_STACK)
        {
            values.seen = MemoryContextAllocHuge(CurrentMemoryContext, sizeof(Seen) * count + slot_bytes);
            values.slots = (uint32 *) (values.seen + count);
        }
        memset(values.slots, 0, slot_bytes);
    }

    for (uint32 i = 0; i < count; i++)
    {
        RawValue value = raw_next(&items);
        const Seen *earlier;

        for (int step = 0; step < pointer->count && value.type != RAW_ABSENT; step++)
            value = value.type == RAW_OBJECT ? name_member(value, &pointer->tokens[step])
                                             : pointer_step(value, &pointer->tokens[step]);
        run_spend(run, 1 + value.len / 16);
        if (value.type == RAW_ABSENT || (earlier = see(&values, value, i)) == NULL)
            continue;
        unique = false;
        if (on_repeat == NULL || !on_repeat(context, earlier->index, i))
            break;
    }
    if (values.seen != few_seen)
        pfree(values.seen);
    return unique;
}

/* True for a few strings that their lengths and their ends tell apart. */
static inline bool
strings_plainly_differ(RawValue array)
{
    uint64 marks[MAX_COMPARED_IN_PAIRS];
    RawCursor items = raw_children(array);
    bool differ = true;

    for (uint32 i = 0; i < raw_count(array); i++)
    {
        RawEntry entry = raw_step(&items);
        HashedName name;

        if (raw_entry_tag(entry) != TAG_STRING)
            return false;
        name = name_of(raw_text(raw_entry_value(&items, entry, RAW_STRING)));
        marks[i] = name.head * 31 + name.tail + name.len;
        for (uint32 earlier = 0; earlier < i; earlier++)
            differ &= marks[earlier] != marks[i];
    }
    return differ;
}

static bool
run_unique(const Check *check, const char *data, uint32 len, Run *run)
{
    RawValue array = {data, len, RAW_ARRAY};

    return raw_count(array) < 2 ||
           (raw_count(array) <= MAX_COMPARED_IN_PAIRS && strings_plainly_differ(array)) ||
           items_are_unique(array, ((const UniqueCheck *) check)->pointer, run, NULL, NULL);
}

const Check *
check_unique(Planner *planner, const JsonPointer *pointer)
{
    UniqueCheck *check = CHECK_NEW(planner, UniqueCheck, run_unique);

    check->pointer = pointer;
    return &check->base;
}
