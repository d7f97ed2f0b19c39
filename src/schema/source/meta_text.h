/*
 * The meta-schemas as text. They state the specifications' keyword definitions, under the published URIs and
 * with the published names for definitions, as other schemas point into them. A ' stands for a ".
 */
#ifndef CKPT_SCHEMA_SOURCE_META_TEXT_H
#define CKPT_SCHEMA_SOURCE_META_TEXT_H

typedef struct MetaText
{
    const char *path; /* after json-schema.org/ */
    const char *json;
} MetaText;

/* Each list ends with a NULL path. */
extern const MetaText meta_texts_04_to_07[];
extern const MetaText meta_texts_2019_and_2020[];

/* clang-format off */

#define ANY(keyword) "'" keyword "': {}"
#define TYPED(keyword, type) "'" keyword "': {'type': '" type "'}"
#define FORMATTED(keyword, format) "'" keyword "': {'type': 'string', 'format': '" format "'}"
#define REFERS(keyword, target) "'" keyword "': {'$ref': '" target "'}"
#define MAP(keyword, schema) "'" keyword "': {'type': 'object', 'additionalProperties': " schema "}"

#define PATTERN_MAP(schema) \
    "'patternProperties': {'type': 'object', 'propertyNames': {'format': 'regex'}, 'additionalProperties': " schema "}"

#define SCHEMA_ARRAY(schema) "'schemaArray': {'type': 'array', 'minItems': 1, 'items': " schema "}"
#define SIMPLE_TYPES "'simpleTypes': {'enum': ['null', 'boolean', 'object', 'array', 'number', 'string', 'integer']}"
#define STRING_ARRAY "'stringArray': {'type': 'array', 'uniqueItems': true, 'items': {'type': 'string'}}"

#define COUNTS(definitions, name) \
    "'" name "': {'type': 'integer', 'minimum': 0}," \
    REFERS(name "Default0", "#/" definitions "/" name)

#define SIZE_KEYWORDS(count) \
    REFERS("minLength", count) "," REFERS("maxLength", count) "," \
    REFERS("minItems", count) "," REFERS("maxItems", count) "," \
    REFERS("minProperties", count) "," REFERS("maxProperties", count)

/* As they are since draft-06. */
#define NUMBER_KEYWORDS \
    "'multipleOf': {'type': 'number', 'exclusiveMinimum': 0}," \
    TYPED("minimum", "number") "," TYPED("exclusiveMinimum", "number") "," \
    TYPED("maximum", "number") "," TYPED("exclusiveMaximum", "number")

#define COMBINING_KEYWORDS(definitions, schema) \
    REFERS("allOf", "#/" definitions "/schemaArray") "," \
    REFERS("anyOf", "#/" definitions "/schemaArray") "," \
    REFERS("oneOf", "#/" definitions "/schemaArray") "," \
    "'not': " schema

#define TYPE_KEYWORD(definitions) \
    "'type': {'anyOf': [" \
    "    {'$ref': '#/" definitions "/simpleTypes'}," \
    "    {'type': 'array', 'minItems': 1, 'uniqueItems': true, 'items': {'$ref': '#/" definitions "/simpleTypes'}}]}"

/* clang-format on */

#endif
