/*
 * What is left to PostgreSQL's jsonpath: like_regex, and the methods that convert a scalar, such as
 * .double(). It gets one item at a time, and the steps for that are paid before the call.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "pgtime.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"

#include "codec/ascii.h"
#include "schema/rules/catching.h"
#include "schema/rules/eval.h"
#include "value/json.h"
#include "value/text.h"

#define STEPS_PER_CALL 2
#define STEPS_PER_TIME 24
#define CALL_BYTES_PER_STEP 16

/* By name, because most have no constant before PostgreSQL 17. */
typedef struct Method
{
    const char *name;
    int most_arguments;
    bool gives_time;
} Method;

static const Method methods[] = {
    {"abs", 0, false},    {"floor", 0, false},   {"ceiling", 0, false},  {"double", 0, false},
    {"bigint", 0, false}, {"boolean", 0, false}, {"integer", 0, false},  {"number", 0, false},
    {"string", 0, false}, {"decimal", 2, false}, {"date", 0, true},      {"datetime", 1, true},
    {"time", 1, true},    {"time_tz", 1, true},  {"timestamp", 1, true}, {"timestamp_tz", 1, true},
};

static void
write_argument(StringInfo text, JsonPathItem *method, int32 position)
{
    JsonPathItem argument;

    jspInitByBuffer(&argument, method->base, position);
    if (argument.type == jpiString)
        escape_json(text, jspGetString(&argument, NULL));
    else
        appendStringInfoString(text, DatumGetCString(DirectFunctionCall1(
                                         numeric_out, NumericGetDatum(jspGetNumeric(&argument)))));
}

static const char *
write_method(StringInfo text, RuleExpr *expr, JsonPathItem *item)
{
    const char *name = jspOperationName(item->type);
    const Method *method = methods;

    while (strcmp(method->name, name) != 0)
        if (++method == methods + lengthof(methods))
            return psprintf("ckpt does not know the method .%s()", name);
    appendStringInfo(text, ".%s(", name);
    if (method->most_arguments > 0 && item->content.args.left != 0)
        write_argument(text, item, item->content.args.left);
    if (method->most_arguments > 1 && item->content.args.right != 0)
    {
        appendStringInfoChar(text, ',');
        write_argument(text, item, item->content.args.right);
    }
    appendStringInfoChar(text, ')');
    expr->gives_time = method->gives_time;
    expr->reads_rfc3339 = item->type == jpiDatetime && item->content.arg == 0;
    return NULL;
}

static bool
has_backreference(const char *pattern)
{
    for (const char *at = pattern; (at = strchr(at, '\\')) != NULL && at[1] != '\0'; at += 2)
        if (is_digit(at[1]) && at[1] != '0')
            return true;
    return false;
}

static const char *
write_like_regex(StringInfo text, JsonPathItem *item, bool strict)
{
    static const char flag_letters[] = "ismxq"; /* in the order of JSP_REGEX_ICASE and the bits after it */
    const char *pattern = pnstrdup(item->content.like_regex.pattern, item->content.like_regex.patternlen);
    uint32 flags = item->content.like_regex.flags;

    /* PostgreSQL's matcher has no bound on the work for one. */
    if (strict && !(flags & JSP_REGEX_QUOTE) && has_backreference(pattern))
        return "like_regex may have no backreference: use the keyword pattern";
    appendStringInfoString(text, " like_regex ");
    escape_json(text, pattern);
    appendStringInfoString(text, " flag \"");
    for (int i = 0; flag_letters[i] != '\0'; i++)
        if (flags & 1U << i)
            appendStringInfoChar(text, flag_letters[i]);
    appendStringInfoChar(text, '"');
    return NULL;
}

const char *
call_compile(SchemaProgram *program, RuleExpr *expr, JsonPathItem *item)
{
    StringInfoData text;
    const char *fault;
    const void *path;

    initStringInfo(&text);
    appendStringInfoString(&text, "strict $");
    fault = item->type == jpiLikeRegex ? write_like_regex(&text, item, program->strict)
                                       : write_method(&text, expr, item);
    if (fault != NULL)
        return fault;
    path = DatumGetPointer(DirectFunctionCall1(jsonpath_in, CStringGetDatum(text.data)));
    expr->call = PointerGetDatum(memcpy(program_alloc(program, VARSIZE(path)), path, VARSIZE(path)));
    pfree(text.data);
    return NULL;
}

