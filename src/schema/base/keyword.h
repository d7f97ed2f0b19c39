/* The keywords that mean something to the engine, and where each has that meaning. */
#ifndef CKPT_SCHEMA_BASE_KEYWORD_H
#define CKPT_SCHEMA_BASE_KEYWORD_H

#include "schema/base/draft.h"

typedef enum Vocabulary
{
    VOCABULARY_CORE = 1,
    VOCABULARY_APPLICATOR = 2,
    VOCABULARY_UNEVALUATED = 4,
    VOCABULARY_VALIDATION = 8,
    VOCABULARY_FORMAT_ASSERTION = 16,
    VOCABULARY_OPENAPI = 32 /* its formats, and with draft-04 also nullable */
} Vocabulary;

/* What a $schema stands for. */
typedef struct Dialect
{
    SchemaDraft draft;
    int vocabularies;
    const char *fault; /* why it cannot be used. That matters only once a schema of this dialect is. */
} Dialect;

static inline bool
dialect_is_openapi_3_0(const Dialect *dialect)
{
    return dialect->draft == DRAFT_04 && (dialect->vocabularies & VOCABULARY_OPENAPI);
}

/* Where a keyword's value has subschemas. */
typedef enum Holds
{
    HOLDS_NONE,
    HOLDS_SCHEMAS, /* it is one, or an array of them */
    HOLDS_NAMED    /* it is an object of them */
} Holds;

/* In raw_key_order. The columns: the name in C and in JSON, the first and last draft, the vocabulary, Holds.
 */
