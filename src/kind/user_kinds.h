/* Users' kinds by name, remembered for as long as the catalogs stay as they are. */
#ifndef CKPT_KIND_USER_KINDS_H
#define CKPT_KIND_USER_KINDS_H

#include "kind/kinds.h"

void user_kinds_prepare(void);

/* Both raise 22023 for a name that is no kind's. The result is valid until the next lookup. */
const Kind *user_kind_named(Span written);
const Kind *user_kind_of_call(FmgrInfo *function, Span written);

#endif
