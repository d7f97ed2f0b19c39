/* Building, comparing and measuring jsonb. */
#ifndef CKPT_VALUE_JSON_H
#define CKPT_VALUE_JSON_H

#include "value/raw.h"

typedef struct JsonMember
{
    const char *name;
    JsonbValue value;
} JsonMember;

JsonbValue json_null(void);
JsonbValue json_string(Span text);
JsonbValue json_u64(uint64 value);
JsonbValue json_hex(const uint8 *bytes, size_t size);
JsonbValue json_uuid(const uint8 *bytes);
JsonbValue json_of_datum(Datum jsonb);

/* A string, or null for text whose data is NULL. */
static inline JsonbValue
json_optional_string(Span text)
{
    return text.data ? json_string(text) : json_null();
}

static inline JsonbValue
json_boolean(bool value)
{
    return (JsonbValue){jbvBool, .val.boolean = value};
}

/* The names must differ. Sorts the members in place. */
Datum json_object_of(JsonMember *members, int count);

/* JSON_OBJECT_OF({"name", value}, ...) */
#define JSON_OBJECT_OF(...)                                                                                  \
    json_object_of((JsonMember[]){__VA_ARGS__}, sizeof((JsonMember[]){__VA_ARGS__}) / sizeof(JsonMember))

Datum json_datum_of(RawValue value);

/* As the = operator. */
bool json_equal(Datum a, Datum b);

static inline bool
names_a_token(Span key)
{
    return span_is(key, "fencingToken") || span_is(key, "fencing_token");
}

/* A copy with this value in each field, at any depth, that names a token. */
Datum json_replace_tokens(Datum jsonb, JsonbValue replacement);
Datum json_redact(Datum jsonb);

/* jsonb's own text form, in UTF-8. */
Span json_utf8_text(Datum jsonb);

typedef struct JsonExtent
{
    uint64 text_bytes;
    int depth;
} JsonExtent;

/* The size of that text, without making it. Stops counting soon after it passes limit. */
JsonExtent json_extent(RawValue value, uint64 limit);

#endif
