/* What kind_create and kind_alter share: their arguments, the lint, and the constraint that they make. */
#ifndef CKPT_KIND_DEFINITION_H
#define CKPT_KIND_DEFINITION_H

#include "fmgr.h"
#include "nodes/parsenodes.h"

#include "kind/domain.h"

/* Only kind_alter has the last. */
enum
{
    DEFINE_KIND,
    DEFINE_SCHEMA,
    DEFINE_REFS,
    DEFINE_DRAFT,
    DEFINE_FORMATS,
    DEFINE_ROOT,
    DEFINE_LINT,
    DEFINE_VALIDATE
};

/* For each call that changes a kind. Refuses a NULL where it has no meaning, and returns the kind as written.
 */
Span definition_begin(FunctionCallInfo fcinfo, const char *call);

/* What a new kind has where its call does not say. */
SchemaSpec definition_defaults(void);

/* The spec that the arguments give. Those that are NULL come from otherwise. It is not packed. */
SchemaSpec definition_spec(FunctionCallInfo fcinfo, SchemaSpec otherwise);

/* Returns it packed, once it has compiled and, if the call asks for that, passed the lint. */
SchemaSpec definition_checked(FunctionCallInfo fcinfo, SchemaSpec spec);

Constraint *definition_constraint(DomainName name, SchemaSpec spec);

/* Runs CREATE DOMAIN or ALTER DOMAIN, with privileges and event triggers as for the caller's own statement.
 */
void definition_run(Node *statement, DomainName name);

#endif
