/* All that a kind's program is compiled from, and the type ckpt.kind_spec, in which a constraint holds it. */
#ifndef CKPT_KIND_SPEC_H
#define CKPT_KIND_SPEC_H

#include "schema/base/input.h"

typedef struct SchemaSpec
{
    Datum schema;
    Datum refs;
    SchemaDraft draft;
    bool formats;
    Datum root; /* text, or 0 for the whole schema */
    Datum
        packed; /* the fields above as a ckpt.kind_spec. Only a new kind has it, and so the stricter rules. */
} SchemaSpec;

/* Returns it with packed set. Raises 54000 if a dump of it would not restore. */
SchemaSpec spec_pack(SchemaSpec spec);
SchemaSpec spec_unpack(Datum packed);

/* The text that packed is written as in SQL. */
char *spec_text(Datum packed);

SchemaSource spec_source(SchemaSpec spec);

/* The first difference in words, such as "another draft", or NULL. Schemas compare as by jsonb's =. */
const char *spec_difference(SchemaSpec a, SchemaSpec b);

#endif
