/* Finding a value that repeats in a list. */
#include "postgres.h"

#include "common/pg_prng.h"
#include "port/pg_bitutils.h"

#include "document/repeats.h"
#include "value/raw.h"

#define SHORT_LIST 8

/* Unknown to whoever writes the documents, so that no list can be made to collide with itself. */
static uint64 seed;

void
repeats_begin(Repeats *repeats, uint32 items)
{
    size_t slots;

    repeats->items = repeats->inline_items;
    repeats->slots = repeats->inline_slots;
    repeats->count = 0;
    repeats->mask = 0;
    if (items <= SHORT_LIST)
        return;

    if (seed == 0)
        seed = pg_prng_uint64(&pg_global_prng_state);
    slots = pg_nextpower2_32(items + items / 2);
    repeats->mask = (uint32) slots - 1;
    if (items > REPEATS_INLINE_ITEMS)
    {
        repeats->items =
            palloc_extended(items * sizeof(RepeatItem) + slots * sizeof(RepeatSlot), MCXT_ALLOC_HUGE);
        repeats->slots = (RepeatSlot *) (repeats->items + items);
    }
    memset(repeats->slots, 0, slots * sizeof(RepeatSlot));
}

void
repeats_end(Repeats *repeats)
{
    if (repeats->items != repeats->inline_items)
        pfree(repeats->items);
}

static inline bool
same_value(const RepeatItem *a, const RepeatItem *b)
{
    return a->size == b->size && (b->data == NULL || memcmp(a->data, b->data, b->size) == 0);
}

static pg_attribute_always_inline uint32
first_index(Repeats *repeats, RepeatItem item, Span hashed)
{
    if (repeats->mask == 0)
    {
        for (uint32 i = 0; i < repeats->count; i++)
            if (same_value(&repeats->items[i], &item))
                return repeats->items[i].index;
    }
    else
    {
        uint32 hash = (uint32) span_hash(hashed, seed);
        RepeatSlot *slots = repeats->slots;
        uint32 at = hash & repeats->mask;

        for (; slots[at].item != 0; at = (at + 1) & repeats->mask)
            if (slots[at].hash == hash && same_value(&repeats->items[slots[at].item - 1], &item))
                return repeats->items[slots[at].item - 1].index;
        slots[at] = (RepeatSlot){hash, repeats->count + 1};
    }
    repeats->items[repeats->count++] = item;
    return item.index;
}

uint32
repeats_first_text(Repeats *repeats, Span text, uint32 index)
{
    return first_index(repeats, (RepeatItem){text.data, text.len, index}, text);
}

uint32
repeats_first_integer(Repeats *repeats, uint64 value, uint32 index)
{
    return first_index(repeats, (RepeatItem){NULL, value, index}, span_of(&value, sizeof value));
}
