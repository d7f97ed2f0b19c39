/* Leases: who holds a key, and until when. */
#ifndef CKPT_GATE_LEASE_H
#define CKPT_GATE_LEASE_H

#include "gate/key.h"

enum
{
    LEASE_KEY,
    LEASE_SLOT,
    LEASE_TOKEN,
    LEASE_EXPIRES_AT
};

extern Table lease_table;

/* For a key whose row has been read. It needs no lock, and is then only a hint. */
bool lease_is_live(const Key *key);

#endif
