/* The walker's inner loop, in a header so that the compiler can unroll it over a constant field table. */
#ifndef CKPT_DOCUMENT_STEP_H
#define CKPT_DOCUMENT_STEP_H

#include "document/violation.h"

void doc_walk_any_fields(DocReading *reading, const DocPath *path, const DocShape *shape, RawValue object,
                         char *out);
void doc_walk_field(DocReading *reading, const DocPath *object_path, const DocField *field, RawValue value,
                    char *out);

/* For an enum, also gives the word's place. */
static pg_attribute_always_inline bool
doc_string_obeys(const DocType *type, Span text, uint64 *place)
{
    if (type->words == NULL)
        return type->accepts == NULL || type->accepts(text);
    for (*place = 0; type->words[*place] != NULL; ++*place)
        if (text.len > 0 && text.data[0] == type->words[*place][0] && span_is(text, type->words[*place]))
            return true;
    return false;
}

static pg_attribute_always_inline void
doc_walk_object(DocReading *reading, const DocPath *path, const DocShape *shape, RawValue object, char *out)
{
    if (shape->walk == NULL || !shape->walk(reading, path, &shape->keys, object, out))
        doc_walk_any_fields(reading, path, shape, object, out);
    if (shape->rule && !reading->done)
        shape->rule(reading, path, out);
}

/*
 * Reads the next value as this field. Objects and plain, valid scalars are done here; the rest go to
 * doc_walk_field.
 */
static pg_attribute_always_inline void
doc_step(DocReading *reading, const DocPath *object_path, const DocField *field, RawCursor *values, char *out)
{
    const DocType *type = field->type;
    DocValue *slot = (DocValue *) (out + field->offset);
    RawValue value;

    slot->sound = true;
    if (type->json == RAW_NUMBER && raw_next_is(values, RAW_NUMBER, &value))
    {
        slot->raw = value;
        if (likely(raw_small_integer(value, &slot->u64) && slot->u64 <= type->max &&
                   (type->code == NULL || doc_within_bounds(type, slot->u64))))
            return;
    }
    else if (type->json == RAW_STRING && raw_next_is(values, RAW_STRING, &value))
    {
        slot->raw = value;
        if (likely(doc_string_obeys(type, raw_text(value), &slot->u64)))
            return;
    }
    else
    {
        slot->raw = value = raw_next(values);
        slot->u64 = value.len;
        if (type->json == RAW_BOOLEAN && likely(value.type == RAW_BOOLEAN && value.len >= type->least))
            return;
        if (type->shape && likely(value.type == RAW_OBJECT))
        {
            doc_walk_object(reading, &(DocPath){object_path, &field->name, 0}, type->shape, value,
                            (char *) slot);
            return;
        }
    }
    doc_walk_field(reading, object_path, field, value, out);
}

/* For the types that are read most. The table must be in key order: shortest first, then bytewise. */
/* clang-format off */
#define DOC_UNROLLED_WALK(function, field_table) \
    static bool function(DocReading *reading, const DocPath *path, const RawKeySet *keys, RawValue object, char *out) \
    { \
        uint32 text_len = 0; \
        RawCursor values; \
        \
        _Pragma("GCC unroll 16") \
        for (size_t i = 0; i < lengthof(field_table); i++) \
            text_len += (uint32) (field_table)[i].name.len; \
        if (unlikely(!raw_has_keys(object, keys, lengthof(field_table), text_len, &values))) \
            return false; \
        _Pragma("GCC unroll 16") \
        for (size_t i = 0; i < lengthof(field_table); i++) \
            doc_step(reading, path, &(field_table)[i], &values, out); \
        return true; \
    }
/* clang-format on */

#endif
