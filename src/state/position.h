/* What a key's position is: its cursor if it has one, or else its items or its bookmark. */
#ifndef CKPT_STATE_POSITION_H
#define CKPT_STATE_POSITION_H

#include "gate/key.h"

typedef enum PositionKind
{
    NO_POSITION,
    AT_CURSOR,
    AT_ITEMS,
    AT_WATERMARK,
    AT_BOOKMARK
} PositionKind;

/* For a key whose row has been read. */
PositionKind position_kind(const Key *key);

/* For errors: what the key has, and the call that takes it back. */
const char *position_name(PositionKind kind);
const char *position_repair(PositionKind kind);

/* The commit raises KP010 if the key then has the position that it had before this transaction. */
void position_demand_change(const Key *key);

#endif
