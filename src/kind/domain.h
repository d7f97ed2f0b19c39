/*
 * A user's kind in PostgreSQL's catalogs: a domain over jsonb with one CHECK that calls ckpt.assert_kind on
 * VALUE and literals. Nothing here needs a privilege, and nothing runs a domain's expressions.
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

/* Returns NULL and fills in spec, or says in a sentence why the type is no kind. */
const char *domain_read(Oid type, SchemaSpec *spec);

/* As jsonb's = compares. */
bool domain_has_spec(Oid type, SchemaSpec spec);

/* A kind's constraint is named after the kind as it was created, and keeps that name when the kind moves. */
char *domain_constraint_name(const char *created_as);

/* The kind that was created under this name with this schema, and its present name. False if none is found.
 */
bool domain_created_as(const char *created_as, const CachedProgram *program, Oid *type, const char **name);

#endif
