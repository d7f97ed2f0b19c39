/* The SQL functions that validate a document of any kind, or against a schema that the call gives. */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "kind/domain.h"
#include "kind/kind_call.h"
#include "kind/schema_call.h"
#include "producer/rocketmq/capabilities.h"
#include "value/json.h"
#include "value/sql_function.h"

static inline RawValue
document_argument(FunctionCallInfo fcinfo)
{
    RawValue document = raw_of_jsonb(PG_GETARG_DATUM(DOC_ARG));

    raw_prefetch(document);
    return document;
}

static Datum
return_violations(FunctionCallInfo fcinfo, const DocReading *reading)
{
    ListCell *cell;

    result_begin(fcinfo);
    foreach (cell, reading->violations)
    {
        const Violation *violation = lfirst(cell);

        RESULT_ADD(some_text(violation->path), some_text(violation->code), some_text(violation->message));
    }
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_is_valid)
{
    const Kind *kind = kind_argument(fcinfo);
    DocReading reading = {.verdict_only = true};

    if (kind->type == NULL)
        PG_RETURN_BOOL(schema_matches(kind->program.cached->program, document_argument(fcinfo)));
    kind_check(kind, raw_of_jsonb(PG_GETARG_DATUM(1)), &reading);
    PG_RETURN_BOOL(!reading.invalid);
}

SQL_FUNCTION(ckpt_violations)
{
    DocReading reading = {0};

    kind_check(kind_argument(fcinfo), raw_of_jsonb(PG_GETARG_DATUM(1)), &reading);
    return return_violations(fcinfo, &reading);
}

SQL_FUNCTION(ckpt_assert_valid)
{
    kind_require_valid(kind_argument(fcinfo), raw_of_jsonb(PG_GETARG_DATUM(1)));
    PG_RETURN_BOOL(true);
}

SQL_FUNCTION(ckpt_reject_invalid)
{
    AttrNumber column = trigger_jsonb_column(fcinfo, "reject_invalid", 2, "'column', 'kind'");
    const TriggerData *trigger = (TriggerData *) fcinfo->context;
    const Kind *kind = kind_of_call(fcinfo->flinfo, span_of_cstring(trigger->tg_trigger->tgargs[1]));
    bool is_null;
    Datum document =
        heap_getattr(trigger_row(trigger), column, RelationGetDescr(trigger->tg_relation), &is_null);
    DocReading reading = {0};

    if (!is_null && !TRIGGER_FIRED_BY_DELETE(trigger->tg_event))
        kind_check(kind, raw_of_jsonb(document), &reading);
    if (reading.invalid)
        ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
                errmsg("invalid %s in column \"%s\" of \"%s\": %s", kind->name,
                       trigger->tg_trigger->tgargs[0], RelationGetRelationName(trigger->tg_relation),
                       doc_violation_count(&reading)),
                errdetail_violations(&reading), errtablecol(trigger->tg_relation, column));
    return PointerGetDatum(trigger_row(trigger));
}

SQL_FUNCTION(ckpt_redact)
{
    return json_redact(PG_GETARG_DATUM(0));
}

SQL_FUNCTION(ckpt_policy_violations)
{
    DocReading reading = {0};

    capabilities_check_set(raw_of_jsonb(PG_GETARG_DATUM(0)), raw_of_jsonb(PG_GETARG_DATUM(1)), &reading);
    return return_violations(fcinfo, &reading);
}

SQL_FUNCTION(ckpt_json_schema)
{
    return kind_json_schema(kind_argument(fcinfo));
}

SQL_FUNCTION(ckpt_kind_list)
{
    result_begin(fcinfo);
    for (const Kind *kind = kinds; kind->name != NULL; kind++)
        RESULT_ADD(some_text(kind->name), some_text(kind->description));
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_matches_schema)
{
    RawValue document = document_argument(fcinfo);

    PG_RETURN_BOOL(schema_matches(schema_call_program(fcinfo)->program, document));
}

SQL_FUNCTION(ckpt_schema_violations)
{
    RawValue document = document_argument(fcinfo);
    DocReading reading = {0};

    schema_report(schema_call_program(fcinfo)->program, document, &reading);
    return return_violations(fcinfo, &reading);
}

SQL_FUNCTION(ckpt_assert_schema)
{
    RawValue document = document_argument(fcinfo);
    DocReading reading = {0};

    schema_report(schema_call_program(fcinfo)->program, document, &reading);
    doc_require_valid(&reading, "document");
    PG_RETURN_BOOL(true);
}

/* The name only words the error. The verdict rests on the schema alone. */
static inline Datum
assert_named(FunctionCallInfo fcinfo, Datum first_name)
{
    RawValue document = document_argument(fcinfo);
    const CachedProgram *cached = schema_call_program(fcinfo);
    DocReading reading = {0};

    schema_report(cached->program, document, &reading);
    if (reading.invalid)
    {
        const char *created_as = TextDatumGetCString(first_name);
        const char *name = created_as;
        Oid type;
        bool is_found = domain_created_as(created_as, cached, &type, &name);

        ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
                errmsg("invalid %s: %s", name, doc_violation_count(&reading)), errdetail_violations(&reading),
                is_found ? errdomainconstraint(type, domain_constraint_name(created_as)) : 0);
    }
    PG_RETURN_BOOL(true);
}

SQL_FUNCTION(ckpt_assert_kind)
{
    return assert_named(fcinfo, PG_GETARG_DATUM(KIND_ARG));
}

SQL_FUNCTION(ckpt_assert_spec)
{
    return assert_named(fcinfo, PG_GETARG_DATUM(SPEC_KIND_ARG));
}
