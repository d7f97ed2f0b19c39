/* Formats that would not be checked. */
#include "postgres.h"

#include "schema/lint/lint.h"
#include "value/text.h"

/* These say how to show or to store a value, and leave nothing to check. */
static const char no_checks[] =
    "password binary float double path file-path directory-path textarea markdown html text";

/* Formats of other tools that are one slip from a standard one. */
static const char no_slips[] = "guid cuid ulid uid data mime uuid1 uuid3 uuid4 uuid5 uuid6 uuid7 uuid8 ipv46";

static const char *
format_meant(Span typed)
{
    const char *meant = NULL;
    const char *name;
    int best = NOT_NEAR;

    for (size_t i = 0; (name = format_name_at(i)) != NULL && !is_listed(typed, no_slips); i++)
    {
        int slips = slips_between(typed, name);

        if (slips < best)
        {
            best = slips;
            meant = name;
        }
    }
    return meant;
}

void
lint_format(Lint *lint, const Member *member)
{
    const SchemaNode *node = member->node;
    bool is_openapi = member->resource->dialect->vocabularies & VOCABULARY_OPENAPI;
    bool has_strings = node->types & TAG_BIT(TAG_STRING);
    Span name = raw_text(member->value);
    const char *meant;

    if (node->string != NULL && node->string->format != NULL)
    {
        if (!has_strings)
            lint_note(lint, member, LINT_WARNING, "other_type",
                      "the format %s checks only strings, which \"type\" rules out here", text_quoted(name));
    }
    else if (is_integer_format(name) && is_openapi)
    {
        if (!(node->types & TAG_BIT(TAG_NUMBER)))
            lint_note(lint, member, LINT_WARNING, "other_type",
                      "the format %s checks only numbers, which \"type\" rules out here", text_quoted(name));
    }
    else if (is_integer_format(name) || format_find_openapi(name) != NULL)
        lint_note(lint, member, LINT_WARNING, "other_draft",
                  "the format %s is checked only in the drafts openapi-3.0 and openapi-3.1",
                  text_quoted(name));
    else if (has_strings && (meant = format_meant(name)) != NULL)
        lint_note(lint, member, LINT_ERROR, "misspelt_format", "%s is no format: write \"%s\"",
                  text_quoted(name), meant);
    else if (has_strings && !is_listed(name, no_checks) &&
             (node->string == NULL || node->string->pattern == NULL))
        lint_note(lint, member, LINT_WARNING, "unknown_format", "ckpt does not check the format %s: %s",
                  text_quoted(name), span_is(name, "url") ? "write \"uri\"" : "add a \"pattern\"");
}
