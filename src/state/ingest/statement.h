/* Writing rows by INSERT statements, which run with the caller's rights. */
#ifndef CKPT_STATE_INGEST_STATEMENT_H
#define CKPT_STATE_INGEST_STATEMENT_H

#include "state/ingest/batch.h"

/* The plans of one call. They go with CurrentMemoryContext. */
typedef struct Statements Statements;

Statements *statements_begin(const Target *target);

/* Each record that is numbered below alone_until gets a statement of its own. */
void statements_write(Statements *statements, RowBatch *batch, uint32 alone_until);

#endif
