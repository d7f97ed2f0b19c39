/* URI references (RFC 3986) and JSON Pointers (RFC 6901). */
#ifndef CKPT_SCHEMA_URI_H
#define CKPT_SCHEMA_URI_H

#include "schema/names.h"

/* Returns what precedes the "#", and sets *fragment to what follows it. */
Span uri_split(Span reference, Span *fragment);

/* Neither has a fragment. The base may be relative, or empty: a schema need not have an $id. */
Span uri_resolve(Span base, Span reference);

/* Undoes %XX. False if the result is not text. */
bool uri_decode(Span encoded, Span *decoded);

typedef struct JsonPointer
{
    int count;
    HashedName *tokens;
} JsonPointer;

/* Allocates in CurrentMemoryContext. False if the text is no pointer. */
bool pointer_parse(Span text, JsonPointer *pointer);

/* The member or the item that a token names, or RAW_ABSENT. */
RawValue pointer_step(RawValue value, const HashedName *token);

/* The index that a token names, or PG_UINT32_MAX. */
uint32 pointer_index(const HashedName *token);

#endif
