/* A built-in kind's fields as a JSON Schema. */
#ifndef CKPT_DOCUMENT_EXPORT_H
#define CKPT_DOCUMENT_EXPORT_H

#include "document/type.h"

/* The text of a JSON Schema (2020-12) for the rules that a type's tables hold. */
char *doc_json_schema(const DocType *type, const char *title, const char *description);

#endif
