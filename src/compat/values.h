/* What differs between versions of PostgreSQL in building, reading and printing values. */
#ifndef CKPT_COMPAT_VALUES_H
#define CKPT_COMPAT_VALUES_H

#include "access/tupdesc.h"
#include "mb/pg_wchar.h"
#include "parser/parser.h"
#include "utils/arrayaccess.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"

/* It starts as {0}. */
#if PG_VERSION_NUM >= 190000
typedef JsonbInState JsonbBuilder;
#else
typedef JsonbParseState *JsonbBuilder;
#endif

/* The result is the whole value after its last token, and means nothing before. */
static inline JsonbValue *
push_jsonb(JsonbBuilder *builder, JsonbIteratorToken token, JsonbValue *value)
{
#if PG_VERSION_NUM >= 190000
    pushJsonbValue(builder, token, value);
    return builder->result;
#else
    return pushJsonbValue(builder, token, value);
#endif
}

/* Both take the layout of the elements, which has to be the same. */
#if PG_VERSION_NUM >= 190000
#define BEGIN_ITEMS(items, array, ...) array_iter_setup(items, array, __VA_ARGS__)
#define NEXT_ITEM(items, is_null, place, ...) array_iter_next(items, is_null, place)
#else
#define BEGIN_ITEMS(items, array, ...) array_iter_setup(items, array)
#define NEXT_ITEM(items, is_null, place, ...) array_iter_next(items, is_null, place, __VA_ARGS__)
#endif

/* To be called once the columns of a new row type are filled in. */
static inline void
finish_row_type(TupleDesc columns pg_attribute_unused())
{
#if PG_VERSION_NUM >= 190000
    TupleDescFinalize(columns);
#endif
}

static inline bool
database_converts_from_unicode(void)
{
#if PG_VERSION_NUM >= 190000
    return GetDatabaseEncoding() != PG_SQL_ASCII;
#else
    return GetDatabaseEncoding() != PG_SQL_ASCII && GetDatabaseEncoding() != PG_MULE_INTERNAL;
#endif
}

static inline bool
prints_database_name(Oid output_function pg_attribute_unused())
{
#if PG_VERSION_NUM >= 190000
    return output_function == F_REGDATABASEOUT;
#else
    return false;
#endif
}

static inline bool
strings_conform(void)
{
#if PG_VERSION_NUM >= 190000
    return true;
#else
    return standard_conforming_strings;
#endif
}

#endif
