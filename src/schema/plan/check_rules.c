/* The check of x-ckpt-rules, which passes the value to rules/. */
#include "postgres.h"

#include "schema/plan/plan.h"

typedef struct RulesCheck
{
    Check base;
    RuleSet *rules;
    Tag tag;
} RulesCheck;

static bool
run_rules(const Check *check, const char *data, uint32 len, Run *run)
{
    const RulesCheck *rules = (const RulesCheck *) check;

    return rule_set_holds(rules->rules, raw_of_tag(rules->tag, data, len), run);
}

const Check *
check_rules(Planner *planner, const Rule *rules, Tag tag)
{
    RulesCheck *check = CHECK_NEW(planner, RulesCheck, run_rules);
    void **set = map_at_pair(planner->checks, rules, NULL);

    if (*set == NULL)
        *set = rule_set_new(planner->program, rules);
    check->rules = *set;
    check->tag = tag;
    return &check->base;
}
