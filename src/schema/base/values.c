/* Comparing and hashing JSON values, for const, enum and uniqueItems. */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "schema/base/values.h"

/* An object's keys come in one order whatever their order was in the text, and its values follow them. */
static uint32
entry_count(RawValue container)
{
    return raw_count(container) * (container.type == RAW_OBJECT ? 2 : 1);
}

bool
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

uint64
container_hash(RawValue value, uint64 seed)
{
    RawCursor children = raw_children(value);

    schema_check_depth();
    seed = raw_mix(seed, (uint64) raw_count(value) * 2 + (value.type == RAW_OBJECT));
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
        set->mask = pg_nextpower2_32(others * 4) - 1;
        set->slots = PROGRAM_ARRAY(program, uint32, set->mask + 1);
    }
    return set;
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
        uint32 *slot = value_set_slot(set, value);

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
    return (int) *value_set_slot(set, value) - 1;
}
