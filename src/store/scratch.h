/* Memory for one turn of a long loop. */
#ifndef CKPT_STORE_SCRATCH_H
#define CKPT_STORE_SCRATCH_H

#include "utils/memutils.h"

#include "store/store.h"

/* Until scratch_end, allocations go to the context that it returns, which the loop resets. */
static inline MemoryContext
scratch_begin(void)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt scratch", ALLOCSET_DEFAULT_SIZES);

    MemoryContextSwitchTo(scratch);
    return scratch;
}

/* Frees the last turn's memory, and steps a scan that was begun before scratch_begin. A step may allocate. */
static inline bool
scratch_scan_next(MemoryContext scratch, RowScan *scan, Row *row)
{
    bool found;

    MemoryContextReset(scratch);
    MemoryContextSwitchTo(MemoryContextGetParent(scratch));
    found = scan_next(scan, row);
    MemoryContextSwitchTo(scratch);
    return found;
}

static inline void
scratch_end(MemoryContext scratch)
{
    MemoryContextSwitchTo(MemoryContextGetParent(scratch));
    MemoryContextDelete(scratch);
}

#endif
