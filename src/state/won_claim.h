/* A claim that was won stays true for the rest of its statement, if its key and item read no column. */
#ifndef CKPT_STATE_WON_CLAIM_H
#define CKPT_STATE_WON_CLAIM_H

#include "fmgr.h"

#include "codec/span.h"

typedef struct ClaimName
{
    Span key;
    Span item;
    Span digest; /* its data is NULL for none */
} ClaimName;

/* Whether this call of item_claim repeats one that its statement has won, and with no other digest. */
bool claim_was_won(FunctionCallInfo fcinfo, ClaimName claim);

void claim_remember_win(FunctionCallInfo fcinfo, ClaimName claim);

#endif
