/* The kinds of document that can be validated by name. */
#ifndef CKPT_KIND_KINDS_H
#define CKPT_KIND_KINDS_H

#include "check/walk.h"

typedef struct Kind
{
    const char *name;
    const DocType *type;
    const char *description;
} Kind;

/* Ends with a NULL name. */
extern const Kind kinds[];

void kinds_prepare(void);

/* Raises 22023 for an unknown name. */
const Kind *kind_named(Span name);

void kind_check(const Kind *kind, RawValue document, DocReading *reading);

/* Raises 23514 for an invalid document. */
void kind_require_valid(const Kind *kind, RawValue document);

#endif
