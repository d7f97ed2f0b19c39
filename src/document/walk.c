/* Checking stored jsonb against the table of fields of a built-in kind. */
#include "postgres.h"

#include "miscadmin.h"

#include "document/step.h"
#include "document/walk.h"

void
doc_walk(DocReading *reading, const DocPath *path, const DocType *type, RawValue value, void *target)
{
    DocValue *out = target;
    bool negative = false;

    if (unlikely(value.type != type->json))
    {
        memset(out, 0, doc_size(type));
        out->raw = value;
        doc_report_misfit(reading, path, type, value, "wrong_type");
        return;
    }
    *out = (DocValue){value, .u64 = value.len, .sound = true};

    if (value.type == RAW_STRING)
    {
        if (unlikely(!doc_string_obeys(type, raw_text(value), &out->u64)))
            doc_report_broken_rule(reading, path, type, out);
        return;
    }

    if (value.type == RAW_NUMBER)
    {
        RawInteger integer;
        RawNumberClass class = raw_integer(value, &integer);

        negative = integer.negative;
        if (unlikely(class != RAW_WHOLE || integer.has_point ||
                     integer.magnitude > (negative ? type->max_negative : type->max)))
        {
            out->sound = false;
            doc_report_misfit(reading, path, type, value, integer.has_point ? "wrong_type" : "out_of_range");
            return;
        }
        out->u64 = negative ? 0 - integer.magnitude : integer.magnitude;
    }
    else if (type->shape)
    {
        doc_walk_object(reading, path, type->shape, value, (char *) out);
        return;
    }
    else if (value.type != RAW_BOOLEAN)
        out->u64 = raw_count(value);

    if (type->code && unlikely(negative || !doc_within_bounds(type, out->u64)))
        doc_report_broken_rule(reading, path, type, out);
}

static void
skip_absent_field(DocReading *reading, const DocPath *object_path, const DocField *field, char *out)
{
    DocPath path = {object_path, &field->name, 0};

    memset(out + field->offset, 0, doc_size(field->type));
    if (!field->optional)
        doc_report_structure(reading, &path, "", "missing_field", "expected %s, but the field is missing",
                             field->type->expected);
}

void
doc_walk_field(DocReading *reading, const DocPath *object_path, const DocField *field, RawValue value,
               char *out)
{
    if (unlikely(value.type == RAW_NULL && field->optional))
        skip_absent_field(reading, object_path, field, out);
    else
        doc_walk(reading, &(DocPath){object_path, &field->name, 0}, field->type, value, out + field->offset);
}

/* For an object with other keys than its shape's. Both are sorted alike, so one pass pairs them up. */
static void
merge_fields(DocReading *reading, const DocPath *object_path, const DocShape *shape, RawValue object,
             char *out)
{
    const DocField *field = shape->fields;
    const DocField *end = field + shape->count;
    RawCursor keys = raw_children(object);
    RawCursor values = raw_values(object);

    for (uint32 left = raw_count(object); left > 0 && !reading->done; left--)
    {
        Span key = raw_text(raw_next(&keys));
        RawValue value = raw_next(&values);
        DocPath path = {object_path, &key, 0};
        int order = 1;

        CHECK_FOR_INTERRUPTS();
        while (field < end && (order = raw_key_order(field->name, key)) < 0)
            skip_absent_field(reading, object_path, field++, out);

        if (order == 0)
            doc_walk_field(reading, object_path, field++, value, out);
        else if (!shape->open)
            doc_report_unknown_field(reading, &path, shape, object);
    }
    while (field < end)
        skip_absent_field(reading, object_path, field++, out);
}

void
doc_walk_any_fields(DocReading *reading, const DocPath *path, const DocShape *shape, RawValue object,
                    char *out)
{
    RawCursor values;

    if (!raw_has_keys(object, &shape->keys, shape->keys.count, shape->keys.text_len, &values))
        merge_fields(reading, path, shape, object, out);
    else
        for (int i = 0; i < shape->count; i++)
            doc_step(reading, path, &shape->fields[i], &values, out);
}

void
doc_begin_items(DocItems *items, DocReading *reading, const DocPath *path, const char *name,
                const DocType *type, const DocValue *list)
{
    items->reading = reading;
    items->type = type;
    items->list_name = span_of_cstring(name ? name : "");
    items->list_path = (DocPath){path, &items->list_name, 0};
    /* The index wraps round to 0 at the first item. */
    items->path = (DocPath){name ? &items->list_path : path, type->key ? &items->key : NULL, PG_UINT32_MAX};
    items->count = list->sound ? raw_count(list->raw) : 0;
    if (items->count > 0)
    {
        items->keys = raw_children(list->raw);
        items->values = type->key ? raw_values(list->raw) : items->keys;
    }
}

bool
doc_next_item(DocItems *items, void *out)
{
    RawValue value;

    if (items->reading->done || items->path.index + 1 == items->count)
        return false;
    CHECK_FOR_INTERRUPTS();
    items->path.index++;

    if (items->type->key)
    {
        DocValue key;
        RawValue raw_key = raw_next(&items->keys);

        items->key = raw_text(raw_key);
        doc_walk(items->reading, &items->path, items->type->key, raw_key, &key);
        items->key_sound = key.sound;
    }
    value = raw_next(&items->values);
    if (items->type->item->shape && likely(value.type == RAW_OBJECT))
    {
        *(DocValue *) out = (DocValue){value, .u64 = value.len, .sound = true};
        raw_prefetch_after(value);
        doc_walk_object(items->reading, &items->path, items->type->item->shape, value, out);
    }
    else
        doc_walk(items->reading, &items->path, items->type->item, value, out);
    return true;
}

void
doc_require_valid(const DocReading *reading, const char *what)
{
    if (reading->invalid)
        ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
                errmsg("invalid %s: %s", what, doc_violation_count(reading)), errdetail_violations(reading));
}

void
doc_read_valid(const char *what, const DocType *type, RawValue document, void *out, void *context)
{
    DocReading reading = {.context = context};

    doc_walk(&reading, NULL, type, document, out);
    doc_require_valid(&reading, what);
}
