/* Leases: who holds a key, and until when. */
#ifndef CKPT_GATE_LEASE_H
#define CKPT_GATE_LEASE_H

#include "store/table.h"

extern Table lease_table;

#endif
