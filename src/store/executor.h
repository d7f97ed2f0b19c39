/*
 * Writing one row as an SQL statement would, for a table that has gained row triggers (pg_repack adds one),
 * columns, constraints, or indexes that are more than plain B-trees. These run with the caller's rights, as
 * on any table. Statement triggers do not fire: ckpt's own refuses what SQL writes.
 */
#ifndef CKPT_STORE_EXECUTOR_H
#define CKPT_STORE_EXECUTOR_H

#include "store/store.h"

/* The call on this key whose write has led here, by a trigger or a constraint. NULL for none. */
const Call *executor_call_on(Span key);

/* The caller holds the table for writing. The row of an update or a delete must be locked. Returns where an
 * inserted or updated row now is. */
ItemPointerData executor_write(Call *call, OpenTable *open, CmdType command, const Row *row);

#endif
