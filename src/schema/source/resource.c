/* Indexing raises nothing for a faulty schema, since nothing may ever use it. */
#include "postgres.h"

#include "schema/base/pointer.h"
#include "schema/base/values.h"
#include "schema/source/meta.h"
#include "schema/source/resource.h"
#include "schema/source/uri.h"
#include "value/text.h"

/* A short reference to a long base makes a long URI, so their sum is not bounded by the schema's size. */
#define MAX_URI_BYTES (4 * (size_t) SCHEMA_MAX_BYTES)

enum
{
    RANK_SCHEMA,
    RANK_KEY_OF_REFS,
    RANK_INSIDE_REFS,
    RANK_KEY_BESIDE_SCHEMA,
    RANK_META_SCHEMA
};

static const Span nothing = {"", 0};

static Span
resolve(Resources *resources, Span base, Span reference)
{
    resources->uri_bytes += base.len + reference.len;
    if (resources->uri_bytes > MAX_URI_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the URIs of the schema add up to more than %zu bytes", MAX_URI_BYTES));
    return uri_resolve(base, reference, resources->climbs);
}

/* An address has nothing above its top, while a file may lie anywhere. */
static Span
as_address(Span uri)
{
    return uri_is_rooted(uri) ? uri_normal(uri) : uri;
}

/* Lets a URI, or an anchor of the owner, lead to a schema. */
static Target *
claim(Resources *resources, const Resource *owner, Target claimed)
{
    void **place = map_at_text(resources->targets, owner, claimed.name);
    Target *target = *place;

    if (target == NULL)
        *place = target = memcpy(palloc(sizeof claimed), &claimed, sizeof claimed);
    else if (claimed.rank < target->rank)
        *target = claimed;
    else if (claimed.rank == target->rank && claimed.schema.data != target->schema.data && !target->ambiguous)
        target->ambiguous = !values_equal(claimed.schema, target->schema);
    return target;
}

static void
claim_uri(Resources *resources, Span uri, Resource *resource, int rank)
{
    claim(resources, NULL, (Target){resource->root, resource, uri, .rank = rank});
}

static void
claim_anchor(Resources *resources, Resource *resource, RawValue schema, Span name, bool dynamic)
{
    Target *anchor = claim(resources, resource, (Target){schema, resource, name, .rank = RANK_SCHEMA});

    if (dynamic && !anchor->dynamic)
    {
        void **count = map_at_text(resources->dynamic_names, NULL, name);

        *count = (void *) ((uintptr_t) *count + 1);
        anchor->dynamic = true;
        resource->dynamic_anchors = lappend(resource->dynamic_anchors, anchor);
    }
}

static Resource *
add_resource(Resources *resources, Span uri, RawValue root, const Dialect *dialect)
{
    Resource *resource = palloc(sizeof *resource);

    *resource = (Resource){uri, root, dialect, .dynamic_anchors = NIL};
    if (root.type == RAW_OBJECT)
        *map_at_pair(resources->roots, NULL, root.data) = resource;
    return resource;
}

static RawValue
id_of(RawValue schema, const Dialect *dialect)
{
    return raw_field(schema, dialect->draft == DRAFT_04 ? "id" : "$id");
}

/* Returns the resource that the schema starts, or else the one around it. */
static pg_noinline Resource *
read_id(Resources *resources, RawValue schema, Resource *resource, int rank)
{
    bool is_document = schema.data == resource->root.data;
    const Dialect *dialect = dialect_of(resources, schema, resource->dialect);
    RawValue id = id_of(schema, dialect);
    Span fragment;
    Span uri;

    if (id.type != RAW_STRING)
        id = id_of(schema, resource->dialect);
    /* Before 2019-09 a $ref hides all beside it. A document's own name counts all the same, as authors
     * expect. */
    if (id.type != RAW_STRING ||
        (!is_document && dialect->draft < DRAFT_2019_09 && raw_field(schema, "$ref").type != RAW_ABSENT))
        return resource;

    uri = uri_split(raw_text(id), &fragment);
    uri = uri.len > 0 ? as_address(resolve(resources, resource->uri, uri)) : resource->uri;
    if (is_document || !span_equal(uri, resource->uri))
    {
        if (is_document)
            resource->uri = uri;
        else
            resource = add_resource(resources, uri, schema, dialect);
        claim_uri(resources, uri, resource, rank);
    }
    if (fragment.len > 0 && fragment.data[0] != '/' && uri_decode(fragment, &fragment))
        claim_anchor(resources, resource, schema, fragment, false);
    return resource;
}

static void
index_schema(Resources *resources, RawValue schema, Resource *resource, int rank)
{
    RawCursor keys;
    RawCursor values;

    if (schema.type != RAW_OBJECT)
        return;
    schema_check_depth();
    resource = read_id(resources, schema, resource, rank);
    keys = raw_children(schema);
    values = raw_values(schema);

    for (uint32 left = raw_count(schema); left > 0; left--)
    {
        Keyword keyword = keyword_find(raw_next_key(&keys), resource->dialect);
        RawValue value = raw_next(&values);
        Holds holds = keyword == KEYWORD_COUNT ? HOLDS_NONE : keyword_holds(keyword);

        if ((keyword == KW_ANCHOR || keyword == KW_DYNAMIC_ANCHOR) && value.type == RAW_STRING &&
            value.len > 0)
            claim_anchor(resources, resource, schema, raw_text(value), keyword == KW_DYNAMIC_ANCHOR);
        else if (keyword == KW_RECURSIVE_ANCHOR && raw_tag(value) == TAG_TRUE &&
                 schema.data == resource->root.data)
            claim_anchor(resources, resource, schema, nothing, true);
        else if (holds != HOLDS_NONE && value.type == (holds == HOLDS_NAMED ? RAW_OBJECT : RAW_ARRAY))
        {
            RawCursor children = holds == HOLDS_NAMED ? raw_values(value) : raw_children(value);

            for (uint32 count = raw_count(value); count > 0; count--)
                index_schema(resources, raw_next(&children), resource, rank);
        }
        else if (holds == HOLDS_SCHEMAS)
            index_schema(resources, value, resource, rank);
    }
}

static void
index_components(Resources *resources, Resource *resource, int rank)
{
    RawValue schemas = raw_field(raw_field(resource->root, "components"), "schemas");
    RawCursor values;

    if (schemas.type != RAW_OBJECT)
        return;
    values = raw_values(schemas);
    for (uint32 left = raw_count(schemas); left > 0; left--)
        index_schema(resources, raw_next(&values), resource, rank);
}

static Resource *
add_document(Resources *resources, Span base, Document named, int rank)
{
    Span fragment;
    Span uri = resolve(resources, base, uri_split(named.name, &fragment));
    Resource *resource = add_resource(resources, uri, named.root, dialect_of_document(resources, named.root));

    resources->documents = lappend(resources->documents, memcpy(palloc(sizeof named), &named, sizeof named));
    if (fragment.len == 0)
        claim_uri(resources, uri, resource, rank == RANK_INSIDE_REFS ? RANK_KEY_OF_REFS : rank);
    index_schema(resources, named.root, resource, rank);
    if (resources->strict || (resource->dialect->vocabularies & VOCABULARY_OPENAPI))
        index_components(resources, resource, rank);
    return resource;
}

static void
offer_meta_schema(Resources *resources, RawValue document)
{
    RawValue id = raw_field(document, "$id");

    if (id.type != RAW_STRING)
        id = raw_field(document, "id");
    if (id.type == RAW_STRING)
        dialects_add_meta_schema(resources, raw_text(id), document);
}

Resource *
resources_index(Resources *resources, const SchemaSource *source, bool climbs)
{
    uint32 count = source->refs.type == RAW_OBJECT ? raw_count(source->refs) : 0;
    Document *refs = palloc(count * sizeof *refs);
    Span base = nothing;
    Resource *root;

    *resources = (Resources){source->draft,
                             source->strict,
                             climbs,
                             .targets = map_new(),
                             .roots = map_new(),
                             .dynamic_names = map_new(),
                             .meta_schemas = map_new(),
                             .dialects = map_new()};

    /* The files that an OpenAPI file refers to do not repeat its version. */
    if (source->strict)
        document_is_openapi(source->schema, &resources->draft);
    if (count > 0)
    {
        RawCursor keys = raw_children(source->refs);
        RawCursor values = raw_values(source->refs);

        for (uint32 i = 0; i < count; i++)
            refs[i] = (Document){raw_next_key(&keys), raw_next(&values)};
    }

    offer_meta_schema(resources, source->schema);
    for (uint32 i = 0; i < count; i++)
        dialects_add_meta_schema(resources, refs[i].name, refs[i].root);
    for (uint32 i = 0; i < count; i++)
        offer_meta_schema(resources, refs[i].root);

    root = resources->root =
        add_document(resources, nothing, (Document){nothing, source->schema}, RANK_SCHEMA);

    /* If one key climbs, they all start from the schema's folder, and not from where its own $id starts. */
    for (uint32 i = 0; i < count && climbs && !uri_is_rooted(root->uri); i++)
        if (span_starts_with(refs[i].name, span_of_cstring("../")))
            base = root->uri;
    for (uint32 i = 0; i < count; i++)
    {
        Resource *resource = add_document(resources, base, refs[i], RANK_INSIDE_REFS);

        /* A key such as "common.json" also names the file beside the schema, wherever its $id puts that. */
        claim_uri(resources, resolve(resources, root->uri, refs[i].name), resource, RANK_KEY_BESIDE_SCHEMA);
    }
    return root;
}

Resource *
resource_of(Resources *resources, RawValue schema, Resource *around)
{
    Resource *own = schema.type == RAW_OBJECT ? map_get_pair(resources->roots, NULL, schema.data) : NULL;

    return own ? own : around;
}

Target *
resource_anchor(Resources *resources, const Resource *resource, Span name)
{
    return map_get_text(resources->targets, resource, name);
}

bool
resources_contest(Resources *resources, Span name)
{
    /* The meta-schemas, which have these two, are indexed only when a reference reaches them. */
    return name.len == 0 || span_is(name, "meta") ||
           (uintptr_t) map_get_text(resources->dynamic_names, NULL, name) > 1;
}

static Resource *
meta_resource(Resources *resources, Span uri)
{
    const Jsonb *known = meta_schema_find(dialects_versioned_uri(resources, uri));
    RawValue root;
    Resource *resource;

    if (known == NULL)
        return NULL;
    /* Not raw_of_jsonb, which may copy: the program points into this. */
    root = (RawValue){VARDATA(known), VARSIZE(known) - VARHDRSZ, RAW_OBJECT};
    resource = resource_of(resources, root, NULL);
    return resource ? resource : add_document(resources, nothing, (Document){uri, root}, RANK_META_SCHEMA);
}

static const char *
follow_pointer(Resources *resources, Span text, Target *target)
{
    JsonPointer pointer;

    if (!pointer_parse(text, &pointer))
        return "is no JSON Pointer: ~ must be followed by 0 or 1";
    for (int i = 0; i < pointer.count; i++)
    {
        target->schema = pointer_step(target->schema, &pointer.tokens[i]);
        if (target->schema.type == RAW_ABSENT)
            return psprintf("leads nowhere: there is no %s", text_quoted(name_span(&pointer.tokens[i])));
        target->resource = resource_of(resources, target->schema, target->resource);
    }
    return NULL;
}

static const Target *
find_uri(Resources *resources, Span uri)
{
    const Target *found = map_get_text(resources->targets, NULL, uri);

    if (found != NULL || !resources->climbs)
        return found;
    found = map_get_text(resources->targets, NULL, as_address(uri));
    return found != NULL && found->rank != RANK_KEY_BESIDE_SCHEMA ? found : NULL;
}

/* Under the $id "a/b.json", the key "c.json" answers to both "c.json" and "../c.json". It can be only one. */
static bool
stands_in(const Target *found)
{
    Resource *file = found->resource;

    if (uri_is_rooted(found->name) ||
        (found->rank != RANK_KEY_OF_REFS && found->rank != RANK_KEY_BESIDE_SCHEMA))
        return false;
    if (file->reached_as.data == NULL)
        file->reached_as = found->name;
    return !span_equal(file->reached_as, found->name);
}

const char *
resource_follow(Resources *resources, Resource *from, Span reference, Target *target)
{
    Span fragment;
    Span uri = uri_split(reference, &fragment);
    const Target *found;

    if (uri.len > 0)
    {
        uri = resolve(resources, from->uri, uri);
        found = find_uri(resources, uri);
        if (found != NULL && found->ambiguous)
        {
            resources->met_ambiguity = true;
            return "is ambiguous: different schemas have that URI";
        }
        if (found != NULL && resources->strict && from == resources->root && stands_in(found))
            return "is ambiguous: one key of refs would stand for files in two folders";
        from = found ? found->resource : meta_resource(resources, uri);
        if (from == NULL)
            return psprintf("leads nowhere: refs has no \"%s\", and nothing is fetched",
                            text_clipped(uri, 400));
    }

    *target = (Target){from->root, from, .name = nothing};
    if (!uri_decode(fragment, &fragment))
        return "leads nowhere: its escapes are not text that this database can hold";
    if (fragment.len == 0 || fragment.data[0] == '/')
        return follow_pointer(resources, fragment, target);

    found = resource_anchor(resources, from, fragment);
    if (found == NULL)
        return "leads nowhere: there is no such anchor";
    *target = *found;
    return found->ambiguous ? "is ambiguous: different schemas have that anchor" : NULL;
}
