/* Checkpoint sets, and the verifications that make them restorable. */
#ifndef CKPT_STATE_SET_H
#define CKPT_STATE_SET_H

#include "store/table.h"

extern Table set_table;
extern Table member_table;

#endif
