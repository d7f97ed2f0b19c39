/* The versions of JSON Schema, and OpenAPI's forms of it. */
#ifndef CKPT_SCHEMA_BASE_DRAFT_H
#define CKPT_SCHEMA_BASE_DRAFT_H

#include "codec/span.h"

/* Oldest first, so that drafts can be compared. The last two are only asked for: no Dialect has them. */
typedef enum SchemaDraft
{
    DRAFT_04,
    DRAFT_06,
    DRAFT_07,
    DRAFT_2019_09,
    DRAFT_2020_12,
    DRAFT_OPENAPI_3_0,
    DRAFT_OPENAPI_3_1
} SchemaDraft;

/* For a name that is no draft's, the first returns false and the second raises 22023. */
bool schema_draft_find(Span name, SchemaDraft *draft);
SchemaDraft schema_draft_named(Span name);

const char *schema_draft_name(SchemaDraft draft);

#endif
