/* Dates and timestamps, as to_jsonb writes them in UTC. */
#ifndef CKPT_VALUE_CANONICAL_TIME_H
#define CKPT_VALUE_CANONICAL_TIME_H

#include "value/canonical_writer.h"

void canonical_date(CanonicalWriter *writer, Datum value);
void canonical_timestamp(CanonicalWriter *writer, Datum value);
void canonical_timestamptz(CanonicalWriter *writer, Datum value);

#endif
