/* What to_jsonb would look up in the catalogs for every value, looked up once: types, and rows' columns. */
#ifndef CKPT_VALUE_CANONICAL_TYPE_H
#define CKPT_VALUE_CANONICAL_TYPE_H

#include "utils/hsearch.h"
#include "utils/typcache.h"

#include "value/canonical_scalar.h"

typedef enum JsonForm
{
    FORM_SCALAR,
    FORM_ARRAY,
    FORM_ROW,
    FORM_SIMPLE_OUTPUT, /* a string, from an output function that output_simply can call */
    FORM_OUTPUT,        /* a string, from any other */
    FORM_CAST           /* what the type's cast to json returns */
} JsonForm;

typedef struct JsonType
{
    Oid oid;
    JsonForm form;
    int16 length;
    bool by_value;
    char alignment;
    ScalarWriter write;
    FmgrInfo function;

    /* An array or a row names its own type, which for anyarray and record varies. These are the last seen. */
    struct JsonType *element;
    struct RowShape *shape;
} JsonType;

typedef struct RowMember
{
    Span prefix; /* its key and the colon, after a comma unless it is the first */
    int column;
    JsonType *type;
} RowMember;

typedef struct RowType
{
    Oid oid;
    int32 typmod;
} RowType;

typedef struct RowShape
{
    RowType type;
    const TypeCacheEntry *named; /* NULL for an anonymous record, which cannot be altered */
    uint64 version;
    TupleDesc columns;
    RowMember *members; /* in canonical order */
    int member_count;
} RowShape;

typedef struct JsonTypes
{
    MemoryContext memory;
    HTAB *types;
    HTAB *shapes;
} JsonTypes;

JsonTypes json_types_new(MemoryContext memory);
JsonType *json_type_of(JsonTypes *known, Oid oid);
RowShape *row_shape_of(JsonTypes *known, RowType type);

/* A composite type can be altered while a query runs, for instance between two fetches from a cursor. */
static inline bool
row_shape_fits(const RowShape *shape, RowType type)
{
    return shape != NULL && shape->type.oid == type.oid && shape->type.typmod == type.typmod &&
           (shape->named == NULL ||
            (shape->named->tupDesc != NULL && shape->named->tupDesc_identifier == shape->version));
}

#endif
