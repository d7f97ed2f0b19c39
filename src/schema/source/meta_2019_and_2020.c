/* The meta-schemas of 2019-09 and 2020-12: one for each vocabulary, and one for each draft that joins them.
 */
#include <stddef.h>

#include "schema/source/meta_text.h"

/* clang-format off */

#define SCHEMA_2019 "{'$recursiveRef': '#'}"
#define SCHEMA_2020 "{'$dynamicRef': '#meta'}"

#define VOCABULARY(draft, name) "'https://json-schema.org/draft/" draft "/vocab/" name "': "

#define META(draft, anchor, path, vocabularies, body) \
    {"draft/" draft "/" path, \
     "{'$schema': 'https://json-schema.org/draft/" draft "/schema'," \
     " '$id': 'https://json-schema.org/draft/" draft "/" path "'," \
     " '$vocabulary': {" vocabularies "}," anchor "," \
     " 'type': ['object', 'boolean']," body "}"}

#define META_2019(path, vocabularies, body) META("2019-09", "'$recursiveAnchor': true", path, vocabularies, body)
#define META_2020(path, vocabularies, body) META("2020-12", "'$dynamicAnchor': 'meta'", path, vocabularies, body)
#define PART_2019(name, body) META_2019("meta/" name, VOCABULARY("2019-09", name) "true", body)
#define PART_2020(name, body) META_2020("meta/" name, VOCABULARY("2020-12", name) "true", body)

#define APPLICATOR(schema, more_keywords) \
    "'$defs': {" SCHEMA_ARRAY(schema) "}," \
    "'properties': {" \
        COMBINING_KEYWORDS("$defs", schema) "," \
        "'if': " schema ", 'then': " schema ", 'else': " schema "," \
        MAP("dependentSchemas", schema) "," \
        "'contains': " schema "," \
        MAP("properties", schema) "," \
        PATTERN_MAP(schema) "," \
        "'additionalProperties': " schema "," \
        "'propertyNames': " schema "," \
        more_keywords "}"

#define UNEVALUATED_KEYWORDS(schema) "'unevaluatedItems': " schema ", 'unevaluatedProperties': " schema

#define VALIDATION \
    "'$defs': {" COUNTS("$defs", "nonNegativeInteger") "," SIMPLE_TYPES "," STRING_ARRAY "}," \
    "'properties': {" \
        TYPE_KEYWORD("$defs") "," \
        TYPED("enum", "array") "," \
        ANY("const") "," \
        NUMBER_KEYWORDS "," \
        SIZE_KEYWORDS("#/$defs/nonNegativeInteger") "," \
        FORMATTED("pattern", "regex") "," \
        TYPED("uniqueItems", "boolean") "," \
        REFERS("minContains", "#/$defs/nonNegativeInteger") "," \
        REFERS("maxContains", "#/$defs/nonNegativeInteger") "," \
        REFERS("required", "#/$defs/stringArray") "," \
        MAP("dependentRequired", "{'$ref': '#/$defs/stringArray'}") "}"

#define META_DATA \
    "'properties': {" \
        TYPED("title", "string") "," \
        TYPED("description", "string") "," \
        ANY("default") "," \
        TYPED("deprecated", "boolean") "," \
        TYPED("readOnly", "boolean") "," \
        TYPED("writeOnly", "boolean") "," \
        TYPED("examples", "array") "}"

#define FORMAT "'properties': {" TYPED("format", "string") "}"

#define CONTENT(schema) \
    "'properties': {" \
        TYPED("contentEncoding", "string") "," \
        TYPED("contentMediaType", "string") "," \
        "'contentSchema': " schema "}"

#define CORE_KEYWORDS(schema) \
    FORMATTED("$schema", "uri") "," \
    "'$vocabulary': {'type': 'object', 'propertyNames': {'format': 'uri'}, 'additionalProperties': {'type': 'boolean'}}," \
    "'$id': {'type': 'string', 'format': 'uri-reference', 'pattern': '^[^#]*#?$'}," \
    FORMATTED("$ref", "uri-reference") "," \
    MAP("$defs", schema) "," \
    TYPED("$comment", "string")

