/* JSON Pointers (RFC 6901). */
#ifndef CKPT_SCHEMA_BASE_POINTER_H
#define CKPT_SCHEMA_BASE_POINTER_H

#include "schema/base/names.h"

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
