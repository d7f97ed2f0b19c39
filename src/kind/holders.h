/* The types and tables that can hold a kind's values: through arrays, domains and composite types, at any
 * depth. */
#ifndef CKPT_KIND_HOLDERS_H
#define CKPT_KIND_HOLDERS_H

#include "storage/lockdefs.h"
#include "utils/hsearch.h"

typedef struct HolderType
{
    Oid type;
    char sort; /* pg_type.typtype */
    Oid inner; /* a domain's base, or an array's element */
} HolderType;

typedef struct Holders
{
    Oid kind;
    HTAB *types;
    List *tables; /* with materialized views and partitioned tables, in the order of their OIDs */
} Holders;

Holders holders_find(Oid kind);

/* Locks each table once, also those that appear while it waits. */
Holders holders_lock(Oid kind, LOCKMODE mode);

/* Whether this transaction holds each table against writers. */
bool holders_are_locked(Oid kind);

/* NULL for a type that cannot hold the kind. */
const HolderType *holder_type(const Holders *holders, Oid type);

#endif
