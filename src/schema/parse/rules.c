/* Reading x-ckpt-rules: predicates in PostgreSQL's jsonpath. */
#include "postgres.h"

#include "miscadmin.h"

#include "schema/parse/parse.h"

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
    const char *fault;

    rule->code = rule_text(reading, source, "code", true);
    rule->check = rule_text(reading, source, "check", true);
    rule->message = rule_text(reading, source, "message", false);
    if (at != NULL)
        rule->at = span_of_cstring(at);
    if ((fault = rule_compile(reading->parser->program, rule)) != NULL)
        schema_fault(&reading->parser->resources, source, "check", "%s", fault);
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
