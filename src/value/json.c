/* Building, comparing, redacting and measuring jsonb. */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "codec/hex.h"
#include "compat/values.h"
#include "value/json.h"
#include "value/raw_write.h"
#include "value/text.h"

#define SMALL_OBJECT_BYTES 500

JsonbValue
json_null(void)
{
    return (JsonbValue){.type = jbvNull};
}

JsonbValue
json_string(Span text)
{
    return (JsonbValue){jbvString, .val.string = {(int) text.len, unconstify(char *, text.data)}};
}

JsonbValue
json_u64(uint64 value)
{
    return (JsonbValue){jbvNumeric, .val.numeric = (Numeric) DatumGetPointer(u64_to_numeric(value))};
}

JsonbValue
json_hex(const uint8 *bytes, size_t size)
{
    char *digits = palloc(2 * size);

    hex_write(bytes, size, digits);
    return json_string(span_of(digits, 2 * size));
}

JsonbValue
json_uuid(const uint8 *bytes)
{
    char *text = palloc(UUID_CHARS);

    uuid_write(bytes, text);
    return json_string(span_of(text, UUID_CHARS));
}

JsonbValue
json_of_datum(Datum jsonb)
{
    return raw_to_jsonb_value(raw_of_jsonb(jsonb));
}

static int
compare_members(const void *a, const void *b)
{
    return raw_key_order(span_of_cstring(((const JsonMember *) a)->name),
                         span_of_cstring(((const JsonMember *) b)->name));
}

Datum
json_object_of(JsonMember *members, int count)
{
    RawWriter object = raw_begin_document(RAW_OBJECT, (uint32) count, SMALL_OBJECT_BYTES);

    qsort(members, count, sizeof *members, compare_members);
    for (int i = 0; i < count; i++)
        raw_write_string(&object, span_of_cstring(members[i].name));
    for (int i = 0; i < count; i++)
        raw_write_value(&object, &members[i].value);
    return raw_end_document(&object);
}

Datum
json_datum_of(RawValue value)
{
    JsonbValue converted = raw_to_jsonb_value(value);

    return JsonbPGetDatum(JsonbValueToJsonb(&converted));
}

bool
json_equal(Datum a, Datum b)
{
    return DatumGetBool(DirectFunctionCall2(jsonb_eq, a, b));
}

Datum
json_replace_tokens(Datum jsonb, JsonbValue replacement)
{
    Jsonb *source = DatumGetJsonbP(jsonb);
    JsonbIterator *iterator = JsonbIteratorInit(&source->root);
    JsonbBuilder state = {0};
    JsonbValue *result = NULL;
    JsonbValue value;
    JsonbIteratorToken token;

    if (JB_ROOT_IS_SCALAR(source))
        return JsonbPGetDatum(source);

    while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
    {
        CHECK_FOR_INTERRUPTS();
        result = push_jsonb(&state, token, token < WJB_BEGIN_ARRAY ? &value : NULL);
        if (token == WJB_KEY)
        {
            Span key = span_of(value.val.string.val, (size_t) value.val.string.len);

            if (names_a_token(key))
            {
                JsonbIteratorNext(&iterator, &value, true);
                push_jsonb(&state, WJB_VALUE, &replacement);
            }
        }
    }
    return JsonbPGetDatum(JsonbValueToJsonb(result));
}

Datum
json_redact(Datum jsonb)
{
    return json_replace_tokens(jsonb, json_string(span_of_cstring("<redacted>")));
}

Span
json_utf8_text(Datum jsonb)
{
    Jsonb *flat = DatumGetJsonbP(jsonb);

    return text_to_utf8(span_of_cstring(JsonbToCString(NULL, &flat->root, (int) VARSIZE(flat))));
}

static uint64
string_width(Span text)
{
    uint64 width = text_to_utf8(text).len + 2;

    for (size_t i = 0; i < text.len; i++)
    {
        uint8 c = (uint8) text.data[i];

        if (c == '"' || c == '\\' || c == '\b' || c == '\t' || c == '\n' || c == '\f' || c == '\r')
            width += 1;
        else if (c < ' ')
            width += 5;
    }
    return width;
}

/* A container's own brackets and separators, or the whole of a scalar. */
static uint64
own_width(RawValue value)
{
    switch (value.type)
    {
        case RAW_STRING:
            return string_width(raw_text(value));
        case RAW_NUMBER:
            return raw_number_width(value);
        case RAW_BOOLEAN:
            return value.len ? strlen("true") : strlen("false");
        case RAW_ARRAY:
            return Max(2, 2 * (uint64) raw_count(value));
        case RAW_OBJECT:
            return Max(2, 4 * (uint64) raw_count(value));
        default:
            return strlen("null");
    }
}

typedef struct OpenContainer
{
    RawCursor children;
    uint32 left;
} OpenContainer;

JsonExtent
json_extent(RawValue value, uint64 limit)
{
    JsonExtent extent = {0, 0};
    int capacity = 16;
    OpenContainer *stack = palloc(capacity * sizeof *stack);
    int depth = 0;

    while ((extent.text_bytes += own_width(value)) <= limit)
    {
        CHECK_FOR_INTERRUPTS();
        if (value.type >= RAW_ARRAY)
        {
            if (depth == capacity)
                stack = repalloc(stack, (capacity *= 2) * sizeof *stack);
            /* An object's values follow its keys, so one cursor passes over both. */
            stack[depth++] =
                (OpenContainer){raw_children(value), raw_count(value) * (value.type == RAW_OBJECT ? 2 : 1)};
            extent.depth = Max(extent.depth, depth);
        }
        while (depth > 0 && stack[depth - 1].left == 0)
            depth--;
        if (depth == 0)
            break;
        stack[depth - 1].left--;
        value = raw_next(&stack[depth - 1].children);
    }
    pfree(stack);
    return extent;
}
