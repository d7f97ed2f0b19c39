/* Violations of the keywords for arrays and objects. */
#include "postgres.h"

#include "document/spelling.h"
#include "schema/report/report.h"
#include "value/text.h"

/* Each unknown field is compared with each known one, so a huge schema offers only its first names. */
#define MAX_SUGGESTED_NAMES 1000

typedef struct Repeats
{
    Report *report;
    const Spot *array;
    const JsonPointer *pointer;
} Repeats;

/* The members that fall to one keyword. The names that they might misspell are gathered for the first. */
typedef struct Extras
{
    SchemaNode *node;
    SchemaNode *schema;
    Keyword keyword;
    int name_count;
    Span *names;
} Extras;

/* A value where the schema is false. */
void
report_unwanted(Report *report, const Spot *spot, const Route *route, Keyword keyword)
{
    report_routed_row(report, spot, route, keyword == KEYWORD_COUNT ? "false" : keyword_name(keyword),
                      psprintf("expected %s, found %s",
                               spot->path ? "nothing here" : "nothing, as the schema admits no value",
                               describe_found(spot)));
}

static void
add_absent_names(Span *names, int *count, const SchemaNode *node, RawValue object)
{
    const NameTable *known = node->object ? &node->object->properties.names : NULL;

    for (uint32 i = 0; known && i < Min(known->count, MAX_SUGGESTED_NAMES) && *count < MAX_SUGGESTED_NAMES;
         i++)
        if (name_member(object, &known->names[i]).type == RAW_ABSENT)
            names[(*count)++] = name_span(&known->names[i]);
}

static void
gather_names(Report *report, Extras *extras, RawValue object)
{
    List *known = extras->keyword == KW_UNEVALUATED_PROPERTIES
                      ? node_conjuncts(report->run->program, extras->node)
                      : list_make1(extras->node);
    ListCell *cell;

    extras->names = palloc(MAX_SUGGESTED_NAMES * sizeof(Span));
    foreach (cell, known)
        add_absent_names(extras->names, &extras->name_count, lfirst(cell), object);
    run_spend(report->run, list_length(known));
    list_free(known);
}

static pg_noinline void
report_unknown_field(Report *report, Extras *extras, const Children *member)
{
    const Span *nearest;

    if (extras->names == NULL)
        gather_names(report, extras, member->parent->value);
    run_spend(report->run, extras->name_count);
    nearest = nearest_name(member->key, extras->names, extras->name_count);
    report_row(report, &member->spot, extras->keyword,
               nearest ? psprintf("unknown field %s: did you mean %s?", text_quoted(member->key),
                                  text_quoted(*nearest))
                       : psprintf("unknown field %s", text_quoted(member->key)));
}

/* A member or an item that falls to additionalProperties or unevaluated*. */
static void
report_extra(Report *report, Extras *extras, const Children *child)
{
    if (extras->schema != NULL && extras->schema->same->types == 0 && child->path.key != NULL)
        report_unknown_field(report, extras, child);
    else
        report_node(report, extras->schema, &child->spot, route_by(child->spot.route, extras->keyword));
}

static void
extras_end(Extras *extras)
{
    if (extras->names != NULL)
        pfree(extras->names);
}

static pg_noinline void
report_unevaluated(Report *report, SchemaNode *node, SchemaNode *unevaluated, const Spot *spot,
                   Keyword keyword)
{
    Extras extras = {node, unevaluated, keyword};
    bool *evaluated;
    Children child;

    if (node_admits_all(unevaluated) || report->reading->done)
        return;
    evaluated = palloc0(raw_count(spot->value));
    mark_evaluated(node, spot->value, evaluated, report->run);
    for (children_begin(&child, spot); children_next(&child, report);)
        if (!evaluated[child.path.index])
            report_extra(report, &extras, &child);
    extras_end(&extras);
    pfree(evaluated);
}

static bool
report_equal_items(void *context, uint32 earlier, uint32 later)
{
    const Repeats *repeats = context;

    report_row(repeats->report, repeats->array, KW_UNIQUE_ITEMS,
               psprintf("expected no two equal items, found that [%u] repeats [%u]", later, earlier));
    return false;
}

/* Follows the pointer from a step on, and reports the value at its end. */
static void
report_repeat_at(const Repeats *repeats, const Spot *spot, int step, uint32 index, uint32 earlier)
{
    Children child;

    schema_check_depth();
    children_begin(&child, spot);
    children_skip_to(&child, index);
    if (!children_next(&child, repeats->report))
        return;
    if (step == repeats->pointer->count)
        report_row(repeats->report, &child.spot, KW_UNIQUE_AT,
                   psprintf("expected a value that no other item has, found %s, as in item [%u]",
                            describe_found(&child.spot), earlier));
    else
    {
        const HashedName *token = &repeats->pointer->tokens[step];

        report_repeat_at(repeats, &child.spot, step + 1,
                         child.spot.value.type == RAW_ARRAY
                             ? pointer_index(token)
                             : raw_key_index(child.spot.value, name_span(token)),
                         earlier);
    }
}

static bool
report_equal_values(void *context, uint32 earlier, uint32 later)
{
    const Repeats *repeats = context;

    report_repeat_at(repeats, repeats->array, 0, later, earlier);
    return !repeats->report->reading->done;
}

