/* The kinds of document that can be validated by name. */
#ifndef CKPT_KIND_KINDS_H
#define CKPT_KIND_KINDS_H

#include "document/walk.h"
#include "kind/programs.h"

typedef struct Kind
{
    const char *name;    /* of a user's kind, in its one canonical spelling */
    const DocType *type; /* NULL for a user's kind, which has a program */
    const char *description;
    ProgramRef program;
} Kind;

/* The built-in ones. Ends with a NULL name. */
extern const Kind kinds[];

void kinds_prepare(void);

/* Raises 22023 for an unknown name. The result lasts as long as CurrentMemoryContext. */
const Kind *kind_named(Span name);

/* NULL for a name with a dot, which is that of a user's kind. Raises 22023 for any other unknown name. */
const Kind *kind_built_in(Span name);

void kind_check(const Kind *kind, RawValue document, DocReading *reading);

/* The JSON Schema of a kind, as jsonb. */
Datum kind_json_schema(const Kind *kind);

/* Raises 23514 for an invalid document. */
void kind_require_valid(const Kind *kind, RawValue document);

#endif
