/*
 * Where this transaction left the rows that it keeps rewriting. The index would lead through every version
 * that it has made, and nothing can remove those before it ends, so N writes to one row would take N * N
 * steps.
 */
#ifndef CKPT_STORE_OWN_ROWS_H
#define CKPT_STORE_OWN_ROWS_H

#include "store/row.h"

/* For a row that has just replaced one of this transaction's own. store_find_own finds it from then on. */
void own_rows_remember(const Row *row, ItemPointerData replaced);

#endif
