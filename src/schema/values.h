/* Equality as JSON Schema has it, where 1 equals 1.0, and sets of values. */
#ifndef CKPT_SCHEMA_VALUES_H
#define CKPT_SCHEMA_VALUES_H

#include "schema/names.h"

bool values_equal(RawValue a, RawValue b);
uint64 value_hash(RawValue value, uint64 seed);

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
