/* What differs between versions of PostgreSQL in its parsers of JSON and SQL. */
#ifndef CKPT_COMPAT_PARSER_H
#define CKPT_COMPAT_PARSER_H

#include "common/jsonapi.h"
#include "nodes/parsenodes.h"

#include "codec/span.h"

/* The largest exponent that numeric's input takes, if only for a zero. */
#if PG_VERSION_NUM >= 160000
#define MAX_NUMERIC_EXPONENT (PG_INT32_MAX / 2)
#else
#define MAX_NUMERIC_EXPONENT (PG_INT32_MAX / 2 - 1)
#endif

static inline JsonLexContext *
begin_lexer(Span json, int encoding, bool unescape)
{
#if PG_VERSION_NUM >= 170000
    return makeJsonLexContextCstringLen(NULL, json.data, json.len, encoding, unescape);
#else
    return makeJsonLexContextCstringLen(unconstify(char *, json.data), (int) json.len, encoding, unescape);
#endif
}

/* Before version 16 the lexer raises this error itself. */
static inline bool
is_untranslatable(JsonParseErrorType error pg_attribute_unused())
{
#if PG_VERSION_NUM >= 160000
    return error == JSON_UNICODE_UNTRANSLATABLE;
#else
    return false;
#endif
}

static inline void
set_enforced(Constraint *constraint pg_attribute_unused())
{
#if PG_VERSION_NUM >= 180000
    constraint->is_enforced = true;
#endif
}

#endif
