/* The way through the schema to a keyword, which JSON Schema's output form calls keywordLocation. */
#include "postgres.h"

#include "document/location.h"
#include "schema/report/report.h"

Route
route_to_conjunct(const Route *route, const SchemaNode *node, uint32 index)
{
    if (index >= node->reference_count)
        return route_by_index(route, KW_ALL_OF, index - node->reference_count);
    return route_by(route, index == 0 && node->has_plain_reference ? KW_REF
                           : node->has_recursive_reference         ? KW_RECURSIVE_REF
                                                                   : KW_DYNAMIC_REF);
}

Map *
routes_to_conjuncts(const Route *route, SchemaNode *node, Run *run)
{
    Map *routes = map_new();
    List *reached = list_make1(node);

    *map_at_pair(routes, node, NULL) = unconstify(Route *, route);
    for (int at = 0; at < list_length(reached); at++)
    {
        const SchemaNode *from = list_nth(reached, at);

        route = map_get_pair(routes, from, NULL);
        for (uint32 i = 0; i < from->all.count; i++)
        {
            void **place = map_at_pair(routes, from->all.nodes[i], NULL);

            run_spend(run, STEPS_PER_ENTRY);
            if (*place != NULL)
                continue;
            *place = palloc(sizeof(Route));
            *(Route *) *place = route_to_conjunct(route, from, i);
            reached = lappend(reached, from->all.nodes[i]);
        }
    }
    list_free(reached);
    return routes;
}

char *
route_text(const Route *route)
{
    List *steps = NIL;
    StringInfoData text;

    for (; route != NULL; route = route->parent)
        if (route->keyword != KEYWORD_COUNT)
            steps = lappend(steps, unconstify(Route *, route));
    initStringInfo(&text);
    for (int i = list_length(steps) - 1; i >= 0; i--)
    {
        route = list_nth(steps, i);
        location_append(&text, span_of_cstring(keyword_name(route->keyword)));
        if (route->name.data != NULL)
            location_append(&text, route->name);
        else if (route->has_index)
            appendStringInfo(&text, "/%u", route->index);
    }
    list_free(steps);
    return text.data;
}
