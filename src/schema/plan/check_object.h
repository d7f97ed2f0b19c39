/* The check of an object's members: merge_objects.c builds it, and check_object.c runs it. */
#ifndef CKPT_SCHEMA_PLAN_CHECK_OBJECT_H
#define CKPT_SCHEMA_PLAN_CHECK_OBJECT_H

#include "schema/plan/plan.h"

#define SHAPE_SLOT_BITS 5

typedef struct Shape Shape;

typedef struct Member
{
    const SchemaPlan *plan; /* NULL if it is only required */
    bool required;
} Member;

typedef struct PatternPlan
{
    Pattern *pattern;
    const SchemaPlan *plan;
} PatternPlan;

typedef struct ObjectCheck
{
    Check base;
    int64 shape_luck; /* how many more objects had a known shape than had none */
    CountRange size;
    NameTable names;
    Member *members; /* by the names' ids */
    uint32 required_count;
    uint32 most_read; /* in an object with more members than this, only those of names are looked up */
    uint32 pattern_count;
    PatternPlan *patterns;
    const SchemaPlan *rest;     /* for values that no name and no pattern has a plan for */
    const SchemaPlan *key_plan; /* NULL if any key will do */
    const Check *key_check;     /* NULL, or a check of the object that only its keys decide */
    Shape *shapes[1 << SHAPE_SLOT_BITS];
} ObjectCheck;

CheckFunction object_check_function(const ObjectCheck *check);

#endif
