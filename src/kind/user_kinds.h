/* Users' kinds by name, remembered for as long as the catalogs stay as they are. */
#ifndef CKPT_KIND_USER_KINDS_H
#define CKPT_KIND_USER_KINDS_H

#include "kind/kinds.h"

/* Rises with every change to any type, constraint or SQL schema, rollbacks included. */
extern uint64 catalog_era;

void user_kinds_prepare(void);

/*
 * Raises 22023 for a name that is no kind's. The result is valid until the next lookup, and beyond that for
 * as long as catalog_era is the era that it returns.
 */
const Kind *user_kind_named(Span written, uint64 *era);

#endif