/* No vocabulary has these any more, but they keep their form. */
#define FORMER_KEYWORDS(schema) \
    MAP("definitions", schema) "," \
    MAP("dependencies", "{'anyOf': [" schema ", {'$ref': 'meta/validation#/$defs/stringArray'}]}")

const MetaText meta_texts_2019_and_2020[] = {
    META_2019("schema",
        VOCABULARY("2019-09", "core") "true,"
        VOCABULARY("2019-09", "applicator") "true,"
        VOCABULARY("2019-09", "validation") "true,"
        VOCABULARY("2019-09", "meta-data") "true,"
        VOCABULARY("2019-09", "format") "false,"
        VOCABULARY("2019-09", "content") "true",
        "'allOf': [{'$ref': 'meta/core'}, {'$ref': 'meta/applicator'}, {'$ref': 'meta/validation'},"
        "          {'$ref': 'meta/meta-data'}, {'$ref': 'meta/format'}, {'$ref': 'meta/content'}],"
        "'properties': {" FORMER_KEYWORDS(SCHEMA_2019) "}"),
    PART_2019("core",
        "'properties': {"
            CORE_KEYWORDS(SCHEMA_2019) ","
            "'$anchor': {'type': 'string', 'pattern': '^[A-Za-z][A-Za-z0-9_:.-]*$'},"
            FORMATTED("$recursiveRef", "uri-reference") ","
            TYPED("$recursiveAnchor", "boolean") "}"),
    PART_2019("applicator", APPLICATOR(SCHEMA_2019,
        "'items': {'anyOf': [" SCHEMA_2019 ", {'$ref': '#/$defs/schemaArray'}]},"
        "'additionalItems': " SCHEMA_2019 ","
        UNEVALUATED_KEYWORDS(SCHEMA_2019))),
    PART_2019("validation", VALIDATION),
    PART_2019("meta-data", META_DATA),
    PART_2019("format", FORMAT),
    PART_2019("content", CONTENT(SCHEMA_2019)),

    META_2020("schema",
        VOCABULARY("2020-12", "core") "true,"
        VOCABULARY("2020-12", "applicator") "true,"
        VOCABULARY("2020-12", "unevaluated") "true,"
        VOCABULARY("2020-12", "validation") "true,"
        VOCABULARY("2020-12", "meta-data") "true,"
        VOCABULARY("2020-12", "format-annotation") "true,"
        VOCABULARY("2020-12", "content") "true",
        "'allOf': [{'$ref': 'meta/core'}, {'$ref': 'meta/applicator'}, {'$ref': 'meta/unevaluated'},"
        "          {'$ref': 'meta/validation'}, {'$ref': 'meta/meta-data'}, {'$ref': 'meta/format-annotation'},"
        "          {'$ref': 'meta/content'}],"
        "'properties': {"
            FORMER_KEYWORDS(SCHEMA_2020) ","
            REFERS("$recursiveAnchor", "meta/core#/$defs/anchorString") ","
            REFERS("$recursiveRef", "meta/core#/$defs/uriReferenceString") "}"),
    PART_2020("core",
        "'$defs': {"
            "'anchorString': {'type': 'string', 'pattern': '^[A-Za-z_][A-Za-z0-9_.-]*$'},"
            FORMATTED("uriString", "uri") ","
            FORMATTED("uriReferenceString", "uri-reference") "},"
        "'properties': {"
            CORE_KEYWORDS(SCHEMA_2020) ","
            REFERS("$anchor", "#/$defs/anchorString") ","
            REFERS("$dynamicAnchor", "#/$defs/anchorString") ","
            FORMATTED("$dynamicRef", "uri-reference") "}"),
    PART_2020("applicator", APPLICATOR(SCHEMA_2020,
        REFERS("prefixItems", "#/$defs/schemaArray") ","
        "'items': " SCHEMA_2020)),
    PART_2020("unevaluated", "'properties': {" UNEVALUATED_KEYWORDS(SCHEMA_2020) "}"),
    PART_2020("validation", VALIDATION),
    PART_2020("meta-data", META_DATA),
    PART_2020("format-annotation", FORMAT),
    PART_2020("format-assertion", FORMAT),
    PART_2020("content", CONTENT(SCHEMA_2020)),

    {NULL, NULL},
};

/* clang-format on */
