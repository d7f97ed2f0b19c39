/* What a call remembers of its schema, from row to row and from statement to statement. */
#include "postgres.h"

#include "nodes/primnodes.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "kind/schema_call.h"
#include "value/sql_function.h"

/* What one call knows about its schema argument, or its refs. */
typedef struct SeenJsonb
{
    bool is_literal;
    Span packed; /* the last value as a table stored it: compressed, or a TOAST pointer */
} SeenJsonb;

typedef struct SchemaCall
{
    ProgramUse use;
    bool all_literal;
    bool options_are_literal;
    SeenJsonb schema;
    SeenJsonb refs;
} SchemaCall;

/*
 * The type cache parses a domain's CHECK once, and every statement then runs that very expression. Its
 * address therefore stands for its literals, until the type cache deletes the context that holds it.
 */
typedef struct DomainCheck
{
    const Node *expression; /* the hash key */
    ProgramRef ref;
    MemoryContextCallback on_delete;
} DomainCheck;

static HTAB *domain_checks;

/* get_fn_expr_arg_stable will not do: it is true for a PL/pgSQL variable, which changes between calls. */
bool
argument_is_literal(const FmgrInfo *function, int number)
{
    const Node *call = function->fn_expr;
    const List *arguments = call != NULL && IsA(call, FuncExpr) ? ((const FuncExpr *) call)->args : NIL;

    return number < list_length(arguments) && IsA(list_nth(arguments, number), Const);
}

static void
forget_domain_check(void *check)
{
    hash_search(domain_checks, &((DomainCheck *) check)->expression, HASH_REMOVE, NULL);
}

/* NULL for a call that is no domain's CHECK. */
static DomainCheck *
domain_check_of(Node *call)
{
    MemoryContext home = GetMemoryChunkContext(call);
    DomainCheck *check;
    bool found;

    if (strcmp(home->name, "Domain constraints") != 0)
        return NULL;
    if (domain_checks == NULL)
        domain_checks = hash_create("ckpt domain checks", 16,
                                    &(HASHCTL){.keysize = sizeof(Node *), .entrysize = sizeof *check},
                                    HASH_ELEM | HASH_BLOBS);
    check = hash_search(domain_checks, &call, HASH_ENTER, &found);
    if (!found)
    {
        *check = (DomainCheck){call, .on_delete = {.func = forget_domain_check, .arg = check}};
        MemoryContextRegisterResetCallback(home, &check->on_delete);
    }
    return check;
}

static SchemaCall *
begin_call(FunctionCallInfo fcinfo)
{
    FmgrInfo *function = fcinfo->flinfo;
    SchemaCall *call = MemoryContextAllocZero(function->fn_mcxt, sizeof *call);

    program_use_begin(&call->use, function->fn_mcxt);
    call->schema.is_literal = argument_is_literal(function, SCHEMA_ARG);
    call->refs.is_literal = argument_is_literal(function, REFS_ARG);
    call->options_are_literal =
        argument_is_literal(function, DRAFT_ARG) && argument_is_literal(function, FORMATS_ARG);
    call->all_literal = call->schema.is_literal && (PG_NARGS() == SPEC_ARG_COUNT ||
                                                    (call->refs.is_literal && call->options_are_literal));
    return call;
}

/* A TOAST pointer names one value for longer than a call's memory lasts, which is a transaction at most. */
static Span
packed_bytes(Datum jsonb)
{
    const struct varlena *value = (const struct varlena *) DatumGetPointer(jsonb);
    bool is_packed = VARATT_IS_EXTERNAL_ONDISK(value) || VARATT_IS_COMPRESSED(value);

    return is_packed ? span_of(value, VARSIZE_ANY(value)) : span_of(NULL, 0);
}

