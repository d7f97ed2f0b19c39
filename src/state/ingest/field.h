/* A field of a record as a value of its column, as jsonb_populate_record converts it. But a date that
 * depends on DateStyle is refused, unless that was chosen, and an integer column takes 1.0. */
#ifndef CKPT_STATE_INGEST_FIELD_H
#define CKPT_STATE_INGEST_FIELD_H

#include "fmgr.h"

#include "state/ingest/target.h"
#include "value/raw.h"

/* What is kept between the values of one column. The caller sets the first two, and zeroes the rest. */
typedef struct FieldReader
{
    const Column *column;
    MemoryContext memory;

    FmgrInfo convert; /* a scalar type's input function, or else jsonb_populate_record */
    Oid input_parameter;
    Datum empty_row; /* for jsonb_populate_record */
    bool checks_date_order;
    void *domain;
} FieldReader;

/* Checks a domain too. The result may point into the value. */
NullableDatum field_convert(FieldReader *reader, RawValue value);

/* Raises unless the column's domain, if it has one, takes the value. */
void field_check_domain(FieldReader *reader, NullableDatum value);

#endif
