/* Finds the values of a list that have come before, in linear time. */
#ifndef CKPT_DOCUMENT_REPEATS_H
#define CKPT_DOCUMENT_REPEATS_H

#include "codec/span.h"

/* A longer list is the only thing that validation allocates for. */
#define REPEATS_INLINE_ITEMS 1365
#define REPEATS_INLINE_SLOTS 2048

typedef struct RepeatItem
{
    const char *data; /* NULL for an integer */
    uint64 size;      /* a text's length, or the integer */
    uint32 index;
} RepeatItem;

/* Small, so that the table of a long list stays in the cache. */
typedef struct RepeatSlot
{
    uint32 hash;
    uint32 item; /* counts from 1; 0 in a free slot */
} RepeatSlot;

typedef struct Repeats
{
    RepeatItem *items; /* the distinct ones so far */
    RepeatSlot *slots;
    uint32 count;
    uint32 mask; /* 0 where the list is short enough to search from end to end */
    RepeatSlot inline_slots[REPEATS_INLINE_SLOTS];
    RepeatItem inline_items[REPEATS_INLINE_ITEMS];
} Repeats;

void repeats_begin(Repeats *repeats, uint32 items);
void repeats_end(Repeats *repeats);

/* Both return the index of the first item with this value: index itself where it is new. */
uint32 repeats_first_text(Repeats *repeats, Span text, uint32 index);
uint32 repeats_first_integer(Repeats *repeats, uint64 value, uint32 index);

#endif
