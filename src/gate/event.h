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

/* For a detail: a string, or null for text whose data is NULL. */
static inline JsonbValue
json_optional_string(Span text)
{
    return text.data ? json_string(text) : json_null();
}

static inline JsonbValue
json_boolean(bool value)
{
    return (JsonbValue){jbvBool, .val.boolean = value};
}

#endif
