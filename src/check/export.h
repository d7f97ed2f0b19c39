#ifndef CKPT_CHECK_EXPORT_H
#define CKPT_CHECK_EXPORT_H

#include "check/type.h"

/* The text of a JSON Schema (2020-12) for the rules that a type's tables hold. */
char *doc_json_schema(const DocType *type, const char *title, const char *description);

#endif
