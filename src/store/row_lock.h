/* Locking one row ahead of a write, without waiting or within the call's deadline. */
#ifndef CKPT_STORE_ROW_LOCK_H
#define CKPT_STORE_ROW_LOCK_H

#include "nodes/lockoptions.h"

#include "store/store.h"

/* The caller holds the table for writing. False if another transaction has changed the row, or is using it
 * and is not waited for. */
bool row_lock(const Call *call, const OpenTable *open, ItemPointerData tid, LockTupleMode mode,
              Patience patience);

#endif
