/* Remembering at a call site which kind it was given. */
#include "postgres.h"

#include "kind/kind_call.h"
#include "kind/schema_call.h"

const Kind *
kind_call_look_up(FmgrInfo *function, Span name)
{
    KindCall *call = function->fn_extra;
    const Kind *built_in = kind_built_in(name);
    uint64 era = 0;
    const Kind *kind = built_in != NULL ? built_in : user_kind_named(name, &era);

    if (call == NULL)
    {
        call = function->fn_extra = MemoryContextAllocZero(function->fn_mcxt, sizeof *call);
        call->is_literal = argument_is_literal(function, 0);
        program_use_begin(&call->use, function->fn_mcxt);
    }
    call->kind = kind;
    call->name = span_of_cstring(kind->name);
    call->is_built_in = built_in != NULL;
    call->era = era;
    if (!call->is_built_in)
        program_use_set(&call->use, kind->program);
    return kind;
}
