/*
 * The dynamic scope is worked out while compiling: a subschema gets a node for each scope in which it is
 * reached. A resource extends the scope only if it brings a dynamic anchor that is new and has rivals.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "schema/parse/parse.h"

typedef struct Scope
{
    const struct Scope *outer;
    const Resource *resource;
} Scope;

struct Setting
{
    const Scope *scope;
    Resource *resource;
};

void
parse_spend(Parser *parser, int64 effort)
{
    CHECK_FOR_INTERRUPTS();
    parser->effort_left -= effort;
    if (parser->effort_left < 0)
        ereport(
            ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("the schema has too many dynamic scopes"),
            errdetail(
                "Each combination of dynamic anchors needs its own copy of the subschemas that it reaches."));
}

static const Target *
outermost_anchor(Parser *parser, const Scope *scope, Span name)
{
    const Target *outermost = NULL;

    for (; scope != NULL; scope = scope->outer)
    {
        const Target *anchor = resource_anchor(&parser->resources, scope->resource, name);

        parse_spend(parser, 1);
        if (anchor != NULL && anchor->dynamic)
            outermost = anchor;
    }
    return outermost;
}

static const Scope *
scope_with(Parser *parser, const Scope *scope, const Resource *resource)
{
    ListCell *cell;

    foreach (cell, resource->dynamic_anchors)
    {
        Span name = ((const Target *) lfirst(cell))->name;

        parse_spend(parser, 1);
        if (resources_contest(&parser->resources, name) && outermost_anchor(parser, scope, name) == NULL)
        {
            Scope *wider = palloc(sizeof *wider);

            *wider = (Scope){scope, resource};
            return wider;
        }
    }
    return scope;
}

const Setting *
setting_enter(Parser *parser, const Setting *from, Resource *resource)
{
    const Scope *scope = from ? from->scope : NULL;
    Setting *setting;

    if (from != NULL && from->resource == resource)
        return from;
    setting = map_get_pair(parser->settings, scope, resource);
    if (setting == NULL)
    {
        setting = palloc(sizeof *setting);
        *setting = (Setting){scope_with(parser, scope, resource), resource};
        *map_at_pair(parser->settings, scope, resource) = setting;
        *map_at_pair(parser->settings, setting->scope, resource) = setting;
    }
    return setting;
}

Resource *
setting_resource(const Setting *setting)
{
    return setting->resource;
}

const Target *
setting_anchor(Parser *parser, const Setting *setting, Span name)
{
    return outermost_anchor(parser, setting->scope, name);
}
