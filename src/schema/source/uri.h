/* URI references (RFC 3986). */
#ifndef CKPT_SCHEMA_SOURCE_URI_H
#define CKPT_SCHEMA_SOURCE_URI_H

#include "codec/span.h"

/* Returns what precedes the "#", and sets *fragment to what follows it. */
Span uri_split(Span reference, Span *fragment);

/* Neither has a fragment. The base may be relative, or empty: a schema need not have an $id. */
Span uri_resolve(Span base, Span reference);

/* Undoes %XX. False if the result is not text. */
bool uri_decode(Span encoded, Span *decoded);

#endif
