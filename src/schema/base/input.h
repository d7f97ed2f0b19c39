/* What a schema is compiled from. */
#ifndef CKPT_SCHEMA_BASE_INPUT_H
#define CKPT_SCHEMA_BASE_INPUT_H

#include "schema/base/draft.h"
#include "value/raw.h"

/* Of a schema and its refs together, as jsonb stores them. */
#define SCHEMA_MAX_BYTES (16 * 1024 * 1024)

typedef struct SchemaSource
{
    RawValue schema;
    RawValue refs;     /* an object from URIs to schemas */
    SchemaDraft draft; /* applies where $schema does not say */
    bool formats;
    bool strict; /* the rules for new kinds and the lint. What 0.2.0 stored must keep its verdicts. */
    Span root;   /* a reference to the part that is the schema. Empty for the whole. */
} SchemaSource;

#endif
