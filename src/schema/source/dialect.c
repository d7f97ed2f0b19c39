/* From a $schema to a draft and its vocabularies. */
#include "postgres.h"

#include "schema/source/resource.h"
#include "schema/source/uri.h"
#include "value/text.h"

#define USUAL_VOCABULARIES                                                                                   \
    (VOCABULARY_CORE | VOCABULARY_APPLICATOR | VOCABULARY_UNEVALUATED | VOCABULARY_VALIDATION)

static const Dialect drafts[] = {
    [DRAFT_04] = {DRAFT_04, USUAL_VOCABULARIES, NULL},
    [DRAFT_06] = {DRAFT_06, USUAL_VOCABULARIES, NULL},
    [DRAFT_07] = {DRAFT_07, USUAL_VOCABULARIES, NULL},
    [DRAFT_2019_09] = {DRAFT_2019_09, USUAL_VOCABULARIES, NULL},
    [DRAFT_2020_12] = {DRAFT_2020_12, USUAL_VOCABULARIES, NULL},
    [DRAFT_OPENAPI_3_0] = {DRAFT_04, USUAL_VOCABULARIES | VOCABULARY_OPENAPI, NULL},
    [DRAFT_OPENAPI_3_1] = {DRAFT_2020_12, USUAL_VOCABULARIES | VOCABULARY_OPENAPI, NULL},
};

static const char *const draft_paths[] = {"draft-04/schema", "draft-06/schema", "draft-07/schema",
                                          "draft/2019-09/schema", "draft/2020-12/schema"};

static const struct
{
    const char *path;
    int if_required;
    int if_optional;
} vocabularies[] = {
    {"draft/2019-09/vocab/core", 0, 0},
    {"draft/2019-09/vocab/applicator", VOCABULARY_APPLICATOR | VOCABULARY_UNEVALUATED,
     VOCABULARY_APPLICATOR | VOCABULARY_UNEVALUATED},
    {"draft/2019-09/vocab/validation", VOCABULARY_VALIDATION, VOCABULARY_VALIDATION},
    {"draft/2019-09/vocab/format", VOCABULARY_FORMAT_ASSERTION, 0},
    {"draft/2019-09/vocab/meta-data", 0, 0},
    {"draft/2019-09/vocab/content", 0, 0},
    {"draft/2020-12/vocab/core", 0, 0},
    {"draft/2020-12/vocab/applicator", VOCABULARY_APPLICATOR, VOCABULARY_APPLICATOR},
    {"draft/2020-12/vocab/unevaluated", VOCABULARY_UNEVALUATED, VOCABULARY_UNEVALUATED},
    {"draft/2020-12/vocab/validation", VOCABULARY_VALIDATION, VOCABULARY_VALIDATION},
    {"draft/2020-12/vocab/format-assertion", VOCABULARY_FORMAT_ASSERTION, VOCABULARY_FORMAT_ASSERTION},
    {"draft/2020-12/vocab/format-annotation", 0, 0},
    {"draft/2020-12/vocab/meta-data", 0, 0},
    {"draft/2020-12/vocab/content", 0, 0},
};

/* Whether the URI is this path at json-schema.org. */
static bool
is_official(Span uri, const char *path)
{
    Span site = span_of_cstring("http://json-schema.org/");

    if (!span_starts_with(uri, site))
        site = span_of_cstring("https://json-schema.org/");
    return span_starts_with(uri, site) && span_is(span_of(uri.data + site.len, uri.len - site.len), path);
}

Span
dialects_versioned_uri(const Resources *resources, Span uri)
{
    if (!is_official(uri, "schema"))
        return uri;
    return span_of_cstring(
        psprintf("https://json-schema.org/%s", draft_paths[drafts[resources->draft].draft]));
}

static Span
normal_uri(Span uri)
{
    return uri_normal(span_of(uri.data, uri.len - (uri.len > 0 && uri.data[uri.len - 1] == '#')));
}

