/* Arrays that grow as their items are read, so that memory never follows a count that the input claims. */
#ifndef CKPT_VALUE_GROW_H
#define CKPT_VALUE_GROW_H

#include "miscadmin.h"

#define FIRST_CAPACITY 16

/* Makes room for one more item. The capacity is implied by the count. */
static inline void *
grow_array(void *items, uint32 count, size_t item_size)
{
    CHECK_FOR_INTERRUPTS();
    if (count == 0)
        return palloc(FIRST_CAPACITY * item_size);
    if (count >= FIRST_CAPACITY && (count & (count - 1)) == 0)
        return repalloc_huge(items, 2 * (size_t) count * item_size);
    return items;
}

#endif
