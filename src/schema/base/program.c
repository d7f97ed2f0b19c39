/* The bound on nesting that the compiler and a run share. */
#include "postgres.h"

#include "miscadmin.h"

#include "schema/base/program.h"

void
schema_check_depth(void)
{
    CHECK_FOR_INTERRUPTS();
    if (stack_is_too_deep())
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the schema or the document is nested too deeply"),
                errhint("The setting max_stack_depth decides how deep they may be."));
}
