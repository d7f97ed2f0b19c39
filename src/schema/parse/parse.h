/* From the source to nodes. Only what the schema can reach is read. */
#ifndef CKPT_SCHEMA_PARSE_PARSE_H
#define CKPT_SCHEMA_PARSE_PARSE_H

#include "schema/parse/node.h"
#include "schema/source/resource.h"

typedef struct Setting Setting;
typedef struct Residue Residue;

struct NodeWork
{
    RawValue source;
    const Setting *setting;
    List *in_place; /* the nodes that apply to the same value */
    const char *reference_keyword;
    int uses; /* by keywords other than allOf and references */
    int visit;
    uint64 gathered;
    Residue *residues[TAG_COUNT];
};

typedef struct Parser
{
    SchemaProgram *program;
    Resources resources;
    bool formats;
    bool shares_nodes; /* among subschemas with equal bytes */
    List *nodes;
    SchemaNode *always;
    SchemaNode *never;
    Map *known_nodes;
    Map *settings;
    Map *patterns;
    int64 effort_left;
} Parser;

/* One schema object while its keywords are read. */
typedef struct Reading
{
    Parser *parser;
    SchemaNode *node;
    const Dialect *dialect;
    RawValue values[KEYWORD_COUNT];
} Reading;

/* Returns the root, and leaves all nodes in parser->nodes. The program must own the source's bytes. */
SchemaNode *schema_parse(Parser *parser, SchemaProgram *program, const SchemaSource *source,
                         bool shares_nodes);

/* Whether this is the older drafts' list of items, in a new kind's schema that does not say what its draft
 * is. */
bool is_undeclared_tuple(const Parser *parser, const Resource *resource, RawValue schema);

/* A node that admits everything, until it is given keywords. */
SchemaNode *node_new(Parser *parser);

/* For the readers of keywords. */
static inline bool
has_keyword(const Reading *reading, Keyword keyword)
{
    return reading->values[keyword].type != RAW_ABSENT;
}

void parse_misfit(const Reading *reading, RawValue container, const char *member, const char *expected,
                  RawValue found) __attribute__((noreturn));
void parse_bad_keyword(const Reading *reading, Keyword keyword, const char *expected)
    __attribute__((noreturn));

/* False if the keyword is absent. Raises if its value has another type. */
bool parse_has(const Reading *reading, Keyword keyword, RawType type, const char *expected);

/* The node of a subschema, or NULL if the value is no schema. */
SchemaNode *parse_child(const Reading *reading, RawValue value);

/* NULL and empty if the keyword is absent. */
SchemaNode *parse_subschema(const Reading *reading, Keyword keyword);
NodeList parse_subschemas(const Reading *reading, Keyword keyword);

CountRange parse_range(const Reading *reading, Keyword min, Keyword max);
Pattern *parse_pattern(const Reading *reading, RawValue container, const char *member, Span text);

/* openapi.c: what OpenAPI adds to type and to format. */
TagSet parse_nullable(const Reading *reading);
void parse_integer_format(const Reading *reading, NumberKeywords *number);
bool is_integer_format(Span name);

/* scalar.c, container.c and rules.c */
TagSet type_named(RawValue name); /* 0 if it names none */
void parse_scalar_keywords(const Reading *reading);
void parse_array_keywords(const Reading *reading);
void parse_object_keywords(const Reading *reading);
void parse_rules(const Reading *reading);

/* notes.c */
void parse_notes(const Reading *reading);

/* scope.c: a setting is a resource, and the dynamic anchors that were in scope on the way to it. */
const Setting *setting_enter(Parser *parser, const Setting *from, Resource *resource);
Resource *setting_resource(const Setting *setting);

/* The outermost dynamic anchor of this name, or NULL. */
const Target *setting_anchor(Parser *parser, const Setting *setting, Span name);

/* Raises 54000 once reading has cost more than the size of the source explains. */
void parse_spend(Parser *parser, int64 effort);

/* analysis.c: raises 22023 for a circle of references. */
void schema_analyse(Parser *parser);

/*
 * The types on whose values the node's own keywords put a condition. Subschemas for the same value, such as
 * those of allOf, do not count.
 */
TagSet node_constrains(const SchemaNode *node);

/* Sets the types that may and that surely pass an anyOf, or a oneOf. */
void union_types(const Union *alternatives, bool exactly_one, TagSet *may, TagSet *sure);

#endif
