/* Finding the kind for a call that names it and runs once a row, without looking the name up again. */
#ifndef CKPT_KIND_KIND_CALL_H
#define CKPT_KIND_KIND_CALL_H

#include "kind/user_kinds.h"
#include "value/sql_function.h"

/* In fn_extra. */
typedef struct KindCall
{
    const Kind *kind; /* of the call before */
    Span name;        /* the kind's own */
    bool is_built_in;
    bool is_literal; /* the first argument cannot change */
    uint64 era;      /* in which a user's kind and its name may still be read */
    ProgramUse use;
} KindCall;

const Kind *kind_call_look_up(FmgrInfo *function, Span name);

static inline bool
kind_call_holds(const KindCall *call)
{
    return call != NULL &&
           (call->is_built_in || (call->era == catalog_era && program_is_cached(call->kind->program)));
}

/* Both raise 22023 for an unknown name. The result is valid until the next lookup, and its program is cached.
 */
static inline const Kind *
kind_of_call(FmgrInfo *function, Span name)
{
    const KindCall *call = function->fn_extra;

    return kind_call_holds(call) && span_equal(name, call->name) ? call->kind
                                                                 : kind_call_look_up(function, name);
}

static inline const Kind *
kind_argument(FunctionCallInfo fcinfo)
{
    const KindCall *call = fcinfo->flinfo->fn_extra;

    if (likely(kind_call_holds(call) && call->is_literal))
        return call->kind;
    return kind_of_call(fcinfo->flinfo, span_of_datum(PG_GETARG_DATUM(0)));
}

#endif
