/* What the lint says about one place in a schema. */
#ifndef CKPT_SCHEMA_LINT_ROW_H
#define CKPT_SCHEMA_LINT_ROW_H

typedef struct LintRow
{
    const char *location;
    bool is_error;
    const char *code;
    const char *message;
} LintRow;

#endif
