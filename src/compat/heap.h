/* What differs between versions of PostgreSQL in reading a heap, and in the private state of its scans. */
#ifndef CKPT_COMPAT_HEAP_H
#define CKPT_COMPAT_HEAP_H

#include "access/heapam.h"
#include "access/tableam.h"
#include "storage/bufmgr.h"

static inline TableScanDesc
begin_table_scan(Relation table, Snapshot snapshot)
{
#if PG_VERSION_NUM >= 190000
    return table_beginscan(table, snapshot, 0, NULL, SO_NONE);
#else
    return table_beginscan(table, snapshot, 0, NULL);
#endif
}

/* Makes the block the current one of an index scan's fetches, which then own the pin. */
static inline void
pin_for_fetch(IndexFetchHeapData *fetch, Relation table, BlockNumber block)
{
    fetch->xs_cbuf = ReleaseAndReadBuffer(fetch->xs_cbuf, table, block);
#if PG_VERSION_NUM >= 190000
    fetch->xs_blk = block;
#endif
}

/* From version 19 on this may pin a page of the visibility map, which the scan releases when it ends. */
static inline void
clean_fetched_page(IndexFetchHeapData *fetch, Relation table)
{
#if PG_VERSION_NUM >= 190000
    heap_page_prune_opt(table, fetch->xs_cbuf, &fetch->xs_vmbuffer, false);
#else
    heap_page_prune_opt(table, fetch->xs_cbuf);
#endif
}

#endif
