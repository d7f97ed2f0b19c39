/* The stored cuts of a key. */
#ifndef CKPT_STATE_CUT_H
#define CKPT_STATE_CUT_H

#include "store/table.h"

extern Table cut_table;

#endif
