/* Patterns that are a row of runs and need no backtracking, such as ^x- or ^sha256:[0-9a-f]{64}$. Plain C. */
#ifndef CKPT_SCHEMA_PATTERN_SHAPE_H
#define CKPT_SCHEMA_PATTERN_SHAPE_H

#include "schema/pattern/term.h"

typedef enum Verdict
{
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_OPEN, /* a slower way must decide */
} Verdict;

typedef struct Shape Shape;

/* NULL if the terms have no such shape. A shape is *size bytes without pointers, so it can be copied. */
const Shape *shape_of(const Terms *terms, const PatternHost *host, size_t *size);

/* Takes any bytes. */
Verdict shape_match(const Shape *shape, Span text);

#endif
