/* Equality as JSON Schema has it, where 1 equals 1.0, and sets of values. */
#ifndef CKPT_SCHEMA_BASE_VALUES_H
#define CKPT_SCHEMA_BASE_VALUES_H

#include "schema/base/names.h"

bool containers_equal(RawValue a, RawValue b);
uint64 container_hash(RawValue value, uint64 seed);

static pg_attribute_always_inline bool
values_equal(RawValue a, RawValue b)
{
    int64 key;

    if (a.type != b.type)
        return false;
    if (a.type == RAW_STRING)
        return a.len == b.len && text_same(a.data, b.data, a.len);
    if (a.type != RAW_NUMBER)
        return a.type >= RAW_ARRAY ? containers_equal(a, b) : a.len == b.len;
    key = raw_number_key(a);
    return key == raw_number_key(b) && (raw_key_is_exact(key) || raw_number_compare(a, b) == 0);
}

static pg_attribute_always_inline uint64
value_hash(RawValue value, uint64 seed)
{
    int64 key;

    if (value.type == RAW_STRING)
    {
        HashedName name = name_of(raw_text(value));

        return name_hash(&name, seed);
    }
    if (value.type != RAW_NUMBER)
        return value.type >= RAW_ARRAY ? container_hash(value, seed) : raw_mix(seed, raw_tag(value));
    key = raw_number_key(value);
    return raw_key_is_exact(key) ? raw_mix(raw_mix(seed, (uint64) key), 0) : raw_number_hash(value, seed);
}

typedef struct ValueSet
{
    NameTable strings;
    RawValue *values; /* each once, in the order of adding */
    uint32 count;
    TagSet tags;

    /* For all but strings. */
    uint32 *slots; /* a place in values, counted from 1 */
    uint32 mask;
} ValueSet;

ValueSet *value_set_new(SchemaProgram *program, uint32 strings, uint32 others);

/* For all but strings: the slot that has the value, or the empty one that it would take. */
static pg_attribute_always_inline uint32 *
value_set_slot(const ValueSet *set, RawValue value)
{
    uint32 at = (uint32) value_hash(value, 0) & set->mask;

    while (set->slots[at] != 0 && !values_equal(value, set->values[set->slots[at] - 1]))
        at = (at + 1) & set->mask;
    return &set->slots[at];
}

/* Both return the value's place in values. */
uint32 value_set_add(ValueSet *set, RawValue value);
int value_set_find_other(const ValueSet *set, RawValue value);

/* The value's place, or -1. */
static pg_attribute_always_inline int
value_set_find(const ValueSet *set, RawValue value)
{
    const HashedName *name;

    if (value.type != RAW_STRING)
        return value_set_find_other(set, value);
    name = names_find(&set->strings, raw_text(value));
    return name ? (int) name->id : -1;
}

#endif
