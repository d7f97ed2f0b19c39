/* Loading records into a table as if one by one, and finding the bad ones. */
#ifndef CKPT_STATE_INGEST_LOAD_H
#define CKPT_STATE_INGEST_LOAD_H

#include "state/ingest/records.h"
#include "state/ingest/target.h"

typedef struct BadRecord
{
    uint32 record;
    int sqlstate;
    char *message;
} BadRecord;

/* Returns a list of BadRecord, in the records' order. If more than max_rejects are bad, raises the first
 * one's error. */
List *load_records(Target *target, const Records *records, int64 max_rejects, Span key);

#endif
