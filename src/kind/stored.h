/* Checking the values of a kind that tables hold. It needs no privilege on them, and passes row security. */
#ifndef CKPT_KIND_STORED_H
#define CKPT_KIND_STORED_H

#include "utils/snapshot.h"

#include "kind/holders.h"
#include "kind/programs.h"

/*
 * The caller has locked the tables. Raises 23514, with the hint and the table's name, for a bad value that is
 * stored now. With since, it returns false for one that is gone and was there at some time after that
 * snapshot, and it gives up each table's AccessShareLock once it has read the table.
 */
bool stored_values_check(const Holders *holders, SchemaSpec spec, Snapshot since, const char *hint);

#endif
