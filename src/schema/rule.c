/* x-ckpt-rules: predicates in PostgreSQL's jsonpath. */
#include "postgres.h"

#include "miscadmin.h"
#include "pgtime.h"
#include "utils/fmgrprotos.h"

#include "schema/judge.h"
#include "schema/plan.h"
#include "value/json.h"
#include "value/text.h"

#define STEPS_PER_RULE 16

typedef struct RulesCheck
{
    Check base;
    const Rule *rules;
    Tag tag;
} RulesCheck;

/* What catching an error must put back. jsonpath takes no lock and no pin, so it needs no subtransaction. */
typedef struct Catching
{
    MemoryContext memory;
    uint32 interrupts_held;
    uint32 cancels_held;
} Catching;

static Catching
begin_catching(void)
{
    return (Catching){CurrentMemoryContext, InterruptHoldoffCount, QueryCancelHoldoffCount};
}

/* Returns the error's message. */
static const char *
finish_catching(const Catching *catching)
{
    ErrorData *error;

    MemoryContextSwitchTo(catching->memory);
    error = CopyErrorData();
    FlushErrorState();
    InterruptHoldoffCount = catching->interrupts_held;
    QueryCancelHoldoffCount = catching->cancels_held;
    return error->message;
}

static Datum
parse_path(const Reading *reading, RawValue source, const char *text)
{
    Catching catching = begin_catching();
    volatile Datum path = 0;

    PG_TRY();
    {
        path = DirectFunctionCall1(jsonpath_in, CStringGetDatum(text));
    }
    PG_CATCH();
    {
        int category = ERRCODE_TO_CATEGORY(geterrcode());

        if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_FEATURE_NOT_SUPPORTED &&
            category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
            PG_RE_THROW();
        schema_fault(&reading->parser->resources, source, "check", "%s", finish_catching(&catching));
    }
    PG_END_TRY();
    return path;
}

/* Reads the path as PostgreSQL prints it: there every key, string and variable is in double quotes. */
static void
inspect_path(const Reading *reading, RawValue source, Rule *rule)
{
    for (const char *at = DatumGetCString(DirectFunctionCall1(jsonpath_out, rule->path)); *at != '\0'; at++)
    {
        bool is_variable = at[0] == '$' && at[1] == '"';
        const char *start = at + is_variable + 1;

        rule->uses_times |= strncmp(at, ".date", 5) == 0 || strncmp(at, ".time", 5) == 0;
        if (*at != '"' && !is_variable)
            continue;
        for (at = start; *at != '"'; at++)
            at += *at == '\\';
        if (is_variable && !span_is(span_of(start, at - start), "root"))
            schema_fault(&reading->parser->resources, source, "check",
                         "unknown variable $%s: the only one is $root",
                         text_clipped(span_of(start, at - start), 80));
        rule->uses_root |= is_variable;
    }
}

/* A member of a rule, in the program's memory. */
static char *
rule_text(const Reading *reading, RawValue source, const char *member, bool needed)
{
    RawValue text = raw_field(source, member);

    if (text.type == RAW_ABSENT && !needed)
        return NULL;
    if (text.type != RAW_STRING || (needed && text.len == 0))
        parse_misfit(reading, source, member, needed ? "a string that is not empty" : "a string", text);
    return memcpy(program_alloc(reading->parser->program, text.len + 1), text.data, text.len);
}

static Rule *
parse_rule(const Reading *reading, RawValue source)
{
    Rule *rule = PROGRAM_NEW(reading->parser->program, Rule);
    const char *at = rule_text(reading, source, "at", false);
    const void *path;

    rule->code = rule_text(reading, source, "code", true);
    rule->check = rule_text(reading, source, "check", true);
    rule->message = rule_text(reading, source, "message", false);
    if (at != NULL)
        rule->at = span_of_cstring(at);
    path = DatumGetPointer(parse_path(reading, source, rule->check));
    rule->path =
        PointerGetDatum(memcpy(program_alloc(reading->parser->program, VARSIZE(path)), path, VARSIZE(path)));
    inspect_path(reading, source, rule);
    reading->parser->program->rules_read_root |= rule->uses_root;
    return rule;
}

void
parse_rules(const Reading *reading)
{
    RawValue list = reading->values[KW_RULES];
    Rule **last = &reading->node->rules;
    RawCursor items;

    if (!parse_has(reading, KW_RULES, RAW_ARRAY, "an array of rules"))
        return;
    parse_spend(reading->parser, list.len / 2);
    items = raw_children(list);
    for (uint32 i = 0; i < raw_count(list); i++)
    {
        RawValue source = raw_next(&items);

        CHECK_FOR_INTERRUPTS();
        if (source.type != RAW_OBJECT)
            parse_misfit(reading, list, psprintf("%u", i), "an object with a code and a check", source);
        *last = parse_rule(reading, source);
        last = &(*last)->next;
    }
}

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
