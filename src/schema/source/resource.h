/* What URIs name: the documents of a source, the resources in them (schemas with an $id), and their anchors.
 */
#ifndef CKPT_SCHEMA_SOURCE_RESOURCE_H
#define CKPT_SCHEMA_SOURCE_RESOURCE_H

#include "schema/base/keyword.h"
#include "schema/base/map.h"
#include "schema/base/program.h"

typedef struct Resource
{
    Span uri;
    RawValue root;
    const Dialect *dialect;
    List *dynamic_anchors;
    Span reached_as; /* the relative URI by which the schema itself has named this file */
} Resource;

/* What a URI or an anchor leads to. $recursiveAnchor is a dynamic anchor with an empty name. */
typedef struct Target
{
    RawValue schema;
    Resource *resource;
    Span name;
    bool dynamic;
    int rank;       /* of two claims to one URI, the lower rank wins */
    bool ambiguous; /* different schemas of the same rank claim it */
} Target;

typedef struct Document
{
    Span name; /* empty for the schema itself */
    RawValue root;
} Document;

typedef struct Resources
{
    SchemaDraft draft;
    bool strict;
    bool climbs;        /* "../a.json" is not "a.json" */
    bool met_ambiguity; /* a reference has led to a URI that different schemas claim */
    Resource *root;
    List *documents;
    Map *targets;       /* by URI, and by resource and anchor */
    Map *roots;         /* resources, by the address of their root */
    Map *dynamic_names; /* how many dynamic anchors have each name */
    Map *meta_schemas;  /* the documents that $schema may name */
    Map *dialects;
    size_t uri_bytes;
} Resources;

/* Finds every $id and anchor of the source, and returns the resource of its schema. */
Resource *resources_index(Resources *resources, const SchemaSource *source, bool climbs);

/* The resource whose root this schema is, or else the one around it. */
Resource *resource_of(Resources *resources, RawValue schema, Resource *around);

Target *resource_anchor(Resources *resources, const Resource *resource, Span name);

/* Whether a dynamic reference to this name could lead to more than one schema. */
bool resources_contest(Resources *resources, Span name);

/* Returns NULL and fills in the target, or returns why the reference leads to no schema. */
const char *resource_follow(Resources *resources, Resource *from, Span reference, Target *target);

/* dialect.c */
void dialects_add_meta_schema(Resources *resources, Span uri, RawValue document);
Span dialects_versioned_uri(const Resources *resources, Span uri); /* changes only json-schema.org/schema */
const Dialect *dialect_of(Resources *resources, RawValue schema, const Dialect *inherited);
const Dialect *dialect_of_document(Resources *resources, RawValue document);

/* If the document says that it is an OpenAPI file, sets the draft of its schemas. */
bool document_is_openapi(RawValue document, SchemaDraft *draft);

/* fault.c: both take a member of a container in one of the documents. A NULL member means the container. */

/* The document's name, "#" and a JSON Pointer. */
char *schema_place(const Resources *resources, RawValue container, const char *member);

/* Raises 22023. */
void schema_fault(const Resources *resources, RawValue container, const char *member, const char *format, ...)
    pg_attribute_printf(4, 5) __attribute__((noreturn));

#endif
