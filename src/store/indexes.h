/* Adding a row's entries to the plain B-trees of its table. */
#ifndef CKPT_STORE_INDEXES_H
#define CKPT_STORE_INDEXES_H

#include "store/call.h"

/* Opens the table's indexes for the rest of the call. The caller holds the table for writing. */
List *indexes_open(Call *call, OpenTable *open);

/*
 * The caller holds the index for writing. values and nulls are the table's own columns. A new version of a
 * row keeps its primary key, so it skips the uniqueness check. That check visits every earlier version, which
 * would make many writes to one key in one transaction quadratic.
 */
void index_add(Relation index, Relation table, const Datum *values, const bool *nulls, ItemPointer tid,
               bool is_new_row);

#endif
