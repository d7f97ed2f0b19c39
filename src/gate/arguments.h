/* The arguments of catalog functions, checked against their limits. */
#ifndef CKPT_GATE_ARGUMENTS_H
#define CKPT_GATE_ARGUMENTS_H

#include "store/call.h"

#define MAX_KEY_BYTES 2000

/* In place of a token that was left out. No real token is 0. */
#define NO_TOKEN 0

/* Each raises 22004 for NULL unless it is optional, and 22023 or 54000 out of range. */
Datum required_argument(const Call *call, int number, const char *name);
void raise_null_argument(const Call *call, const char *name) __attribute__((noreturn));
Span key_argument(Call *call, int number);
Span prefix_argument(const Call *call, int number);
uint64 token_argument(const Call *call, int number);
uint64 optional_token_argument(const Call *call, int number);

/* A source, an item or a manifest's id, which have the limits of a key. */
Span name_argument(const Call *call, int number, const char *name);

/* In microseconds. */
int64 ttl_argument(const Call *call, int number);
int64 older_than_argument(const Call *call, int number);

/* Its data is NULL for none. */
Span optional_digest_argument(const Call *call, int number);

/* Starts the clock, and raises KP006 for a timeout at or below 0. */
void optional_timeout_argument(Call *call, int number);

/* Raises 54000 for a document to be stored that is too large, before it is read whole if it can. */
Datum storable_argument(Datum jsonb, const char *what, Span key);

/* For a part of such a value: detoasts it, unless its size alone rules it out. */
Datum fetch_storable(Datum jsonb, const char *what, Span key);

Span checked_name(Span text, const char *name);
Span checked_key(Span key);
uint64 checked_token(RawValue number);

#endif