static bool
is_unchanged(const SeenJsonb *seen, Datum given, Datum compiled)
{
    Span packed;

    if (seen->is_literal)
        return true;
    packed = packed_bytes(given);
    return packed.len > 0 ? span_equal(packed, seen->packed)
                          : span_equal(span_of_datum(given), span_of_datum(compiled));
}

static void
forget_packed(SeenJsonb *seen)
{
    if (seen->packed.len > 0)
        pfree(unconstify(char *, seen->packed.data));
    seen->packed = span_of(NULL, 0);
}

static void
keep_packed(SeenJsonb *seen, Datum given, MemoryContext memory)
{
    Span packed = packed_bytes(given);

    if (packed.len > 0)
        seen->packed =
            span_of(memcpy(MemoryContextAlloc(memory, packed.len), packed.data, packed.len), packed.len);
}

static SchemaSpec
spec_of(FunctionCallInfo fcinfo)
{
    if (PG_NARGS() == SPEC_ARG_COUNT)
        return (SchemaSpec){.packed = PG_GETARG_DATUM(SCHEMA_ARG)};
    return (SchemaSpec){PG_GETARG_DATUM(SCHEMA_ARG), PG_GETARG_DATUM(REFS_ARG),
                        schema_draft_named(span_of_datum(PG_GETARG_DATUM(DRAFT_ARG))),
                        .formats = PG_GETARG_BOOL(FORMATS_ARG)};
}

static bool
has_same_schema(const SchemaCall *call, FunctionCallInfo fcinfo)
{
    const SchemaSpec *compiled = &call->use.ref.cached->spec;

    if (PG_NARGS() == SPEC_ARG_COUNT)
        return is_unchanged(&call->schema, PG_GETARG_DATUM(SCHEMA_ARG), compiled->packed);
    if (!call->options_are_literal)
    {
        SchemaSpec given = spec_of(fcinfo);

        if (given.draft != compiled->draft || given.formats != compiled->formats)
            return false;
    }
    return is_unchanged(&call->schema, PG_GETARG_DATUM(SCHEMA_ARG), compiled->schema) &&
           is_unchanged(&call->refs, PG_GETARG_DATUM(REFS_ARG), compiled->refs);
}

static void
look_up(SchemaCall *call, FunctionCallInfo fcinfo)
{
    DomainCheck *check = call->all_literal ? domain_check_of(fcinfo->flinfo->fn_expr) : NULL;
    ProgramRef ref = check != NULL ? check->ref : (ProgramRef){0};

    if (!program_is_cached(ref))
    {
        elog(DEBUG2, "ckpt looks for a schema by its contents");
        ref = program_for(spec_of(fcinfo));
    }
    if (check != NULL)
        check->ref = ref;

    /* In this order, an allocation that fails cannot leave the old bytes standing for the new program. */
    forget_packed(&call->schema);
    forget_packed(&call->refs);
    program_use_set(&call->use, ref);
    keep_packed(&call->schema, PG_GETARG_DATUM(SCHEMA_ARG), fcinfo->flinfo->fn_mcxt);
    if (PG_NARGS() != SPEC_ARG_COUNT)
        keep_packed(&call->refs, PG_GETARG_DATUM(REFS_ARG), fcinfo->flinfo->fn_mcxt);
}

static pg_noinline const CachedProgram *
program_of_arguments(FunctionCallInfo fcinfo)
{
    SchemaCall *call = fcinfo->flinfo->fn_extra;

    if (call == NULL)
        call = fcinfo->flinfo->fn_extra = begin_call(fcinfo);
    if (!program_is_cached(call->use.ref) || !has_same_schema(call, fcinfo))
        look_up(call, fcinfo);
    return call->use.ref.cached;
}

const CachedProgram *
schema_call_program(FunctionCallInfo fcinfo)
{
    const SchemaCall *call = fcinfo->flinfo->fn_extra;

    if (likely(call != NULL && call->all_literal && program_is_cached(call->use.ref)))
        return call->use.ref.cached;
    return program_of_arguments(fcinfo);
}