static pg_noinline void
report_whole_array(Report *report, const ArrayKeywords *array, const Spot *spot)
{
    Repeats repeats = {report, spot, &(JsonPointer){0}};

    report_count(report, spot, raw_count(spot->value), array->size, KW_MIN_ITEMS, KW_MAX_ITEMS, "item");
    if (array->contains)
    {
        run_spend(report->run, raw_count(spot->value));
        report_count(report, spot, items_admitted(array->contains->plan, spot->value, NO_LIMIT, report->run),
                     array->contained, array->has_min_contains ? KW_MIN_CONTAINS : KW_CONTAINS,
                     KW_MAX_CONTAINS, "matching item");
    }
    if (array->unique)
        items_are_unique(spot->value, repeats.pointer, report->run, report_equal_items, &repeats);
    for (uint32 i = 0; i < array->unique_at_count && !report->reading->done; i++)
    {
        repeats.pointer = &array->unique_at[i];
        items_are_unique(spot->value, repeats.pointer, report->run, report_equal_values, &repeats);
    }
}

void
report_array_keywords(Report *report, SchemaNode *node, const Spot *spot)
{
    const ArrayKeywords *array = node->array;
    Children item;

    report_whole_array(report, array, spot);
    for (children_begin(&item, spot); children_next(&item, report);)
    {
        if (item.path.index < array->prefix.count)
            report_node(report, array->prefix.nodes[item.path.index], &item.spot,
                        route_by_index(spot->route, array->prefix_keyword, item.path.index));
        else if (node_admits_all(array->rest))
            break;
        else
            report_node(report, array->rest, &item.spot, route_by(spot->route, array->rest_keyword));
    }
    report_unevaluated(report, node, array->unevaluated, spot, KW_UNEVALUATED_ITEMS);
}

static pg_noinline void
report_absent(Report *report, const ObjectKeywords *object, const Spot *spot)
{
    Route required = route_by(spot->route, KW_REQUIRED);

    for (uint32 i = 0; i < object->required.count && !report->reading->done; i++)
    {
        Span name = name_span(&object->required.names[i]);

        run_spend(report->run, 1);
        if (name_member(spot->value, &object->required.names[i]).type != RAW_ABSENT)
            continue;
        if (object->required_by.data == NULL)
            report_member_row(report, spot, name, &required, keyword_name(KW_REQUIRED),
                              psprintf("missing field %s", text_quoted(name)));
        else
            report_member_row(report, spot, name, spot->route, keyword_name(spot->route->keyword),
                              psprintf("missing field %s, which %s requires", text_quoted(name),
                                       text_quoted(object->required_by)));
    }
}

static pg_noinline void
report_key(Report *report, SchemaNode *names, const Children *member)
{
    Spot key = {{member->key.data, (uint32) member->key.len, RAW_STRING},
                .id = member->spot.id,
                .parent = member->parent,
                .secrets = member->parent->secrets,
                .in_token = member->parent->in_token};

    if (!node_admits(names, key.value, report->run))
        report_row(
            report, &member->spot, KW_PROPERTY_NAMES,
            psprintf("bad field name: %s", report_first(report, names, &key, KW_PROPERTY_NAMES)->message));
}

/*
 * Where only properties looks at members, goes to each of its names in turn. Else each of many small schemas
 * in an allOf would read all of a large object. The names are in the order of an object's keys.
 */
static bool
next_member(Report *report, const ObjectKeywords *object, Children *member, uint32 *names_taken)
{
    const NameTable *names = &object->properties.names;

    if (object->pattern_count > 0 || object->additional || object->property_names || object->dependents ||
        names->count >= raw_count(member->parent->value))
        return children_next(member, report);
    while (*names_taken < names->count)
    {
        uint32 index = raw_key_index(member->parent->value, name_span(&names->names[(*names_taken)++]));

        run_spend(report->run, 1);
        if (index == RAW_NO_KEY)
            continue;
        children_skip_to(member, index);
        return children_next(member, report);
    }
    return false;
}

void
report_object_keywords(Report *report, SchemaNode *node, const Spot *spot)
{
    const ObjectKeywords *object = node->object;
    Extras extras = {node, object->additional, KW_ADDITIONAL_PROPERTIES};
    uint32 names_taken = 0;
    Children member;

    report_count(report, spot, raw_count(spot->value), object->size, KW_MIN_PROPERTIES, KW_MAX_PROPERTIES,
                 "field");
    report_absent(report, object, spot);
    for (children_begin(&member, spot); next_member(report, object, &member, &names_taken);)
    {
        SchemaNode *declared = named_node(&object->properties, member.key);
        bool known = declared != NULL;

        if (object->property_names)
            report_key(report, object->property_names, &member);
        report_node(report, declared, &member.spot, route_by_name(spot->route, KW_PROPERTIES, member.key));
        for (uint32 i = 0; i < object->pattern_count; i++)
        {
            const PatternNode *each = &object->patterns[i];

            if (!string_matches(member.key, each->pattern, report->run))
                continue;
            known = true;
            report_node(report, each->node, &member.spot,
                        route_by_name(spot->route, KW_PATTERN_PROPERTIES, each->text));
        }
        if (!known)
            report_extra(report, &extras, &member);
        for (const Dependents *each = object->dependents; each != NULL; each = each->next)
            report_node(report, named_node(&each->named, member.key), spot,
                        route_by_name(spot->route, each->keyword, member.key));
    }
    extras_end(&extras);
    report_unevaluated(report, node, object->unevaluated, spot, KW_UNEVALUATED_PROPERTIES);
}
