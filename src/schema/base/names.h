/* Sets of strings, for the names of properties and the words of enums. */
#ifndef CKPT_SCHEMA_BASE_NAMES_H
#define CKPT_SCHEMA_BASE_NAMES_H

#include "schema/base/program.h"

/* A string with its first and last eight bytes at hand. For most names they are all that has to be compared.
 */
typedef struct HashedName
{
    uint64 head;
    uint64 tail;
    const char *data;
    uint32 len;
    uint32 id;
} HashedName;

typedef struct NameTable
{
    HashedName *names; /* in the order of adding */
    uint32 *slots;     /* a place in names, counted from 1 */
    uint32 mask;
    uint32 shift;
    uint32 count;
    uint32 longest;
} NameTable;

/* The text must lie in a jsonb value, where at least eight bytes precede any string: this reads some of them.
 */
static pg_attribute_always_inline HashedName
name_of(Span text)
{
    static const char masks[16] = "\0\0\0\0\0\0\0\0\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
    size_t kept = Min(text.len, 8);
    uint64 mask = raw_load64(masks + kept);

    return (HashedName){raw_load64(text.data + kept - 8) & mask, raw_load64(text.data + text.len - 8) & mask,
                        text.data, (uint32) text.len, 0};
}

/* Whether two texts are equal, sixteen bytes at a time. Like name_of, it reads before a short text. */
static pg_attribute_always_inline bool
text_same(const char *a, const char *b, size_t len)
{
    typedef uint64 Pair __attribute__((vector_size(16), aligned(1), may_alias));
    Pair difference;

    if (len <= sizeof(Pair))
    {
        HashedName left = name_of(span_of(a, len));
        HashedName right = name_of(span_of(b, len));

        return ((left.head ^ right.head) | (left.tail ^ right.tail)) == 0;
    }
    len -= sizeof(Pair);
    difference = *(const Pair *) (a + len) ^ *(const Pair *) (b + len);
    /* Comparing some bytes twice is cheaper than a branch on the length. */
    for (size_t at = 0; at < len; at += 3 * sizeof(Pair))
    {
        size_t second = Min(at + sizeof(Pair), len);
        size_t third = Min(at + 2 * sizeof(Pair), len);

        difference |= (*(const Pair *) (a + at) ^ *(const Pair *) (b + at)) |
                      (*(const Pair *) (a + second) ^ *(const Pair *) (b + second)) |
                      (*(const Pair *) (a + third) ^ *(const Pair *) (b + third));
    }
    return (difference[0] | difference[1]) == 0;
}

static inline Span
name_span(const HashedName *name)
{
    return span_of(name->data, name->len);
}

static pg_attribute_always_inline uint64
name_hash(const HashedName *name, uint64 seed)
{
    uint64 hash = raw_mix(seed + name->len, name->head);

    for (size_t at = 8; at + 8 < name->len; at += 8)
        hash = raw_mix(hash, raw_load64(name->data + at));
    return raw_mix(hash, name->tail);
}

/* Where the search for a name starts. A look-up waits for this, so it is shorter work than name_hash. */
static pg_attribute_always_inline uint32
name_slot(const NameTable *table, const HashedName *name)
{
    uint64 start = name->head + name->len;

    for (size_t at = 8; at + 8 < name->len; at += 8)
        start = raw_mix(start * UINT64CONST(0xD6E8FEB86659FD93), raw_load64(name->data + at));
    return (
        uint32) ((start * UINT64CONST(0x9E3779B97F4A7C15) + name->tail * UINT64CONST(0xC2B2AE3D27D4EB4E)) >>
                 table->shift);
}

static pg_attribute_always_inline bool
name_equal(const HashedName *a, const HashedName *b)
{
    if (((a->head ^ b->head) | (a->tail ^ b->tail) | (a->len ^ b->len)) != 0)
        return false;
    for (size_t at = 8; at + 8 < a->len; at += 8)
        if (raw_load64(a->data + at) != raw_load64(b->data + at))
            return false;
    return true;
}

static pg_attribute_always_inline const HashedName *
names_find(const NameTable *table, Span text)
{
    HashedName name;

    if (text.len > table->longest || table->count == 0)
        return NULL;
    name = name_of(text);
    for (uint32 at = name_slot(table, &name);; at++)
    {
        uint32 place = table->slots[at & table->mask];

        if (place == 0)
            return NULL;
        if (likely(name_equal(&name, &table->names[place - 1])))
            return &table->names[place - 1];
    }
}

/* raw_member, and quicker in a small object. */
static pg_attribute_always_inline RawValue
name_member(RawValue object, const HashedName *name)
{
    uint32 count = raw_count(object);
    RawCursor cursor = raw_children(object);

    if (unlikely(count > 64))
        return raw_member(object, name_span(name));
    for (uint32 i = 0; i < count; i++)
    {
        Span key = raw_next_key(&cursor);

        if (key.len == name->len)
        {
            HashedName found = name_of(key);

            if (name_equal(&found, name))
            {
                raw_skip(&cursor, count - 1);
                return raw_next(&cursor);
            }
        }
        else if (key.len > name->len)
            break;
    }
    return (RawValue){NULL, 0, RAW_ABSENT};
}

void names_init(NameTable *table, SchemaProgram *program, uint32 capacity);

/* Returns the name's id, which is the given one if the name is new. */
uint32 names_add(NameTable *table, Span text, uint32 id);

#endif
