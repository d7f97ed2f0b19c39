/* Guessing which name was meant, for "did you mean". */
#ifndef CKPT_DOCUMENT_SPELLING_H
#define CKPT_DOCUMENT_SPELLING_H

#include "codec/span.h"

/* The candidate that typed most likely misspells, or NULL if none is near. */
const Span *nearest_name(Span typed, const Span *candidates, int count);

#endif
