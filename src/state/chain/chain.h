/* A key's hash chain. */
#ifndef CKPT_STATE_CHAIN_CHAIN_H
#define CKPT_STATE_CHAIN_CHAIN_H

#include "gate/key.h"

enum
{
    CHAIN_KEY,
    CHAIN_SEQ,
    CHAIN_EPOCH,
    CHAIN_PREV_HEAD,
    CHAIN_HEAD,
    CHAIN_BODY,
    CHAIN_APPENDED_AT
};

extern Table chain_table;

/* False if the key has no chain. */
bool chain_find_last(const Key *key, Row *last);

/* Appends to the chain of a locked key, and gives the new entry. The caller saves the key. */
void chain_add_entry(Key *key, Span body, Row *entry);

/* What a verification expects to find in the chain. */
typedef struct ChainAnchor
{
    const uint8 *head;
    const uint8 *epoch_id; /* NULL where the head may stand anywhere */
    uint64 seq;
} ChainAnchor;

/* Adds a row (seq, code, message) to the call's result for each fault. anchor may be NULL. */
void chain_report_faults(const Key *key, const ChainAnchor *anchor);

void chain_raise_missing(const Key *key) __attribute__((noreturn));

#endif
