/* The meta-schemas of the five drafts, and those of the vocabularies of 2019-09 and 2020-12. */
#ifndef CKPT_SCHEMA_SOURCE_META_H
#define CKPT_SCHEMA_SOURCE_META_H

#include "utils/jsonb.h"

#include "codec/span.h"

/*
 * The meta-schema at a URI, or NULL. The URI may be http or https, and may end in "#". The result is parsed
 * on first use, and lasts as long as the backend. Its own $id is the published one, whichever form was asked
 * for.
 */
const Jsonb *meta_schema_find(Span uri);

#endif
