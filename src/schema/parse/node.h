/* A subschema with its keywords read, in one form for all drafts. References have become pointers. */
#ifndef CKPT_SCHEMA_PARSE_NODE_H
#define CKPT_SCHEMA_PARSE_NODE_H

#include "schema/base/keyword.h"
#include "schema/base/pointer.h"
#include "schema/base/values.h"
#include "schema/formats/format.h"
#include "schema/pattern/pattern.h"
#include "schema/rules/rule.h"

typedef struct NodeWork NodeWork;

typedef struct NodeList
{
    SchemaNode **nodes;
    uint32 count;
} NodeList;

/* Stricter ones come later. */
typedef enum Wholeness
{
    ANY_NUMBER,
    WHOLE_VALUE,  /* 1.0 is an integer */
    WHOLE_WRITTEN /* in draft-04 it is not */
} Wholeness;

typedef struct Bound
{
    RawValue limit;
    bool upper;
    bool exclusive;
    Keyword keyword;
} Bound;

typedef struct NumberKeywords
{
    Bound bounds[6]; /* four keywords, and both ends of a format such as int32 */
    int bound_count;
    RawValue multiple_of;
} NumberKeywords;

typedef struct StringKeywords
{
    CountRange length;
    Pattern *pattern;
    Span pattern_text;
    FormatCheck format;
    Span format_name;
} StringKeywords;

typedef struct ArrayKeywords
{
    CountRange size;
    NodeList prefix;
    SchemaNode *rest;
    Keyword prefix_keyword;
    Keyword rest_keyword;
    SchemaNode *contains;
    CountRange contained;
    bool has_min_contains;
    bool contains_evaluates;
    bool unique;
    JsonPointer *unique_at;
    uint32 unique_at_count;
    SchemaNode *unevaluated;
} ArrayKeywords;

/* A name's id is its place in nodes. */
typedef struct NamedNodes
{
    NameTable names;
    SchemaNode **nodes;
} NamedNodes;

typedef struct PatternNode
{
    Pattern *pattern;
    SchemaNode *node;
    Span text;
} PatternNode;

/* Schemas that apply to an object if it has their name. A list of names has become a schema that requires
 * them. */
typedef struct Dependents
{
    Keyword keyword;
    NamedNodes named;
    struct Dependents *next;
} Dependents;

typedef struct ObjectKeywords
{
    CountRange size;
    NamedNodes properties;
    NameTable required;
    Span required_by; /* in a schema that stands for a list of dependent names */
    PatternNode *patterns;
    uint32 pattern_count;
    SchemaNode *additional;
    SchemaNode *property_names;
    Dependents *dependents;
    SchemaNode *unevaluated;
} ObjectKeywords;

typedef struct Union
{
    NodeList branches;
    RawValue source;
    const Check *on_objects; /* if it has to choose among several branches for an object */
} Union;

typedef struct LogicKeywords
{
    Union any_of;
    Union one_of;
    SchemaNode *negated;
    SchemaNode *condition; /* with it, then and otherwise are set too */
    SchemaNode *then;
    SchemaNode *otherwise;
    RawValue discriminator; /* OpenAPI's, as it is written */
} LogicKeywords;

struct SchemaNode
{
    TagSet types;
    Wholeness wholeness;
    ValueSet *constant;
    ValueSet *choices;
    NumberKeywords *number;
    StringKeywords *string;
    ArrayKeywords *array;
    ObjectKeywords *object;
    LogicKeywords *logic;
    NodeList all; /* what references lead to, and allOf */
    uint32 reference_count;
    Rule *rules;

    /* Only for the report. */
    bool is_secret;
    bool has_plain_reference;
    bool has_recursive_reference;

    /* What analysis.c concludes. */
    TagSet may;        /* values of other types fail */
    TagSet sure;       /* values of these types pass */
    TagSet evaluates;  /* whether it can evaluate properties or items, as unevaluated* means that */
    bool reads_values; /* more than its keys decide on an object */
    Wholeness implied_wholeness;
    const ValueSet *pin; /* values outside it fail */
    SchemaNode *same;    /* itself, or the schema to which it only refers */

    const SchemaPlan *plan; /* unless only allOf and references use it */
    uint32 id;
    uint64 listed; /* stamps against visiting a node twice */
    uint64 marked;
    NodeWork *work; /* only while compiling */
};

static inline bool
node_admits_all(const SchemaNode *node)
{
    return node == NULL || node->sure == ALL_TAGS;
}

static inline SchemaNode *
named_node(const NamedNodes *named, Span name)
{
    const HashedName *found = names_find(&named->names, name);

    return found ? named->nodes[found->id] : NULL;
}

/* In an object with more members than this, searching for each name is quicker than reading every key. */
static inline uint32
members_worth_reading(uint32 names)
{
    return 128 + 16 * names;
}

/* The node and all that allOf and references make apply with it, each once. */
List *node_conjuncts(SchemaProgram *program, SchemaNode *node);

#endif
