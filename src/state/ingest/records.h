/* The raw records of one call, from an array or from JSON Lines, and where each came from. */
#ifndef CKPT_STATE_INGEST_RECORDS_H
#define CKPT_STATE_INGEST_RECORDS_H

#include "codec/span.h"

typedef struct Records
{
    uint32 count; /* with the blank lines */

    /* Of an array. A 0 stands for NULL, and origins is NULL if none were given. */
    Datum *items;
    Datum *origins;

    /* Of lines. The last start is one past the last line's end. */
    const char *text;
    uint32 *starts;
    Span file; /* "ORIGIN:", and its data is NULL for none */
    int64 first_line;
} Records;

/* Raises 22023 unless there are as many origins as records. */
Records records_of_array(Datum records, NullableDatum origins);
Records records_of_lines(Span lines, NullableDatum origin, int64 first_line);

/* False for a blank line. The data of a NULL record is NULL. */
bool record_at(const Records *records, uint32 number, Span *bytes);

/* Its data is NULL for none. */
Span record_origin(const Records *records, uint32 number);

/* What all origins start with. Its data is NULL if no record has one. */
Span records_common_origin(const Records *records);

/* For messages: the origin, or else the record's place in the call. */
char *record_name(const Records *records, uint32 number);

#endif
