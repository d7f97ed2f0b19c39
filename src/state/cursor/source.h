/* What a key's positions are positions in. */
#ifndef CKPT_STATE_CURSOR_SOURCE_H
#define CKPT_STATE_CURSOR_SOURCE_H

#include "store/table.h"

extern Table source_table;

#endif
