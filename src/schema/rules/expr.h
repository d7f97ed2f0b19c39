/* A rule as a tree. It has the shape of PostgreSQL's parsed path, with all that can be known in advance. */
#ifndef CKPT_SCHEMA_RULES_EXPR_H
#define CKPT_SCHEMA_RULES_EXPR_H

#include "utils/jsonpath.h"

#include "schema/base/names.h"
#include "schema/rules/rule.h"

/* What the result of an expression depends on. Each includes those before it. */
typedef enum Reach
{
    REACH_DOCUMENT, /* $root */
    REACH_VALUE,    /* $ */
    REACH_ITEM      /* @ or last */
} Reach;

/* An expression that would give the same result again and again has a slot, in which a run remembers it. */
typedef struct Reuse
{
    uint32 slot; /* from 1 */
    Reach reach;
} Reuse;

/* What is wanted of the items that a path gives. */
typedef enum Want
{
    WANT_ALL,
    WANT_ONE, /* the first, and how many there are */
    WANT_ANY  /* the walk ends at the first */
} Want;

typedef struct Operand
{
    const RuleExpr *path;
    Want want;
    bool opens_arrays; /* an array at the path's end stands for its items */
    bool only_keys;    /* it is a literal, or $, $root or @ with nothing but keys after it */
    Reuse reuse;
} Operand;

typedef struct Subscript
{
    Operand from;
    Operand to; /* its path is NULL for a single index */
} Subscript;

/* One step of a path. Literals, variables, predicates and arithmetic only come first. */
struct RuleExpr
{
    JsonPathItemType type;
    bool lax;     /* an array can stand for its items, and any other value for an array of one */
    bool closed;  /* but here that is an error, as a new kind's comparison must name its arrays */
    bool lenient; /* a value of the wrong shape gives nothing, and no error */
    const RuleExpr *next;

    Operand left; /* of a comparison, of arithmetic, and of exists */
    Operand right;
    const RuleExpr *tests[2]; /* of logic and of a filter */
    Reuse reuse;              /* of a predicate */
    union
    {
        RawValue literal;
        HashedName key;
        CountRange levels; /* of .** */
        struct
        {
            const Subscript *subscripts;
            int subscript_count;
        };
        struct
        {
            Datum call; /* a path that applies this method, or like_regex, to $ */
            bool gives_time;
            bool reads_rfc3339;
        };
    };
};

static inline bool
is_comparison(JsonPathItemType type)
{
    return type >= jpiEqual && type <= jpiGreaterOrEqual;
}

static inline bool
is_predicate(JsonPathItemType type)
{
    return (type >= jpiAnd && type <= jpiGreaterOrEqual) || type == jpiExists || type == jpiStartsWith ||
           type == jpiLikeRegex;
}

/* call.c: sets what a method or like_regex needs to be passed to PostgreSQL. Returns NULL, or why it cannot
 * be. */
const char *call_compile(SchemaProgram *program, RuleExpr *expr, JsonPathItem *item);

#endif
