/* From nodes to plans and checks. Each check_*.c has a kind of check: how it is built, and how it runs. */
#ifndef CKPT_SCHEMA_PLAN_PLAN_H
#define CKPT_SCHEMA_PLAN_PLAN_H

#include "schema/parse/parse.h"
#include "schema/plan/check.h"

typedef struct Planner
{
    Parser *parser;
    SchemaProgram *program;
    Map *plans;  /* by their nodes */
    Map *checks; /* by their type and nodes */
    List *unfilled;
    List *links;
    uint64 last_gathering;
    int64 effort_left;
} Planner;

/* What one node asks of values of one type. */
struct Residue
{
    List *conjuncts;       /* nodes that must hold too */
    List *checks;          /* for keywords that are not merged */
    List *key_checks;      /* those of them that an object's keys decide */
    const Check *guarded;  /* an if without an else */
    ObjectKeywords *cover; /* unevaluatedProperties, as if it were additionalProperties */
    bool has_keywords;
};

/* residue.c. The node must be one that may pass values of this type. */
const Residue *residue_of(Planner *planner, SchemaNode *node, Tag tag);

/* Sets program->plan, and the plans of the nodes. effort bounds the work that only makes the program faster.
 */
void schema_plan(Parser *parser, int64 effort);

/* The plan for all of these nodes at once. It may be filled in later, so only its address is of use now. */
const SchemaPlan *plan_of_all(Planner *planner, const List *nodes);
const SchemaPlan *plan_of(Planner *planner, SchemaNode *node);

/* The types that may pass all of these nodes, and those that surely do. */
void nodes_types(const List *nodes, TagSet *may, TagSet *sure);

/* Will store the node's check for this type at place, once there is one. */
void plan_link(Planner *planner, const Check **place, SchemaNode *node, Tag tag);

/* False if there is not this much effort left. The caller then does without what it would have bought. */
static inline bool
plan_afford(Planner *planner, int64 effort)
{
    if (effort > planner->effort_left)
        return false;
    planner->effort_left -= effort;
    return true;
}

#define CHECK_NEW(planner, Type, run) ((Type *) check_new(planner, sizeof(Type), run))

static inline Check *
check_new(Planner *planner, size_t size, CheckFunction function)
{
    Check *check = program_alloc(planner->program, size);

    check->function = function;
    return check;
}

/* check_values.c, check_number.c and check_string.c. Where a function returns a list, that is of checks, and
 * parts are nodes. */
const Check *check_values(Planner *planner, const ValueSet *set, Tag tag);
const Check *check_one_number(Planner *planner, RawValue number);
List *checks_of_numbers(Planner *planner, const List *parts);
List *checks_of_strings(Planner *planner, const List *parts);

/* What surely passes a check of numbers, or of strings. */
SureNumbers check_sure_numbers(const Check *check);
CountRange check_sure_bytes(const Check *check);

/* check_array.c and check_unique.c */
List *checks_of_items(Planner *planner, const List *parts);
const Check *check_contains(Planner *planner, const ArrayKeywords *array);
const Check *check_unique(Planner *planner, const JsonPointer *pointer);

/* merge_objects.c: here the parts are ObjectKeywords. */
List *checks_of_members(Planner *planner, const List *parts);

/* Joins a check that only the keys decide to those checks, which remember its verdict with each shape. */
List *checks_with_key_check(Planner *planner, List *checks, const Check *key_check);

/* check_logic.c */
extern const Check check_passes;
extern const Check check_fails;
const Check *check_all(Planner *planner, const List *checks);
const Check *check_linked(Planner *planner, SchemaNode *node, Tag tag);
const Check *check_not(Planner *planner, SchemaNode *negated, Tag tag);
const Check *check_condition(Planner *planner, const LogicKeywords *logic, Tag tag);
const Check *check_dependents(Planner *planner, const Dependents *dependents);

/* check_choice.c */
const Check *check_union(Planner *planner, const List *branches, bool exactly_one, Tag tag);

/*
 * Each of the checks is an if without an else, on an object, and conditions has their LogicKeywords. Returns
 * one check that picks among them by a member's value, or the same checks if no member tells them apart.
 */
List *checks_of_cases(Planner *planner, const List *conditions, List *checks);

/* check_unevaluated.c. NULL if it needs no check of its own; *cover is then another part to merge, or NULL.
 */
const Check *check_unevaluated(Planner *planner, SchemaNode *node, Tag tag, ObjectKeywords **cover);

/* check_rules.c */
const Check *check_rules(Planner *planner, const Rule *rules, Tag tag);

#endif
