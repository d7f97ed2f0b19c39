/* The versions of JSON Schema. */
#ifndef CKPT_SCHEMA_BASE_DRAFT_H
#define CKPT_SCHEMA_BASE_DRAFT_H

#include "codec/span.h"

/* Oldest first, so that drafts can be compared. */
typedef enum SchemaDraft
{
    DRAFT_04,
    DRAFT_06,
    DRAFT_07,
    DRAFT_2019_09,
    DRAFT_2020_12
} SchemaDraft;

/* "2020-12", "2019-09", "07", "06" or "04". Raises 22023 for any other name. */
SchemaDraft schema_draft_named(Span name);
const char *schema_draft_name(SchemaDraft draft);

#endif
