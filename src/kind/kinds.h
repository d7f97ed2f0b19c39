/* The kinds of document that can be validated by name. */
#ifndef CKPT_KIND_KINDS_H
#define CKPT_KIND_KINDS_H

#include "fmgr.h"

#include "check/walk.h"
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

/* The same for a function that runs once a row. Uses fn_extra, and the result lasts until the next lookup. */
const Kind *kind_of_call(FunctionCallInfo fcinfo, Span name);

void kind_check(const Kind *kind, RawValue document, DocReading *reading);

/* The JSON Schema of a kind, as jsonb. */
Datum kind_json_schema(const Kind *kind);

/* Raises 23514 for an invalid document. */
void kind_require_valid(const Kind *kind, RawValue document);

#endif
