/* Places as JSON Pointers, for JSON Schema's output form. */
#ifndef CKPT_DOCUMENT_LOCATION_H
#define CKPT_DOCUMENT_LOCATION_H

#include "lib/stringinfo.h"

#include "document/violation.h"

/* Appends a slash and the escaped token. */
void location_append(StringInfo location, Span token);

/*
 * The pointer to a path and to what is below it, such as ".stores[0].uri". It ends at the last value that the
 * document has, so a missing member is located at its object.
 */
char *location_in(RawValue document, const DocPath *path, const char *below);

#endif