/* jsonb_path_query_first(item, call, '{}', silent => true). RAW_ABSENT stands for an error. */
static RawValue
call_on(Eval *eval, const RuleExpr *expr, Item item)
{
    LOCAL_FCINFO(call, 4);
    size_t bytes = item.type == ITEM_NUMBER ? raw_number_width(item_raw(item)) : item.len;
    Datum result;

    run_spend(eval->run,
              (expr->gives_time ? STEPS_PER_TIME : STEPS_PER_CALL) + (int64) bytes / CALL_BYTES_PER_STEP);
    InitFunctionCallInfoData(*call, NULL, 4, InvalidOid, NULL, NULL);
    call->args[0] = (NullableDatum){json_datum_of(item_raw(item)), false};
    call->args[1] = (NullableDatum){expr->call, false};
    call->args[2] = (NullableDatum){json_object_of(&(JsonMember){NULL}, 0), false};
    call->args[3] = (NullableDatum){BoolGetDatum(true), false};
    result = jsonb_path_query_first(call);
    return call->isnull ? (RawValue){NULL, 0, RAW_ABSENT} : raw_of_jsonb(result);
}

/*
 * Even a silent jsonpath raises an error for a conversion that needs a time zone. The few that use the
 * session's zone without asking get UTC, so that no verdict depends on a setting.
 */
static pg_noinline void
call_for_time(Eval *eval, const RuleExpr *expr, Item item, RawValue *printed)
{
    Catching catching = begin_catching();
    pg_tz *zone = session_timezone;

    PG_TRY();
    {
        session_timezone = pg_tzset("GMT");
        *printed = call_on(eval, expr, item);
    }
    PG_CATCH();
    {
        session_timezone = zone;
        if (geterrcode() != ERRCODE_FEATURE_NOT_SUPPORTED)
            PG_RE_THROW();
        finish_catching(&catching);
        eval->given_up = true;
    }
    PG_END_TRY();
    session_timezone = zone;
}

static bool
read_time(Eval *eval, const RuleExpr *step, Item text, Item *time)
{
    Run *run = eval->run;
    RawValue printed = {NULL, 0, RAW_ABSENT};

    if (step->reads_rfc3339 && !run->server_reads_times && !eval->rule->prints_times)
    {
        run_spend(run, STEPS_PER_CALL + text.len / CALL_BYTES_PER_STEP);
        if (time_of_rfc3339(raw_text(item_raw(text)), time))
            return run->has_read_times = true;
    }
    call_for_time(eval, step, text, &printed);
    if (printed.type != RAW_ABSENT)
        *time = time_of_printed(raw_text(printed));
    return printed.type != RAW_ABSENT;
}

/* False for an error. The result is in scratch memory. */
static bool
apply_method(Eval *eval, const RuleExpr *step, Item item, Item *result)
{
    RawValue converted;

    if (step->gives_time)
        return item.type == ITEM_STRING && read_time(eval, step, item, result);
    if (item_is_time(item))
    {
        *result = (Item){item.data + sizeof(Moment), item.len - sizeof(Moment), ITEM_STRING};
        return strcmp(jspOperationName(step->type), "string") == 0;
    }
    if (item.type == ITEM_ARRAY || item.type == ITEM_OBJECT)
        return false;
    converted = call_on(eval, step, item);
    *result = item_of(converted);
    return converted.type != RAW_ABSENT;
}

static pg_noinline bool
make_converted(Eval *eval, const RuleExpr *step, Item *item, Sequence *out)
{
    MemoryContext before = run_enter_scratch(eval->run);
    bool converts = apply_method(eval, step, *item, item);

    if (converts)
        *item = sequence_make(out, *item, eval->run);
    run_leave_scratch(eval->run, before);
    return converts;
}

Flow
walk_method(Eval *eval, const RuleExpr *step, Item item, Sequence *out)
{
    return make_converted(eval, step, &item, out) ? walk_made(eval, step, item, out) : FLOW_ERROR;
}

Truth
call_like_regex(Eval *eval, const RuleExpr *test, Item item)
{
    MemoryContext before = run_enter_scratch(eval->run);
    bool matches = call_on(eval, test, item).len != 0;

    run_leave_scratch(eval->run, before);
    return matches;
}
