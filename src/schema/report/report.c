/* The walk over an invalid document and its nodes, and the rows that it keeps. */
#include "postgres.h"

#include "schema/report/report.h"
#include "value/json.h"
#include "value/text.h"

/* Each row has its whole path, and a key can be of any length. */
#define MAX_PATH_BYTES (16 * 1024 * 1024)

void
report_routed_row(Report *report, const Spot *spot, const Route *route, const char *code, const char *message)
{
    /* Schemas that apply to one value often repeat each other, in its type above all. */
    void **had = map_at_text(report->seen, spot->id, span_of_cstring(psprintf("%s %s", code, message)));
    MemoryContext before;

    run_spend(report->run, STEPS_PER_ENTRY + 2 * (int64) strlen(message));
    if (*had != NULL)
        return;
    *had = report;
    before = MemoryContextSwitchTo(report->row_memory);
    if (report->path_bytes > MAX_PATH_BYTES)
        doc_report_structure(report->reading, NULL, "", "too_many",
                             "only the first %d violations are listed, as their paths are long",
                             list_length(report->reading->violations));
    else
        doc_report_structure(report->reading, spot->path, "", pstrdup(code), "%s", message);
    report->reading->done |= report->first_only || report->path_bytes > MAX_PATH_BYTES;
    if (!report->reading->done)
    {
        Violation *row = llast(report->reading->violations);

        report->path_bytes += strlen(row->path);
        if (report->reading->located)
            report->path_bytes += strlen(row->keyword_location = route_text(route));
    }
    MemoryContextSwitchTo(before);
}

void
report_row(Report *report, const Spot *spot, Keyword keyword, const char *message)
{
    Route route = route_by(spot->route, keyword);

    report_routed_row(report, spot, &route, keyword_name(keyword), message);
}

void
report_member_row(Report *report, const Spot *spot, Span member, const Route *route, const char *code,
                  const char *message)
{
    /* A member that is absent has no entry, so one is made up for its name. */
    void **id = map_at_text(report->seen, (const char *) spot->id + 1, member);
    DocPath path = {spot->path, &member, 0};

    if (*id == NULL)
        *id = palloc(sizeof(JEntry));
    report_routed_row(report, &(Spot){.path = &path, .id = *id}, route, code, message);
}

void
children_begin(Children *children, const Spot *parent)
{
    bool is_object = parent->value.type == RAW_OBJECT;

    *children = (Children){parent, raw_children(parent->value), .taken = 0};
    children->values = raw_contents(parent->value);
    children->path = (DocPath){parent->path, is_object ? &children->key : NULL, 0};
    children->spot = (Spot){.path = &children->path,
                            .route = parent->route,
                            .parent = parent,
                            .step = &children->path,
                            .secrets = parent->secrets};
}

void
children_skip_to(Children *children, uint32 index)
{
    raw_skip(&children->values, index - children->taken);
    if (children->path.key != NULL)
        raw_skip(&children->keys, index - children->taken);
    children->taken = index;
}

bool
children_next(Children *children, Report *report)
{
    if (report->reading->done || children->taken == raw_count(children->parent->value))
        return false;
    run_spend(report->run, 1);
    children->path.index = children->taken++;
    children->spot.id = children->values.entry;
    children->spot.value = raw_next(&children->values);
    children->spot.in_token = children->parent->in_token;
    if (children->path.key != NULL)
    {
        children->key = raw_next_key(&children->keys);
        children->spot.in_token |= names_a_token(children->key);
    }
    return true;
}

static pg_noinline void
report_rules(Report *report, const Rule *rule, const Spot *spot)
{
    Route route = route_by_index(spot->route, KW_RULES, 0);

    for (; rule != NULL && !report->reading->done; rule = rule->next, route.index++)
    {
        const char *message = rule->message;

        if (rule_holds(rule, spot->value, report->run))
            continue;
        if (message == NULL)
            message = psprintf("expected this to hold: %s", text_clipped(span_of_cstring(rule->check), 200));
        if (rule->at.data != NULL)
            report_member_row(report, spot, rule->at, &route, rule->code, message);
        else
            report_routed_row(report, spot, &route, rule->code, message);
    }
}

static bool
is_false(const SchemaNode *node)
{
    return node->same->types == 0;
}

static pg_noinline void
report_false_conjuncts(Report *report, const SchemaNode *node, const Spot *spot)
{
    for (uint32 i = 0; i < node->all.count; i++)
    {
        Route route = route_to_conjunct(spot->route, node, i);

        if (is_false(node->all.nodes[i]))
            report_unwanted(report, spot, &route, i < node->reference_count ? KW_REF : KW_ALL_OF);
    }
}

/* All but allOf and references. */
static void
report_own_keywords(Report *report, SchemaNode *node, const Spot *spot)
{
    report_false_conjuncts(report, node, spot);
    report_value_keywords(report, node, spot);
    if (node->array && spot->value.type == RAW_ARRAY)
        report_array_keywords(report, node, spot);
    if (node->object && spot->value.type == RAW_OBJECT)
        report_object_keywords(report, node, spot);
    if (node->logic)
        report_logic_keywords(report, node->logic, spot);
    report_rules(report, node->rules, spot);
}

void
report_node(Report *report, SchemaNode *node, const Spot *spot, Route route)
{
    Spot routed = *spot;
    Map *routes = NULL;
    List *conjuncts;
    ListCell *cell;

    if (node == NULL || report->reading->done || node_admits(node, spot->value, report->run))
        return;
    if (is_false(node))
    {
        report_unwanted(report, spot, &route, route.keyword);
        return;
    }
    schema_check_depth();
    if (map_get_pair(report->seen, spot->id, node->same) != NULL)
        return;

    conjuncts = node_conjuncts(report->run->program, node);
    if (report->reading->located && node->all.count > 0)
        routes = routes_to_conjuncts(&route, node, report->run);
    foreach (cell, conjuncts)
    {
        SchemaNode *conjunct = lfirst(cell);
        void **seen = map_at_pair(report->seen, spot->id, conjunct);

        run_spend(report->run, STEPS_PER_ENTRY + conjunct->all.count);
        if (*seen != NULL || is_false(conjunct) || report->reading->done)
            continue;
        *seen = report;
        routed.route = routes ? map_get_pair(routes, conjunct, NULL) : &route;
        report_own_keywords(report, conjunct, &routed);
    }
    list_free(conjuncts);
}

static const Violation *
require_row(const DocReading *reading)
{
    if (reading->violations == NIL)
        elog(ERROR, "a schema refused a value, and no violation was found in it");
    return linitial(reading->violations);
}

const Violation *
report_first(Report *report, SchemaNode *node, const Spot *spot, Keyword keyword)
{
    DocReading reading = {0};
    Report inner = {report->run, &reading, CurrentMemoryContext, map_new(), .first_only = true};
    Spot start = *spot;

    start.path = NULL;
    report_node(&inner, node, &start, route_by(NULL, keyword));
    return require_row(&reading);
}

void
report_violations(const SchemaProgram *program, RawValue document, DocReading *reading)
{
    Run run = run_begin(program, document);
    MemoryContext before = MemoryContextSwitchTo(run_memory(&run));
    Report report = {&run, reading, before, map_new(), .first_only = false};
    Spot root = {document, .id = &report,
                 .secrets = program->has_secrets ? &(Secrets){&run, map_new()} : NULL};

    report_node(&report, program->root, &root, route_by(NULL, KEYWORD_COUNT));
    require_row(reading);
    MemoryContextSwitchTo(before);
    run_end(&run);
}
