/* Sorting the fields of a built-in kind, once, into the order that jsonb stores them in. */
#include "postgres.h"

#include "document/type.h"

static int
compare_fields(const void *a, const void *b)
{
    return raw_key_order(((const DocField *) a)->name, ((const DocField *) b)->name);
}

void
doc_prepare(const DocType *type)
{
    DocShape *shape = type->shape;

    if (type->item)
        doc_prepare(type->item);
    if (shape == NULL || shape->keys.count > 0)
        return;
    if (shape->count > RAW_MAX_KEYS)
        elog(ERROR, "an object type has too many fields");

    memcpy(shape->fields, shape->declared, shape->count * sizeof(DocField));
    qsort(shape->fields, shape->count, sizeof(DocField), compare_fields);
    for (int i = 0; i < shape->count; i++)
    {
        if (shape->walk && shape->fields[i].offset != shape->declared[i].offset)
            elog(ERROR, "field \"%s\" of an unrolled table is out of order", shape->declared[i].name.data);
        raw_key_set_add(&shape->keys, shape->fields[i].name);
        doc_prepare(shape->fields[i].type);
    }
}
