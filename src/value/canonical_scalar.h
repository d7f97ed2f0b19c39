/* The common built-in types, written as canonical JSON with no jsonb and no output function in between. */
#ifndef CKPT_VALUE_CANONICAL_SCALAR_H
#define CKPT_VALUE_CANONICAL_SCALAR_H

#include "value/canonical_writer.h"

/* Writes what to_jsonb gives in UTC and with PostgreSQL's built-in settings. It reads no setting. */
typedef void (*ScalarWriter)(CanonicalWriter *writer, Datum value);

/* NULL for a type that has none. */
ScalarWriter scalar_writer_of(Oid type);

#endif
