/* Keys that are no keyword. Most are harmless, so a row needs a sign that a check was meant. */
#include "postgres.h"

#include "codec/scan.h"
#include "schema/lint/lint.h"
#include "value/text.h"

/* Other validators check these. */
static const char foreign_checks[] =
    "x-kubernetes-validations x-kubernetes-list-map-keys x-kubernetes-int-or-string x-nullable "
    "formatMinimum formatMaximum formatExclusiveMinimum formatExclusiveMaximum range exclusiveRange regexp "
    "uniqueItemProperties allRequired anyRequired oneRequired patternRequired prohibited deepProperties "
    "deepRequired propertyDependencies divisibleBy disallow extends contentSchema ge gt le lt";

/* What people write from memory, or from another language of schemas. */
static const struct
{
    const char *typed;
    Keyword meant;
} other_names[] = {
    {"min", KW_MINIMUM},
    {"max", KW_MAXIMUM},
    {"exclusiveMin", KW_EXCLUSIVE_MINIMUM},
    {"exclusiveMax", KW_EXCLUSIVE_MAXIMUM},
    {"minLen", KW_MIN_LENGTH},
    {"maxLen", KW_MAX_LENGTH},
    {"minimumLength", KW_MIN_LENGTH},
    {"maximumLength", KW_MAX_LENGTH},
    {"property", KW_PROPERTIES},
    {"additionalProperty", KW_ADDITIONAL_PROPERTIES},
    {"patternProperty", KW_PATTERN_PROPERTIES},
};

static const char *
keyword_meant(const Member *member)
{
    bool is_extension = span_starts_with(member->key, span_of_cstring("x-"));
    const char *meant = NULL;
    int best = NOT_NEAR;

    /* A mark in front, as in "_enum" or "//pattern", switches a keyword off. */
    if (member->key.len == 0 || !(is_letter(member->key.data[0]) || is_one_of(member->key.data[0], "$ ")))
        return NULL;
    for (const CheckKeyword *check = check_keywords; check->keyword != KEYWORD_COUNT; check++)
    {
        const char *name = keyword_name(check->keyword);
        int slips;

        if ((is_extension && name[0] != 'x') || !could_take(check, member->value))
            continue;
        slips = slips_between(member->key, name);
        for (size_t i = 0; i < lengthof(other_names); i++)
            if (other_names[i].meant == check->keyword && span_is(member->key, other_names[i].typed))
                slips = 1;
        if (slips < best)
        {
            best = slips;
            meant = name;
        }
    }
    return meant;
}

static void
lint_nullable(Lint *lint, const Member *member)
{
    const SchemaNode *node = member->node;
    bool wanted = raw_tag(member->value) != TAG_FALSE;
    bool passes = node->may & TAG_BIT(TAG_NULL);

    if (dialect_is_openapi_3_0(member->resource->dialect))
    {
        if (wanted && !passes)
            lint_note(lint, member, LINT_WARNING, "nullable",
                      "null is refused all the same: \"nullable\" only widens a \"type\" beside it, so an "
                      "\"enum\" must list null, and a schema that is referred to must be nullable itself");
    }
    else if (wanted != passes || node_admits_all(node))
        lint_note(
            lint, member, LINT_ERROR, "nullable",
            "\"nullable\" means nothing outside OpenAPI 3.0: say in \"type\" whether null is allowed, as in "
            "[\"string\", \"null\"], or pass draft => 'openapi-3.0'");
}

void
lint_unknown_keyword(Lint *lint, const Member *member)
{
    Span key = member->key;
    const char *meant;

    if (is_listed(key, "title description default examples example $comment $defs definitions $id $schema"))
        return;
    if (span_is(key, "nullable"))
        lint_nullable(lint, member);
    else if (is_listed(key, foreign_checks) ||
             (span_is(key, "x-kubernetes-list-type") && member->value.type == RAW_STRING &&
              span_is(raw_text(member->value), "set")))
        lint_note(lint, member, LINT_WARNING, "other_tool",
                  "ckpt does not check %s: say it in other keywords, or in \"x-ckpt-rules\"",
                  text_quoted(key));
    else if ((meant = keyword_meant(member)) != NULL)
        lint_note(lint, member, LINT_ERROR, "misspelt_keyword", "%s is no keyword: write \"%s\"",
                  text_quoted(key), meant);
    else if (span_starts_with(key, span_of_cstring("x-ckpt-")))
        lint_note(lint, member, LINT_ERROR, "unknown_extension",
                  "%s is no keyword: ckpt has \"x-ckpt-rules\" and \"x-ckpt-unique\"", text_quoted(key));
    else if (!span_starts_with(key, span_of_cstring("x-")) && is_letter(scan_peek(&key)) &&
             is_type_name(raw_field(member->value, "type")) &&
             map_get_pair(lint->applied, NULL, member->value.data) == NULL)
        lint_note(
            lint, member, LINT_WARNING, "stray_schema",
            "%s is no keyword, so its schema is not applied: if it is a field, move it into \"properties\"",
            text_quoted(key));
}
