/* Finding the program for a call that has a schema among its arguments, without reading the schema again. */
#ifndef CKPT_KIND_SCHEMA_CALL_H
#define CKPT_KIND_SCHEMA_CALL_H

#include "fmgr.h"

#include "kind/programs.h"

/* The arguments of matches_schema and its like. Only assert_kind has the last. */
enum
{
    SCHEMA_ARG,
    DOC_ARG,
    REFS_ARG,
    DRAFT_ARG,
    FORMATS_ARG,
    KIND_ARG
};

/* assert_spec has a packed spec, the document, and this. */
#define SPEC_KIND_ARG 2
#define SPEC_ARG_COUNT 3

bool argument_is_literal(const FmgrInfo *function, int number);

/* Valid until the next program is looked up. Uses fn_extra. */
const CachedProgram *schema_call_program(FunctionCallInfo fcinfo);

#endif
