/* Writing a table that needs only its defaults, its constraints, its heap and its indexes. */
#ifndef CKPT_STATE_INGEST_DIRECT_H
#define CKPT_STATE_INGEST_DIRECT_H

#include "state/ingest/batch.h"

/* Fills in the defaults and generated columns of the row that is being added, and checks it. */
void direct_complete_row(RowBatch *batch);

/* A writer must end in the subtransaction that began it, unless an error does. */
typedef struct DirectWriter DirectWriter;

DirectWriter *direct_begin(const Target *target);
void direct_write(DirectWriter *writer, RowBatch *batch);
void direct_end(DirectWriter *writer);

#endif
