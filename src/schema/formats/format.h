/* The values of the keyword format. */
#ifndef CKPT_SCHEMA_FORMATS_FORMAT_H
#define CKPT_SCHEMA_FORMATS_FORMAT_H

#include "codec/span.h"

/* Takes a string in UTF-8, in time linear in its length. Bytes that are not UTF-8 are of no format. */
typedef bool (*FormatCheck)(Span text);

/* The check for a format's name, or NULL for an unknown one. draft is 4, 6, 7, 2019 or 2020. */
FormatCheck format_find(Span name, int draft);

/* The same for those that OpenAPI adds for strings. */
FormatCheck format_find_openapi(Span name);

/* The names that format_find knows, counted from 0. NULL after the last. */
const char *format_name_at(size_t index);

#endif
