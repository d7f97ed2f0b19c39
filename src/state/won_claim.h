/* A claim that was won stays true for the rest of its statement, if its key and item read no column. */
#ifndef CKPT_STATE_WON_CLAIM_H
#define CKPT_STATE_WON_CLAIM_H

#include "fmgr.h"

#include "codec/span.h"

/* Whether this call of item_claim repeats one that its statement has won. */
bool claim_was_won(FunctionCallInfo fcinfo, Span key, Span item);

void claim_remember_win(FunctionCallInfo fcinfo, Span key, Span item);

#endif
