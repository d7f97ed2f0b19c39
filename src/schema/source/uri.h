/* URI references (RFC 3986). */
#ifndef CKPT_SCHEMA_SOURCE_URI_H
#define CKPT_SCHEMA_SOURCE_URI_H

#include "codec/span.h"

/* Returns what precedes the "#", and sets *fragment to what follows it. */
Span uri_split(Span reference, Span *fragment);

/*
 * Neither has a fragment. The base may be relative, or empty: a schema need not have an $id. With climbs, a
 * ".." that has no folder to leave stays in the path, where RFC 3986 drops it.
 */
Span uri_resolve(Span base, Span reference, bool climbs);

/* In the form that RFC 3986 resolves it to. */
Span uri_normal(Span uri);

/* Whether its path starts at the top, so that nothing lies above it. */
bool uri_is_rooted(Span uri);

/* Undoes %XX. False if the result is not text. */
bool uri_decode(Span encoded, Span *decoded);

#endif
