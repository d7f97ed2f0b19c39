/* JSON Schema: a schema is compiled once into a program, which then judges documents in place. */
#ifndef CKPT_SCHEMA_SCHEMA_H
#define CKPT_SCHEMA_SCHEMA_H

#include "document/violation.h"
#include "schema/base/program.h"
#include "schema/lint/row.h"

/*
 * Builds the program in CurrentMemoryContext, and frees it when that context is reset or deleted. It keeps no
 * pointer into the source. Raises 22023 for a schema that cannot be used, and 54000 for one past a limit.
 */
SchemaProgram *schema_compile(const SchemaSource *source);

/* A LintRow for each check that the author wrote and that would not run, errors first. Raises as the above.
 */
List *schema_lint(const SchemaSource *source);

/* The memory that the program holds outside its context, and what it may still add to that context. */
size_t schema_outside_bytes(const SchemaProgram *program);

/* Leaves nothing allocated. Raises 54000 for work that would run away. */
bool schema_matches(const SchemaProgram *program, RawValue document);

/*
 * Adds the document's violations, which are allocated in CurrentMemoryContext and outlive the program. A
 * valid document costs no more than schema_matches.
 */
void schema_report(const SchemaProgram *program, RawValue document, DocReading *reading);

#endif
