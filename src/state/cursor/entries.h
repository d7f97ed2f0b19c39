/* The entries of recorded batches, packed into rows. */
#ifndef CKPT_STATE_CURSOR_ENTRIES_H
#define CKPT_STATE_CURSOR_ENTRIES_H

#include "gate/key.h"
#include "producer/laminar/batch.h"

enum
{
    ENTRY_KEY,
    ENTRY_CHECKPOINT,
    ENTRY_FIRST_PARTICIPANT,
    ENTRY_PARTICIPANTS,
    ENTRY_PAYLOADS
};

extern Table entry_table;

/* Returns the size of their payloads. */
int64 entries_insert(const Key *key, const BatchEntry *entries, int count);

BatchEntry *entries_of_row(const Row *row, int *count);

#endif
