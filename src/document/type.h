/* The tables that describe documents. The walker checks against them, and JSON Schemas are made from them. */
#ifndef CKPT_DOCUMENT_TYPE_H
#define CKPT_DOCUMENT_TYPE_H

#include "codec/chars.h"
#include "codec/sha256.h"
#include "value/raw.h"

typedef struct DocType DocType;
typedef struct DocPath DocPath;
typedef struct DocReading DocReading;

/*
 * What the walker leaves of one value. An object is read into a struct that starts with a DocValue for the
 * object itself, and has a DocValue or such a struct for each field. All of it is zero for what is absent.
 */
typedef struct DocValue
{
    RawValue raw;
    union
    {
        uint64 u64; /* also a boolean, the place of a word in its enum, or the length of a list */
        int64 i64;
    };
    bool sound; /* it is there, and breaks no structure rule of its own */
} DocValue;

typedef struct DocField
{
    Span name;
    const DocType *type;
    size_t offset;
    bool optional;
} DocField;

/* clang-format off */
#define DOC_FIELD(name, type, Struct, member) {{name, sizeof(name) - 1}, &(type), offsetof(Struct, member), false}
#define DOC_OPTIONAL(name, type, Struct, member) {{name, sizeof(name) - 1}, &(type), offsetof(Struct, member), true}
/* clang-format on */

typedef struct DocShape
{
    const DocField *declared; /* in any order */
    int count;
    size_t size;
    bool open;
    /* The rules that span fields. It also reads the object's lists and maps, with doc_next_item. */
    void (*rule)(DocReading *reading, const DocPath *path, const void *object);
    /* Optional, from DOC_UNROLLED_WALK: reads an object with exactly these keys, or returns false. */
    bool (*walk)(DocReading *reading, const DocPath *path, const RawKeySet *keys, RawValue object, char *out);

    /* doc_prepare fills these in, in jsonb's key order. */
    DocField fields[RAW_MAX_KEYS];
    RawKeySet keys;
} DocShape;

/* clang-format off */
#define DOC_OBJECT(Struct, field_table, ...) \
    {RAW_OBJECT, "an object", .shape = &(DocShape){field_table, lengthof(field_table), .size = sizeof(Struct), __VA_ARGS__}}
/* clang-format on */

struct DocType
{
    RawType json;
    const char *expected; /* the type in words */

    /* An integer's range, as magnitudes. */
    uint64 max;
    uint64 max_negative;

    const DocType *item; /* of a list, or of a map, which is an object without a shape */
    const DocType *key;  /* of a map */
    DocShape *shape;

    /*
     * At most one rule on the value alone. With the code bad_value it is a structure rule, else a content
     * rule.
     */
    const char *code;
    const char *demand; /* the rule in words */
    uint64 least;       /* bounds on DocValue.u64; a negative integer is below them */
    uint64 most;
    bool (*accepts)(Span text);
    const char *const *words; /* an enum, ending in NULL */
    const char *schema;       /* the JSON Schema keywords that say what accepts does */

    const char *misfit_code; /* replaces wrong_type and out_of_range for anything but null */
    bool secret;             /* messages never show the value */
};

/* clang-format off */
#define DOC_U16 RAW_NUMBER, "an integer from 0 to 65535", PG_UINT16_MAX
#define DOC_U32 RAW_NUMBER, "an integer from 0 to 2^32-1", PG_UINT32_MAX
#define DOC_U64 RAW_NUMBER, "an integer from 0 to 2^64-1", PG_UINT64_MAX
#define DOC_I32 RAW_NUMBER, "an integer from -2^31 to 2^31-1", PG_INT32_MAX, (uint64) PG_INT32_MAX + 1
#define DOC_I64 RAW_NUMBER, "an integer from -2^63 to 2^63-1", PG_INT64_MAX, (uint64) PG_INT64_MAX + 1
#define DOC_STRING RAW_STRING, "a string"
#define DOC_BOOLEAN RAW_BOOLEAN, "true or false"
#define DOC_LIST(item_type) RAW_ARRAY, "an array", .item = &(item_type)
#define DOC_MAP(key_type, item_type) RAW_OBJECT, "an object", .key = &(key_type), .item = &(item_type)
#define DOC_AT_LEAST(bound, rule_code, words) .code = (rule_code), .demand = (words), .least = (bound), .most = PG_UINT64_MAX
#define DOC_POSITIVE DOC_AT_LEAST(1, "zero", "an integer above 0")
/* clang-format on */

static inline bool
doc_is_sha256(Span text)
{
    return text.len == SHA256_CHARS && chars_are_lower_hex(text);
}

/* Defined here, so that an unrolled walk has their bounds as constants. */
static const DocType doc_u16 = {DOC_U16};
static const DocType doc_u32 = {DOC_U32};
static const DocType doc_u64 = {DOC_U64};
static const DocType doc_i32 = {DOC_I32};
static const DocType doc_i64 = {DOC_I64};
static const DocType doc_positive = {DOC_U64, DOC_POSITIVE};
static const DocType doc_token = {DOC_U64, DOC_POSITIVE, .secret = true};
static const DocType doc_string = {DOC_STRING};
static const DocType doc_sha256 = {DOC_STRING, .code = "bad_sha256", .demand = "64 lowercase hex digits",
                                   .accepts = doc_is_sha256, .schema = "\"pattern\": \"^[0-9a-f]{64}$\""};

/* Readies a type and all that it contains for the walker. Call it before the type's first use. */
void doc_prepare(const DocType *type);

static inline bool
doc_within_bounds(const DocType *type, uint64 value)
{
    return value >= type->least && value <= type->most;
}

static inline size_t
doc_size(const DocType *type)
{
    return type->shape ? type->shape->size : sizeof(DocValue);
}

static inline Span
doc_text(const DocValue *string)
{
    return raw_text(string->raw);
}

#endif
