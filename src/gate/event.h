/* The log of who did what to a key. */
#ifndef CKPT_GATE_EVENT_H
#define CKPT_GATE_EVENT_H

#include "store/call.h"
#include "value/json.h"

extern Table event_table;

/* The setting ckpt.reason. */
extern char *event_reason;

/* Logs this call, under a key or a prefix. detail is a jsonb object, and must hold no token. */
void event_record(Call *call, Span key, Datum detail);

#endif
