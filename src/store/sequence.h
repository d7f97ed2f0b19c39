/* ckpt's sequences, used as numbers that no rollback turns back. */
#ifndef CKPT_STORE_SEQUENCE_H
#define CKPT_STORE_SEQUENCE_H

#include "store/call.h"

/* Both lock the sequence themselves. The caller's own lock keeps two writers apart. */
uint64 sequence_read(const Call *call, Table *sequence);
void sequence_write(const Call *call, Table *sequence, uint64 value);

#endif
