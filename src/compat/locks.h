/* What differs between versions of PostgreSQL in its locks. */
#ifndef CKPT_COMPAT_LOCKS_H
#define CKPT_COMPAT_LOCKS_H

#include "storage/lock.h"

/* Whether REINDEX takes the index of a table's TOAST table before the table's own. */
#define REINDEX_TAKES_TOAST_FIRST (PG_VERSION_NUM >= 170000)

static inline bool
has_same_holder(const LockInstanceData *a, const LockInstanceData *b)
{
#if PG_VERSION_NUM >= 170000
    return a->pid == b->pid && VirtualTransactionIdEquals(a->vxid, b->vxid);
#else
    return a->pid == b->pid && a->backend == b->backend && a->lxid == b->lxid;
#endif
}

#endif