void
dialects_add_meta_schema(Resources *resources, Span uri, RawValue document)
{
    void **place = map_at_text(resources->meta_schemas, NULL, normal_uri(uri));

    if (*place == NULL)
        *place = memcpy(palloc(sizeof document), &document, sizeof document);
}

static void
read_vocabularies(Dialect *dialect, RawValue declared)
{
    RawCursor keys = raw_children(declared);
    RawCursor values = raw_values(declared);

    dialect->vocabularies = VOCABULARY_CORE;
    for (uint32 left = raw_count(declared); left > 0 && dialect->fault == NULL; left--)
    {
        Span uri = raw_next_key(&keys);
        bool required = raw_tag(raw_next(&values)) != TAG_FALSE;
        size_t i = 0;

        while (i < lengthof(vocabularies) && !is_official(uri, vocabularies[i].path))
            i++;
        if (i < lengthof(vocabularies))
            dialect->vocabularies |= required ? vocabularies[i].if_required : vocabularies[i].if_optional;
        else if (required)
            dialect->fault = psprintf("its meta-schema requires the unknown vocabulary %s", text_quoted(uri));
    }
}

static Dialect *
new_dialect(const Resources *resources, const char *fault)
{
    Dialect *dialect = palloc(sizeof *dialect);

    *dialect = (Dialect){drafts[resources->draft].draft, USUAL_VOCABULARIES, fault};
    return dialect;
}

static const Dialect *
dialect_named(Resources *resources, RawValue named, const Dialect *inherited)
{
    const RawValue *meta_schema;
    Dialect *dialect;
    RawValue declared;
    Span uri;

    if (named.type == RAW_ABSENT)
        return inherited;
    if (named.type != RAW_STRING)
        return new_dialect(resources, psprintf("expected a URI, found %s", describe_value(named)));

    uri = dialects_versioned_uri(resources, normal_uri(raw_text(named)));
    for (size_t i = 0; i < lengthof(draft_paths); i++)
        if (is_official(uri, draft_paths[i]))
            return &drafts[i];
    if ((dialect = map_get_text(resources->dialects, NULL, uri)) != NULL)
        return dialect;
    meta_schema = map_get_text(resources->meta_schemas, NULL, uri);
    if (meta_schema == NULL &&
        span_starts_with(uri, span_of_cstring("https://spec.openapis.org/oas/3.1/dialect/")))
        return &drafts[DRAFT_OPENAPI_3_1];
    if (meta_schema == NULL)
        return new_dialect(
            resources,
            psprintf("%s is not one of the drafts 2020-12, 2019-09, 07, 06 and 04, and is not in refs",
                     describe_value(named)));

    /* It is listed before it is read, since a meta-schema may name itself. */
    schema_check_depth();
    *map_at_text(resources->dialects, NULL, uri) = dialect = new_dialect(resources, NULL);
    *dialect = *dialect_of(resources, *meta_schema, &drafts[resources->draft]);
    declared = raw_field(*meta_schema, "$vocabulary");
    if (dialect->draft >= DRAFT_2019_09 && declared.type == RAW_OBJECT)
        read_vocabularies(dialect, declared);
    return dialect;
}

const Dialect *
dialect_of(Resources *resources, RawValue schema, const Dialect *inherited)
{
    return dialect_named(resources, raw_field(schema, "$schema"), inherited);
}

bool
document_is_openapi(RawValue document, SchemaDraft *draft)
{
    RawValue version = raw_field(document, "openapi");

    if (version.type != RAW_STRING || !span_starts_with(raw_text(version), span_of_cstring("3.")))
        return false;
    *draft =
        span_starts_with(raw_text(version), span_of_cstring("3.0")) ? DRAFT_OPENAPI_3_0 : DRAFT_OPENAPI_3_1;
    return true;
}

const Dialect *
dialect_of_document(Resources *resources, RawValue document)
{
    SchemaDraft draft;

    if (resources->strict && document_is_openapi(document, &draft))
        return dialect_named(resources, raw_field(document, "jsonSchemaDialect"), &drafts[draft]);
    return dialect_of(resources, document, &drafts[resources->draft]);
}
