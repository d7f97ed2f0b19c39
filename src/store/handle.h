/*
 * A B-tree entry holds 2,704 bytes, which is too few for a key and another name of the same limit. So an
 * index has the name's handle. A short name is its own handle, which lets a view find it by the index, and
 * keeps names that rise in neighbouring pages. The handle of a long one is a tab and the name's SHA-256 in
 * hex. No name has a control character, so in SQL "handle < ' '" picks out the long ones.
 */
#ifndef CKPT_STORE_HANDLE_H
#define CKPT_STORE_HANDLE_H

#include "value/text.h"

/* A text datum, the same in every database encoding. */
Datum handle_of(Span name);

static inline bool
handle_is_hash(Datum handle)
{
    return span_starts_with(span_of_datum(handle), span_of_cstring("\t"));
}

#endif
