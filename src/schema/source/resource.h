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
    List *documents;
    Map *targets;       /* by URI, and by resource and anchor */
    Map *roots;         /* resources, by the address of their root */
    Map *dynamic_names; /* how many dynamic anchors have each name */
    Map *meta_schemas;  /* the documents that $schema may name */
    Map *dialects;
    size_t uri_bytes;
} Resources;

/* Finds every $id and anchor of the source, and returns the resource of its schema. */
Resource *resources_index(Resources *resources, const SchemaSource *source);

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
const Dialect *dialect_of_draft(SchemaDraft draft);
const Dialect *dialect_of(Resources *resources, RawValue schema, const Dialect *inherited);

/* fault.c: raises 22023 for a member of a container in one of the documents. A NULL member means the
 * container. */
void schema_fault(const Resources *resources, RawValue container, const char *member, const char *format, ...)
    pg_attribute_printf(4, 5) __attribute__((noreturn));

#endif
