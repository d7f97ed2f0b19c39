#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "schema/values.h"

/* An object's keys come in one order whatever their order was in the text, and its values follow them. */
static uint32
entry_count(RawValue container)
{
    return raw_count(container) * (container.type == RAW_OBJECT ? 2 : 1);
}

static bool
containers_equal(RawValue a, RawValue b)
{
    RawCursor left = raw_children(a);
    RawCursor right = raw_children(b);

    if (raw_count(a) != raw_count(b))
        return false;
    schema_check_depth();
    for (uint32 left_over = entry_count(a); left_over > 0; left_over--)
        if (!values_equal(raw_next(&left), raw_next(&right)))
            return false;
    return true;
}

bool
values_equal(RawValue a, RawValue b)
{
    if (a.type != b.type)
        return false;
    switch (a.type)
    {
        case RAW_STRING:
            return a.len == b.len && text_same(a.data, b.data, a.len);
        case RAW_NUMBER:
            return raw_number_compare(a, b) == 0;
        case RAW_ARRAY:
        case RAW_OBJECT:
            return containers_equal(a, b);
        default:
            return a.len == b.len;
    }
}

uint64
value_hash(RawValue value, uint64 seed)
{
    RawCursor children;

    if (value.type == RAW_STRING)
    {
        HashedName name = name_of(raw_text(value));

        return name_hash(&name, seed);
    }
    if (value.type == RAW_NUMBER)
        return raw_number_hash(value, seed);
    seed = raw_mix(seed, raw_tag(value));
    if (value.type < RAW_ARRAY)
        return seed;

    schema_check_depth();
    children = raw_children(value);
    seed = raw_mix(seed, raw_count(value));
    for (uint32 left_over = entry_count(value); left_over > 0; left_over--)
        seed = value_hash(raw_next(&children), seed);
    return seed;
}

ValueSet *
value_set_new(SchemaProgram *program, uint32 strings, uint32 others)
{
    ValueSet *set = PROGRAM_NEW(program, ValueSet);

    names_init(&set->strings, program, strings);
    set->values = PROGRAM_ARRAY(program, RawValue, strings + others);
    if (others > 0)
    {
        set->mask = pg_nextpower2_32(others * 2) - 1;
        set->slots = PROGRAM_ARRAY(program, uint32, set->mask + 1);
    }
    return set;
}

/* The slot that has the value, or the empty one that it would take. */
static uint32 *
slot_of(const ValueSet *set, RawValue value)
{
    uint32 at = (uint32) value_hash(value, 0) & set->mask;

    while (set->slots[at] != 0 && !values_equal(value, set->values[set->slots[at] - 1]))
        at = (at + 1) & set->mask;
    return &set->slots[at];
}

uint32
value_set_add(ValueSet *set, RawValue value)
{
    uint32 place;

    CHECK_FOR_INTERRUPTS();
    if (value.type == RAW_STRING)
        place = names_add(&set->strings, raw_text(value), set->count);
    else
    {
        uint32 *slot = slot_of(set, value);

        if (*slot == 0)
            *slot = set->count + 1;
        place = *slot - 1;
    }
    if (place == set->count)
        set->values[set->count++] = value;
    set->tags |= TAG_BIT(raw_tag(value));
    return place;
}

int
value_set_find_other(const ValueSet *set, RawValue value)
{
    if (!(set->tags & TAG_BIT(raw_tag(value))))
        return -1;
    if (set->count == 1)
        return values_equal(value, set->values[0]) ? 0 : -1;
    return (int) *slot_of(set, value) - 1;
}
