/* Keywords that are spelt right, and that the draft says to ignore where they stand. */
#include "postgres.h"

#include "schema/lint/lint.h"

static bool
has_sibling(const Member *member, const char *name)
{
    return raw_field(member->schema, name).type != RAW_ABSENT;
}

static const char *
dialect_name(const Dialect *dialect)
{
    return dialect_is_openapi_3_0(dialect) ? "OpenAPI 3.0"
                                           : psprintf("draft %s", schema_draft_name(dialect->draft));
}

/* What must stand beside the keyword and does not, or NULL. */
static const char *
missing_partner(const Member *member, Keyword keyword)
{
    bool is_flag = member->value.type == RAW_BOOLEAN;

    switch (keyword)
    {
        case KW_IF:
            return has_sibling(member, "then") || has_sibling(member, "else") ? NULL : "\"then\" or \"else\"";
        case KW_THEN:
        case KW_ELSE:
            return has_sibling(member, "if") ? NULL : "\"if\"";
        case KW_MIN_CONTAINS:
        case KW_MAX_CONTAINS:
            return has_sibling(member, "contains") ? NULL : "\"contains\"";
        case KW_ADDITIONAL_ITEMS:
            return raw_field(member->schema, "items").type == RAW_ARRAY ? NULL : "a list in \"items\"";
        case KW_EXCLUSIVE_MINIMUM:
            return !is_flag || has_sibling(member, "minimum") ? NULL : "\"minimum\"";
        case KW_EXCLUSIVE_MAXIMUM:
            return !is_flag || has_sibling(member, "maximum") ? NULL : "\"maximum\"";
        default:
            return NULL;
    }
}

/* Whether nothing would be checked even if the keyword ran. */
static bool
demands_nothing(const Member *member, Keyword keyword)
{
    if (member->value.type == RAW_BOOLEAN && keyword != KW_CONST)
        return (member->value.len != 0) != (keyword == KW_UNIQUE_ITEMS || keyword == KW_EXCLUSIVE_MINIMUM ||
                                            keyword == KW_EXCLUSIVE_MAXIMUM || keyword == KW_REQUIRED);

    /* Authors often repeat the type of what they refer to. */
    return keyword == KW_TYPE && type_named(member->value) != 0 &&
           member->node->may == type_named(member->value);
}

bool
lint_ignored_keyword(Lint *lint, const Member *member, const CheckKeyword *check)
{
    const Dialect *dialect = member->resource->dialect;
    Keyword keyword = check->keyword;
    const char *name = keyword_name(keyword);
    const char *partner = missing_partner(member, keyword);

    if (demands_nothing(member, keyword) ||
        (keyword == KW_ADDITIONAL_ITEMS &&
         is_undeclared_tuple(lint->parser, member->resource, member->schema)))
        return false;
    if (dialect->draft < DRAFT_2019_09 && has_sibling(member, "$ref") && keyword != KW_REF &&
        keyword != KW_RULES && keyword != KW_UNIQUE_AT)
        lint_note(lint, member, LINT_WARNING, "beside_ref",
                  "%s ignores \"%s\" beside \"$ref\": put the reference in an \"allOf\"",
                  dialect_name(dialect), name);
    else if (keyword_find(member->key, dialect) == KEYWORD_COUNT)
        lint_note(lint, member, LINT_WARNING, "other_draft",
                  "\"%s\" is ignored, since this schema is read as %s: name a draft that has it", name,
                  dialect_name(dialect));
    else if (partner != NULL)
        lint_note(lint, member, LINT_WARNING, "lone_keyword", "\"%s\" is ignored without %s beside it", name,
                  partner);
    else if (!(member->node->types & check->judges))
        lint_note(lint, member, LINT_WARNING, "other_type",
                  "\"%s\" checks only %s, which \"type\" rules out here: use a keyword for that type", name,
                  check->judges == TAG_BIT(TAG_NUMBER)   ? "numbers"
                  : check->judges == TAG_BIT(TAG_STRING) ? "strings"
                  : check->judges == TAG_BIT(TAG_ARRAY)  ? "arrays"
                                                         : "objects");
    else
        return false;
    return true;
}
