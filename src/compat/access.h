/* What differs between versions of PostgreSQL in its checks of privileges. */
#ifndef CKPT_COMPAT_ACCESS_H
#define CKPT_COMPAT_ACCESS_H

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/acl.h"

static inline bool
owns_table(Oid table)
{
#if PG_VERSION_NUM >= 160000
    return object_ownercheck(RelationRelationId, table, GetUserId());
#else
    return pg_class_ownercheck(table, GetUserId());
#endif
}

#endif
