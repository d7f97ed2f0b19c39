/* Finding the checks that an author wrote and that would not run. Only what the root reaches is looked at. */
#ifndef CKPT_SCHEMA_LINT_LINT_H
#define CKPT_SCHEMA_LINT_LINT_H

#include "schema/lint/row.h"
#include "schema/parse/parse.h"

typedef enum Severity
{
    LINT_ERROR,
    LINT_WARNING
} Severity;

typedef struct Lint
{
    const Parser *parser;
    Map *applied;       /* the nodes, by the address of their source */
    MemoryContext kept; /* for the rows */
    List *rows[2];      /* by Severity */
    bool has_too_many;
} Lint;

/* One member of a schema object. */
typedef struct Member
{
    const SchemaNode *node;
    RawValue schema;
    const Resource *resource;
    Span key;
    RawValue value;
} Member;

/* Takes nodes that are analysed and not shared. Returns a list of LintRow in this memory. */
List *lint_nodes(const Parser *parser, MemoryContext kept);

/* Adds a row for the member, or for the schema if the key's data is NULL. */
void lint_note(Lint *lint, const Member *member, Severity severity, const char *code, const char *format, ...)
    pg_attribute_printf(5, 6);

/* checks.c: the keywords that check something in some draft. */
typedef struct CheckKeyword
{
    Keyword keyword;
    TagSet takes;  /* the types that its own value can have */
    TagSet judges; /* the types of value that it is about */
} CheckKeyword;

extern const CheckKeyword check_keywords[]; /* ends with KEYWORD_COUNT */
const CheckKeyword *check_keyword_named(Span name);
bool is_type_name(RawValue value);
bool could_take(const CheckKeyword *check, RawValue value);
bool looks_like_schema(RawValue value);

/* ignored.c, unknown.c and format.c. The first returns whether it has added a row. */
bool lint_ignored_keyword(Lint *lint, const Member *member, const CheckKeyword *check);
void lint_unknown_keyword(Lint *lint, const Member *member);
void lint_format(Lint *lint, const Member *member);

/* near.c */
#define NOT_NEAR PG_INT32_MAX

/* How many slips of the hand make the one name of the other, or NOT_NEAR. Case and punctuation are none. */
int slips_between(Span typed, const char *meant);

/* Whether the name is among the words of the list. */
bool is_listed(Span name, const char *list);

#endif
