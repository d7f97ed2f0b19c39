/* A hash table from bytes to pointers. */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "schema/base/map.h"
#include "value/raw.h"

/* Where there are no bytes, data is the second pointer. */
typedef struct MapKey
{
    const void *owner;
    Span bytes;
} MapKey;

typedef struct MapEntry
{
    MapKey key;
    void *value;
    uint32 hash;
    char status;
} MapEntry;

static uint32
hash_key(MapKey key)
{
    uint64 second = key.bytes.len == 0
                        ? (uintptr_t) key.bytes.data
                        : hash_bytes((const unsigned char *) key.bytes.data, (int) key.bytes.len);

    return (uint32) raw_mix(raw_mix(0, (uintptr_t) key.owner), second);
}

static bool
same_key(MapKey a, MapKey b)
{
    return a.owner == b.owner && a.bytes.len == b.bytes.len &&
           (a.bytes.data == b.bytes.data || (a.bytes.len > 0 && span_equal(a.bytes, b.bytes)));
}

#define SH_PREFIX map
#define SH_ELEMENT_TYPE MapEntry
#define SH_KEY_TYPE MapKey
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_key(key)
#define SH_EQUAL(table, a, b) same_key(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Map *
map_new(void)
{
    return map_create(CurrentMemoryContext, 16, NULL);
}

static MapKey
text_key(const void *owner, Span bytes)
{
    return (MapKey){owner, {bytes.len > 0 ? bytes.data : NULL, bytes.len}};
}

static void **
place_of(Map *map, MapKey key)
{
    bool found;
    MapEntry *entry;

    CHECK_FOR_INTERRUPTS();
    entry = map_insert(map, key, &found);
    if (!found)
        entry->value = NULL;
    return &entry->value;
}

static void *
value_of(Map *map, MapKey key)
{
    MapEntry *entry = map_lookup(map, key);

    return entry ? entry->value : NULL;
}

void **
map_at_text(Map *map, const void *owner, Span bytes)
{
    return place_of(map, text_key(owner, bytes));
}

void **
map_at_pair(Map *map, const void *owner, const void *other)
{
    return place_of(map, (MapKey){owner, {other, 0}});
}

void *
map_get_text(Map *map, const void *owner, Span bytes)
{
    return value_of(map, text_key(owner, bytes));
}

void *
map_get_pair(Map *map, const void *owner, const void *other)
{
    return value_of(map, (MapKey){owner, {other, 0}});
}
