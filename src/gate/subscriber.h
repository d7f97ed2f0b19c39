/* The refusal of workers in a database whose catalog is a live copy of another. */
#ifndef CKPT_GATE_SUBSCRIBER_H
#define CKPT_GATE_SUBSCRIBER_H

#include "store/call.h"

/* Registers the callbacks that notice a change of the subscriptions. */
void subscriber_init(void);

/* Raises 25006 while an enabled subscription writes the catalog. The caller needs no lock. */
void subscriber_refuse_worker(const Call *call);

#endif
