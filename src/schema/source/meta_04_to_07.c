/* The meta-schemas of draft-04, draft-06 and draft-07. */
#include <stddef.h>

#include "schema/source/meta_text.h"

/* clang-format off */

#define SCHEMA "{'$ref': '#'}"

#define KEYWORDS_OF_ALL_THREE \
    TYPED("title", "string") "," \
    TYPED("description", "string") "," \
    ANY("default") "," \
    TYPE_KEYWORD("definitions") "," \
    TYPED("format", "string") "," \
    FORMATTED("pattern", "regex") "," \
    TYPED("uniqueItems", "boolean") "," \
    "'items': {'anyOf': [" SCHEMA ", {'$ref': '#/definitions/schemaArray'}]}," \
    REFERS("required", "#/definitions/stringArray") "," \
    MAP("properties", SCHEMA) "," \
    MAP("dependencies", "{'anyOf': [" SCHEMA ", {'$ref': '#/definitions/stringArray'}]}") "," \
    MAP("definitions", SCHEMA) "," \
    COMBINING_KEYWORDS("definitions", SCHEMA)

#define DRAFT_06_OR_07(number, more_keywords) \
    "{'$schema': 'http://json-schema.org/draft-" number "/schema#'," \
    " '$id': 'http://json-schema.org/draft-" number "/schema#'," \
    " 'type': ['object', 'boolean']," \
    " 'definitions': {" \
        COUNTS("definitions", "nonNegativeInteger") "," \
        SCHEMA_ARRAY(SCHEMA) "," \
        SIMPLE_TYPES "," \
        STRING_ARRAY "}," \
    " 'properties': {" \
        KEYWORDS_OF_ALL_THREE "," \
        FORMATTED("$schema", "uri") "," \
        FORMATTED("$id", "uri-reference") "," \
        FORMATTED("$ref", "uri-reference") "," \
        TYPED("examples", "array") "," \
        ANY("const") "," \
        TYPED("enum", "array") "," \
        NUMBER_KEYWORDS "," \
        SIZE_KEYWORDS("#/definitions/nonNegativeInteger") "," \
        "'additionalItems': " SCHEMA "," \
        "'contains': " SCHEMA "," \
        PATTERN_MAP(SCHEMA) "," \
        "'additionalProperties': " SCHEMA "," \
        "'propertyNames': " SCHEMA \
        more_keywords "}}"

const MetaText meta_texts_04_to_07[] = {
    {"draft-04/schema",
     "{'$schema': 'http://json-schema.org/draft-04/schema#',"
     " 'id': 'http://json-schema.org/draft-04/schema#',"
     " 'type': 'object',"
     " 'definitions': {"
         COUNTS("definitions", "positiveInteger") ","
         SCHEMA_ARRAY(SCHEMA) ","
         SIMPLE_TYPES ","
         "'stringArray': {'type': 'array', 'minItems': 1, 'uniqueItems': true, 'items': {'type': 'string'}}},"
     " 'properties': {"
         KEYWORDS_OF_ALL_THREE ","
         TYPED("$schema", "string") ","
         TYPED("id", "string") ","
         "'enum': {'type': 'array', 'minItems': 1, 'uniqueItems': true},"
         "'multipleOf': {'type': 'number', 'minimum': 0, 'exclusiveMinimum': true},"
         TYPED("minimum", "number") "," TYPED("exclusiveMinimum", "boolean") ","
         TYPED("maximum", "number") "," TYPED("exclusiveMaximum", "boolean") ","
         SIZE_KEYWORDS("#/definitions/positiveInteger") ","
         "'additionalItems': {'anyOf': [" SCHEMA ", {'type': 'boolean'}]},"
         MAP("patternProperties", SCHEMA) ","
         "'additionalProperties': {'anyOf': [" SCHEMA ", {'type': 'boolean'}]}},"
     " 'dependencies': {'exclusiveMinimum': ['minimum'], 'exclusiveMaximum': ['maximum']}}"},

    {"draft-06/schema", DRAFT_06_OR_07("06", "")},

    {"draft-07/schema", DRAFT_06_OR_07("07", ","
         TYPED("$comment", "string") ","
         TYPED("readOnly", "boolean") ","
         TYPED("writeOnly", "boolean") ","
         TYPED("contentEncoding", "string") ","
         TYPED("contentMediaType", "string") ","
         "'if': " SCHEMA ", 'then': " SCHEMA ", 'else': " SCHEMA)},

    {NULL, NULL},
};

/* clang-format on */
