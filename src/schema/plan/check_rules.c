/* Running x-ckpt-rules: predicates in PostgreSQL's jsonpath. */
#include "postgres.h"

#include "pgtime.h"
#include "utils/fmgrprotos.h"

#include "schema/base/catching.h"
#include "schema/plan/judge.h"
#include "schema/plan/plan.h"
#include "value/json.h"

#define STEPS_PER_RULE 16

typedef struct RulesCheck
{
    Check base;
    const Rule *rules;
    Tag tag;
} RulesCheck;

/* jsonb_path_match(target, path, variables, silent => true) IS TRUE */
static bool
path_matches(Datum target, Datum path, Datum variables)
{
    LOCAL_FCINFO(call, 4);
    Datum result;

    InitFunctionCallInfoData(*call, NULL, 4, InvalidOid, NULL, NULL);
    call->args[0] = (NullableDatum){target, false};
    call->args[1] = (NullableDatum){path, false};
    call->args[2] = (NullableDatum){variables, false};
    call->args[3] = (NullableDatum){BoolGetDatum(true), false};
    result = jsonb_path_match(call);
    return !call->isnull && DatumGetBool(result);
}

/*
 * Even a silent jsonpath raises an error for a comparison that needs a time zone. The few conversions that
 * use the session's zone without asking get UTC, so that no verdict depends on a setting.
 */
static pg_noinline bool
path_with_times_matches(Datum target, Datum path, Datum variables)
{
    Catching catching = begin_catching();
    pg_tz *zone = session_timezone;
    volatile bool matches = false;

    PG_TRY();
    {
        session_timezone = pg_tzset("GMT");
        matches = path_matches(target, path, variables);
    }
    PG_CATCH();
    {
        session_timezone = zone;
        if (geterrcode() != ERRCODE_FEATURE_NOT_SUPPORTED)
            PG_RE_THROW();
        finish_catching(&catching);
    }
    PG_END_TRY();
    session_timezone = zone;
    return matches;
}

/* $root takes a copy of the document, which is made once, and only if a rule wants it. */
static Datum
variables_for(const Rule *rule, Datum target, RawValue value, Run *run)
{
    if (run->rule_variables == 0 && (rule->uses_root || value.type != RAW_OBJECT))
    {
        MemoryContext before = MemoryContextSwitchTo(run_memory(run));

        run->rule_variables = JSON_OBJECT_OF({"root", raw_to_jsonb_value(run->document)});
        MemoryContextSwitchTo(before);
    }
    /* A path without variables takes any object for them. */
    return run->rule_variables != 0 ? run->rule_variables : target;
}

/* Tries the rules from first up to end. */
static bool
rules_hold(const Rule *first, const Rule *end, RawValue value, Run *run)
{
    MemoryContext before = run_enter_scratch(run);
    Datum target = json_datum_of(value);
    bool holds = true;

    for (const Rule *rule = first; rule != end && holds; rule = rule->next)
    {
        Datum variables = variables_for(rule, target, value, run);

        run_spend(run, STEPS_PER_RULE + value.len / 64);
        holds = rule->uses_times ? path_with_times_matches(target, rule->path, variables)
                                 : path_matches(target, rule->path, variables);
    }
    run_leave_scratch(run, before);
    return holds;
}

bool
rule_holds(const Rule *rule, RawValue value, Run *run)
{
    return rules_hold(rule, rule->next, value, run);
}

static bool
run_rules(const Check *check, const char *data, uint32 len, Run *run)
{
    const RulesCheck *rules = (const RulesCheck *) check;

    return rules_hold(rules->rules, NULL, raw_of_tag(rules->tag, data, len), run);
}

const Check *
check_rules(Planner *planner, const Rule *rules, Tag tag)
{
    RulesCheck *check = CHECK_NEW(planner, RulesCheck, run_rules);

    check->rules = rules;
    check->tag = tag;
    return &check->base;
}
