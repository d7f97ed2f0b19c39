/* x-ckpt-rules: predicates in PostgreSQL's jsonpath language, compiled once and run over jsonb in place. */
#ifndef CKPT_SCHEMA_RULES_RULE_H
#define CKPT_SCHEMA_RULES_RULE_H

#include "schema/base/run.h"

typedef struct RuleExpr RuleExpr;
typedef struct Rule Rule;
typedef struct RuleSet RuleSet;

struct Rule
{
    const char *code;
    const char *check;
    const char *message; /* may be NULL, as may at.data */
    Span at;
    const RuleExpr *test;
    bool prints_times; /* it has .string(), so a time must be read as PostgreSQL would print it */
    Rule *next;
};

/* Compiles rule->check into the program's memory. Returns NULL, or why the rule cannot be used. */
const char *rule_compile(SchemaProgram *program, Rule *rule);

/* Whether the rule gives true. Raises 54000 for work or memory that would run away. */
bool rule_holds(const Rule *rule, RawValue value, Run *run);

/* The rules from first on, which then look up each field once between them. */
RuleSet *rule_set_new(SchemaProgram *program, const Rule *first);
bool rule_set_holds(RuleSet *set, RawValue value, Run *run);

#endif
