/* The walk over the nodes, the rows, and the document that checks nothing. */
#include "postgres.h"

#include "miscadmin.h"

#include "schema/lint/lint.h"
#include "value/text.h"

/* Of each severity, so that warnings cannot hide an error. */
#define MOST_ROWS 1000
#define LONGEST_PLACE 4000

static void
add_row(Lint *lint, Severity severity, const char *location, const char *code, const char *message)
{
    MemoryContext before = MemoryContextSwitchTo(lint->kept);
    LintRow *row = palloc(sizeof *row);

    *row = (LintRow){text_clipped(span_of_cstring(location), LONGEST_PLACE), severity == LINT_ERROR, code,
                     pstrdup(message)};
    lint->rows[severity] = lappend(lint->rows[severity], row);
    MemoryContextSwitchTo(before);
}

void
lint_note(Lint *lint, const Member *member, Severity severity, const char *code, const char *format, ...)
{
    va_list arguments;
    char *place;

    if (list_length(lint->rows[severity]) == MOST_ROWS)
    {
        lint->has_too_many = true;
        return;
    }
    place = schema_place(&lint->parser->resources, member->schema,
                         member->key.data ? pnstrdup(member->key.data, member->key.len) : NULL);
    va_start(arguments, format);
    add_row(lint, severity, place, code, text_formatted(format, arguments));
    va_end(arguments);
    pfree(place);
}

static void
lint_members(Lint *lint, const SchemaNode *node)
{
    Member member = {node, node->work->source, .resource = setting_resource(node->work->setting)};
    RawCursor keys = raw_children(member.schema);
    RawCursor values = raw_values(member.schema);

    for (uint32 left = raw_count(member.schema); left > 0; left--)
    {
        const CheckKeyword *check;

        CHECK_FOR_INTERRUPTS();
        member.key = raw_next_key(&keys);
        member.value = raw_next(&values);
        check = check_keyword_named(member.key);
        if (check == NULL)
            lint_unknown_keyword(lint, &member);
        else if (!lint_ignored_keyword(lint, &member, check) && check->keyword == KW_FORMAT &&
                 member.value.type == RAW_STRING)
            lint_format(lint, &member);
    }
}

/* The first schema inside the value that nothing applies, or RAW_ABSENT. */
static RawValue
unused_schema_in(const Lint *lint, RawValue value)
{
    RawValue found = {NULL, 0, RAW_ABSENT};
    RawCursor keys;
    RawCursor values;

    if (value.type < RAW_ARRAY)
        return found;
    schema_check_depth();
    keys = raw_children(value);
    values = raw_contents(value);
    for (uint32 left = raw_count(value); left > 0 && found.type == RAW_ABSENT; left--)
    {
        RawValue inner = raw_next(&values);
        Span key = value.type == RAW_OBJECT ? raw_next_key(&keys) : span_of("", 0);

        /* A keyword that is ignored has a row of its own, and a schema that is applied has a turn of its own.
         */
        if (inner.type >= RAW_ARRAY && !is_listed(key, "default example examples contentSchema") &&
            check_keyword_named(key) == NULL && map_get_pair(lint->applied, NULL, inner.data) == NULL)
            found = looks_like_schema(inner) ? inner : unused_schema_in(lint, inner);
    }
    return found;
}

static void
lint_whole_document(Lint *lint, const SchemaNode *node)
{
    Member whole = {node, .schema = node->work->source};
    SchemaDraft draft;
    bool is_openapi = document_is_openapi(whole.schema, &draft);
    RawValue unused = {NULL, 0, RAW_ABSENT};

    if (!node_admits_all(node) || !(is_openapi || node_admits_all(lint->parser->program->root)))
        return;
    if (is_openapi)
        unused = unused_schema_in(lint, raw_field(raw_field(whole.schema, "components"), "schemas"));
    if (unused.type == RAW_ABSENT)
        unused = unused_schema_in(lint, whole.schema);
    if (unused.type != RAW_ABSENT)
        lint_note(
            lint, &whole, LINT_ERROR, "checks_nothing",
            "this accepts any document, and only holds schemas: name one, as in root => '%s', or list fields "
            "under \"properties\"",
            text_clipped(span_of_cstring(schema_place(&lint->parser->resources, unused, NULL)),
                         LONGEST_PLACE));
    else if (is_openapi)
        lint_note(lint, &whole, LINT_ERROR, "checks_nothing",
                  "this is an OpenAPI file, which accepts any document: name one of its schemas with root");
}

List *
lint_nodes(const Parser *parser, MemoryContext kept)
{
    Lint lint = {parser, map_new(), .kept = kept};
    List *nodes = NIL;
    ListCell *cell;

    /* A subschema has a node for each dynamic scope in which it is reached. */
    foreach (cell, parser->nodes)
    {
        SchemaNode *node = lfirst(cell);
        void **known = node->work->setting ? map_at_pair(lint.applied, NULL, node->work->source.data) : NULL;

        if (known != NULL && *known == NULL)
            nodes = lappend(nodes, *known = node);
    }
    foreach (cell, nodes)
        lint_members(&lint, lfirst(cell));

    /* Another error is the likelier reason that nothing is checked. */
    for (int i = 0; i < list_length(nodes) && lint.rows[LINT_ERROR] == NIL; i++)
        lint_whole_document(&lint, list_nth(nodes, i));
    if (lint.has_too_many)
        add_row(&lint, LINT_WARNING, "#", "too_many", "there is more: mend these, and lint again");
    MemoryContextSwitchTo(kept);
    return list_concat(lint.rows[LINT_ERROR], lint.rows[LINT_WARNING]);
}
