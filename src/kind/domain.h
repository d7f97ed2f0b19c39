/*
 * A user's kind in PostgreSQL's catalogs: a domain over jsonb with one CHECK that calls ckpt.assert_spec on
 * VALUE and literals. That of a kind from 0.2.0 calls ckpt.assert_kind. Nothing here needs a privilege, and
 * nothing runs a domain's expressions.
 */
#ifndef CKPT_KIND_DOMAIN_H
#define CKPT_KIND_DOMAIN_H

#include "kind/programs.h"

typedef struct DomainName
{
    char *schema;
    char *name;
} DomainName;

/* Reads a qualified name by SQL's rules, or raises 22023. */
DomainName domain_name_parse(Span written);

/* The one spelling of a name, whatever the session's settings. */
char *domain_name_text(DomainName name);

/* The type of that name, be it a kind or not, or InvalidOid. */
Oid domain_find(DomainName name);

/* Bytes that change whenever one of the type's CHECK constraints does. Cheap at any size of schema. */
Span domain_stamp(Oid type);

/* The constraint that holds a kind's schema. */
typedef struct KindConstraint
{
    Oid oid;
    char *name;
    bool is_validated;
    TransactionId written_by;
    SchemaSpec spec;
} KindConstraint;

/* Both return NULL and fill in their last argument, or say in a sentence why the type is no kind. */
const char *domain_read(Oid type, SchemaSpec *spec);
const char *domain_read_constraint(Oid type, KindConstraint *constraint);

/* As domain_find and domain_read_constraint, but these raise 22023 for what is no kind. */
Oid domain_require(Span written);
KindConstraint domain_require_constraint(Oid type, Span written);

/* A kind's constraint is named after the kind as it was created, and keeps that name when the kind moves. */
char *domain_constraint_name(const char *created_as);

/* The kind that was created under this name with this schema, and its present name. False if none is found.
 */
bool domain_created_as(const char *created_as, const CachedProgram *program, Oid *type, const char **name);

#endif
