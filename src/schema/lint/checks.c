/* The keywords that check something, and what a schema looks like where no keyword says that it is one. */
#include "postgres.h"

#include "schema/lint/lint.h"

#define NUMBER TAG_BIT(TAG_NUMBER)
#define STRING TAG_BIT(TAG_STRING)
#define ARRAY TAG_BIT(TAG_ARRAY)
#define OBJECT TAG_BIT(TAG_OBJECT)
#define SCHEMA (OBJECT | BOOLEAN_TAGS)

const CheckKeyword check_keywords[] = {
    {KW_TYPE, STRING | ARRAY, ALL_TAGS},
    {KW_ENUM, ARRAY, ALL_TAGS},
    {KW_CONST, ALL_TAGS, ALL_TAGS},
    {KW_FORMAT, STRING, ALL_TAGS},
    {KW_RULES, ARRAY | OBJECT, ALL_TAGS},

    {KW_REF, STRING, ALL_TAGS},
    {KW_DYNAMIC_REF, STRING, ALL_TAGS},
    {KW_RECURSIVE_REF, STRING, ALL_TAGS},
    {KW_ALL_OF, ARRAY, ALL_TAGS},
    {KW_ANY_OF, ARRAY, ALL_TAGS},
    {KW_ONE_OF, ARRAY, ALL_TAGS},
    {KW_NOT, OBJECT, ALL_TAGS},
    {KW_IF, OBJECT, ALL_TAGS},
    {KW_THEN, OBJECT, ALL_TAGS},
    {KW_ELSE, OBJECT, ALL_TAGS},

    {KW_MINIMUM, NUMBER, NUMBER},
    {KW_MAXIMUM, NUMBER, NUMBER},
    {KW_EXCLUSIVE_MINIMUM, NUMBER | BOOLEAN_TAGS, NUMBER},
    {KW_EXCLUSIVE_MAXIMUM, NUMBER | BOOLEAN_TAGS, NUMBER},
    {KW_MULTIPLE_OF, NUMBER, NUMBER},

    {KW_MIN_LENGTH, NUMBER, STRING},
    {KW_MAX_LENGTH, NUMBER, STRING},
    {KW_PATTERN, STRING, STRING},

    {KW_ITEMS, OBJECT | ARRAY, ARRAY},
    {KW_PREFIX_ITEMS, ARRAY, ARRAY},
    {KW_ADDITIONAL_ITEMS, SCHEMA, ARRAY},
    {KW_UNEVALUATED_ITEMS, SCHEMA, ARRAY},
    {KW_CONTAINS, OBJECT, ARRAY},
    {KW_MIN_CONTAINS, NUMBER, ARRAY},
    {KW_MAX_CONTAINS, NUMBER, ARRAY},
    {KW_MIN_ITEMS, NUMBER, ARRAY},
    {KW_MAX_ITEMS, NUMBER, ARRAY},
    {KW_UNIQUE_ITEMS, BOOLEAN_TAGS, ARRAY},
    {KW_UNIQUE_AT, ARRAY | STRING, ARRAY},

    {KW_PROPERTIES, OBJECT, OBJECT},
    {KW_PATTERN_PROPERTIES, OBJECT, OBJECT},
    {KW_ADDITIONAL_PROPERTIES, SCHEMA, OBJECT},
    {KW_UNEVALUATED_PROPERTIES, SCHEMA, OBJECT},
    {KW_PROPERTY_NAMES, OBJECT, OBJECT},
    {KW_REQUIRED, ARRAY | STRING | TAG_BIT(TAG_TRUE), OBJECT},
    {KW_DEPENDENCIES, OBJECT, OBJECT},
    {KW_DEPENDENT_REQUIRED, OBJECT, OBJECT},
    {KW_DEPENDENT_SCHEMAS, OBJECT, OBJECT},
    {KW_MIN_PROPERTIES, NUMBER, OBJECT},
    {KW_MAX_PROPERTIES, NUMBER, OBJECT},
    {KEYWORD_COUNT, 0, 0},
};

const CheckKeyword *
check_keyword_named(Span name)
{
    for (const CheckKeyword *check = check_keywords; check->keyword != KEYWORD_COUNT; check++)
        if (span_is(name, keyword_name(check->keyword)))
            return check;
    return NULL;
}

bool
is_type_name(RawValue value)
{
    if (value.type == RAW_ARRAY && raw_count(value) > 0)
        value = raw_item(value, 0);
    return type_named(value) != 0;
}

bool
could_take(const CheckKeyword *check, RawValue value)
{
    return check->keyword == KW_TYPE ? is_type_name(value) : (check->takes & TAG_BIT(raw_tag(value))) != 0;
}

bool
looks_like_schema(RawValue value)
{
    RawCursor keys;
    RawCursor values;

    if (value.type != RAW_OBJECT)
        return false;
    keys = raw_children(value);
    values = raw_values(value);
    for (uint32 left = raw_count(value); left > 0; left--)
    {
        const CheckKeyword *check = check_keyword_named(raw_next_key(&keys));
        RawValue member = raw_next(&values);

        /* These take values that any object may have under such a name. */
        if (check == NULL || check->keyword == KW_FORMAT || member.type == RAW_BOOLEAN)
            continue;
        if (could_take(check, member))
            return true;
    }
    return false;
}
