/* Reading x-ckpt-rules: predicates in PostgreSQL's jsonpath. */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "schema/base/catching.h"
#include "schema/parse/parse.h"
#include "value/text.h"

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