/* clang-format off */
#define KEYWORDS(X) \
    X(ID_04, "id", 04, 04, CORE, NONE) \
    X(IF, "if", 07, 2020_12, APPLICATOR, SCHEMAS) \
    X(ID, "$id", 06, 2020_12, CORE, NONE) \
    X(NOT, "not", 04, 2020_12, APPLICATOR, SCHEMAS) \
    X(REF, "$ref", 04, 2020_12, CORE, NONE) \
    X(ELSE, "else", 07, 2020_12, APPLICATOR, SCHEMAS) \
    X(ENUM, "enum", 04, 2020_12, VALIDATION, NONE) \
    X(THEN, "then", 07, 2020_12, APPLICATOR, SCHEMAS) \
    X(TYPE, "type", 04, 2020_12, VALIDATION, NONE) \
    X(DEFS, "$defs", 04, 2020_12, CORE, NAMED) \
    X(ALL_OF, "allOf", 04, 2020_12, APPLICATOR, SCHEMAS) \
    X(ANY_OF, "anyOf", 04, 2020_12, APPLICATOR, SCHEMAS) \
    X(CONST, "const", 06, 2020_12, VALIDATION, NONE) \
    X(ITEMS, "items", 04, 2020_12, APPLICATOR, SCHEMAS) \
    X(ONE_OF, "oneOf", 04, 2020_12, APPLICATOR, SCHEMAS) \
    X(FORMAT, "format", 04, 2020_12, CORE, NONE) \
    X(ANCHOR, "$anchor", 2019_09, 2020_12, CORE, NONE) \
    X(SCHEMA, "$schema", 04, 2020_12, CORE, NONE) \
    X(MAXIMUM, "maximum", 04, 2020_12, VALIDATION, NONE) \
    X(MINIMUM, "minimum", 04, 2020_12, VALIDATION, NONE) \
    X(PATTERN, "pattern", 04, 2020_12, VALIDATION, NONE) \
    X(CONTAINS, "contains", 06, 2020_12, APPLICATOR, SCHEMAS) \
    X(MAX_ITEMS, "maxItems", 04, 2020_12, VALIDATION, NONE) \
    X(MIN_ITEMS, "minItems", 04, 2020_12, VALIDATION, NONE) \
    X(REQUIRED, "required", 04, 2020_12, VALIDATION, NONE) \
    X(MAX_LENGTH, "maxLength", 04, 2020_12, VALIDATION, NONE) \
    X(MIN_LENGTH, "minLength", 04, 2020_12, VALIDATION, NONE) \
    X(MULTIPLE_OF, "multipleOf", 04, 2020_12, VALIDATION, NONE) \
    X(PROPERTIES, "properties", 04, 2020_12, APPLICATOR, NAMED) \
    X(DYNAMIC_REF, "$dynamicRef", 2020_12, 2020_12, CORE, NONE) \
    X(DEFINITIONS, "definitions", 04, 2020_12, CORE, NAMED) \
    X(MAX_CONTAINS, "maxContains", 2019_09, 2020_12, VALIDATION, NONE) \
    X(MIN_CONTAINS, "minContains", 2019_09, 2020_12, VALIDATION, NONE) \
    X(PREFIX_ITEMS, "prefixItems", 2020_12, 2020_12, APPLICATOR, SCHEMAS) \
    X(UNIQUE_ITEMS, "uniqueItems", 04, 2020_12, VALIDATION, NONE) \
    X(DEPENDENCIES, "dependencies", 04, 2020_12, APPLICATOR, NAMED) \
    X(RULES, "x-ckpt-rules", 04, 2020_12, CORE, NONE) \
    X(RECURSIVE_REF, "$recursiveRef", 2019_09, 2019_09, CORE, NONE) \
    X(CONTENT_SCHEMA, "contentSchema", 2019_09, 2020_12, CORE, SCHEMAS) \
    X(MAX_PROPERTIES, "maxProperties", 04, 2020_12, VALIDATION, NONE) \
    X(MIN_PROPERTIES, "minProperties", 04, 2020_12, VALIDATION, NONE) \
    X(PROPERTY_NAMES, "propertyNames", 06, 2020_12, APPLICATOR, SCHEMAS) \
    X(UNIQUE_AT, "x-ckpt-unique", 04, 2020_12, CORE, NONE) \
    X(DYNAMIC_ANCHOR, "$dynamicAnchor", 2020_12, 2020_12, CORE, NONE) \
    X(ADDITIONAL_ITEMS, "additionalItems", 04, 2019_09, APPLICATOR, SCHEMAS) \
    X(RECURSIVE_ANCHOR, "$recursiveAnchor", 2019_09, 2019_09, CORE, NONE) \
    X(DEPENDENT_SCHEMAS, "dependentSchemas", 2019_09, 2020_12, APPLICATOR, NAMED) \
    X(EXCLUSIVE_MAXIMUM, "exclusiveMaximum", 04, 2020_12, VALIDATION, NONE) \
    X(EXCLUSIVE_MINIMUM, "exclusiveMinimum", 04, 2020_12, VALIDATION, NONE) \
    X(UNEVALUATED_ITEMS, "unevaluatedItems", 2019_09, 2020_12, UNEVALUATED, SCHEMAS) \
    X(DEPENDENT_REQUIRED, "dependentRequired", 2019_09, 2020_12, VALIDATION, NONE) \
    X(PATTERN_PROPERTIES, "patternProperties", 04, 2020_12, APPLICATOR, NAMED) \
    X(ADDITIONAL_PROPERTIES, "additionalProperties", 04, 2020_12, APPLICATOR, SCHEMAS) \
    X(UNEVALUATED_PROPERTIES, "unevaluatedProperties", 2019_09, 2020_12, UNEVALUATED, SCHEMAS)

#define KEYWORD_CONSTANT(name, ...) KW_##name,
typedef enum Keyword
{
    KEYWORDS(KEYWORD_CONSTANT)
    KEYWORD_COUNT
} Keyword;
/* clang-format on */

const char *keyword_name(Keyword keyword);
Holds keyword_holds(Keyword keyword);

/* KEYWORD_COUNT for a key that is no keyword in the dialect. */
Keyword keyword_find(Span key, const Dialect *dialect);

#endif
