/* The keywords for arrays and for objects. */
#include "postgres.h"

#include "schema/parse/parse.h"

static void
parse_unique_at(const Reading *reading, ArrayKeywords *array)
{
    SchemaProgram *program = reading->parser->program;
    RawValue list = reading->values[KW_UNIQUE_AT];
    RawCursor items = raw_children(list);

    parse_spend(reading->parser, list.len / 4);
    array->unique_at = PROGRAM_ARRAY(program, JsonPointer, raw_count(list));
    array->unique_at_count = raw_count(list);
    for (uint32 i = 0; i < raw_count(list); i++)
    {
        RawValue item = raw_next(&items);
        MemoryContext before = MemoryContextSwitchTo(program->context);
        bool sound = item.type == RAW_STRING && pointer_parse(raw_text(item), &array->unique_at[i]);

        MemoryContextSwitchTo(before);
        if (!sound)
            parse_misfit(reading, list, psprintf("%u", i), "a JSON Pointer such as \"/name\"", item);
    }
}

void
parse_array_keywords(const Reading *reading)
{
    ArrayKeywords array = {.size = parse_range(reading, KW_MIN_ITEMS, KW_MAX_ITEMS),
                           .prefix_keyword = KW_PREFIX_ITEMS,
                           .rest_keyword = KW_ITEMS};

    if (reading->values[KW_ITEMS].type == RAW_ARRAY)
    {
        const NodeWork *work = reading->node->work;

        if (reading->dialect->draft == DRAFT_2020_12 &&
            !is_undeclared_tuple(reading->parser, setting_resource(work->setting), work->source))
            parse_bad_keyword(reading, KW_ITEMS,
                              "a schema (for a list, use prefixItems or name a draft before 2020-12)");
        array.prefix_keyword = KW_ITEMS;
        array.rest_keyword = KW_ADDITIONAL_ITEMS;
    }
    array.prefix = parse_subschemas(reading, array.prefix_keyword);
    array.rest = parse_subschema(reading, array.rest_keyword);
    array.unevaluated = parse_subschema(reading, KW_UNEVALUATED_ITEMS);

    array.contains = parse_subschema(reading, KW_CONTAINS);
    array.contains_evaluates = array.contains != NULL && reading->dialect->draft == DRAFT_2020_12;
    array.contained = parse_range(reading, KW_MIN_CONTAINS, KW_MAX_CONTAINS);
    array.has_min_contains = has_keyword(reading, KW_MIN_CONTAINS);
    if (!array.has_min_contains)
        array.contained.min = 1;

    array.unique =
        parse_has(reading, KW_UNIQUE_ITEMS, RAW_BOOLEAN, "a boolean") && reading->values[KW_UNIQUE_ITEMS].len;
    if (parse_has(reading, KW_UNIQUE_AT, RAW_ARRAY, "an array of JSON Pointers"))
        parse_unique_at(reading, &array);

    if (range_limits(array.size) || array.prefix.count > 0 || array.rest || array.unevaluated ||
        array.contains || array.unique || array.unique_at_count > 0)
    {
        reading->node->array = PROGRAM_NEW(reading->parser->program, ArrayKeywords);
        *reading->node->array = array;
    }
}

static ObjectKeywords *
node_object_keywords(Parser *parser, SchemaNode *node)
{
    if (node->object == NULL)
    {
        node->object = PROGRAM_NEW(parser->program, ObjectKeywords);
        node->object->size.max = NO_LIMIT;
    }
    return node->object;
}

static void
parse_names(const Reading *reading, RawValue list, NameTable *names)
{
    RawCursor items = raw_children(list);

    parse_spend(reading->parser, list.len / 4);
    names_init(names, reading->parser->program, raw_count(list));
    for (uint32 i = 0; i < raw_count(list); i++)
    {
        RawValue item = raw_next(&items);

        if (item.type != RAW_STRING)
            parse_misfit(reading, list, psprintf("%u", i), "the name of a property", item);
        names_add(names, raw_text(item), names->count);
    }
}

static SchemaNode *
parse_member(const Reading *reading, Keyword keyword, Span name, RawValue value)
{
    SchemaNode *node = NULL;

    if (value.type == RAW_ARRAY && (keyword == KW_DEPENDENT_REQUIRED || keyword == KW_DEPENDENCIES))
    {
        node = node_new(reading->parser);
        parse_names(reading, value, &node_object_keywords(reading->parser, node)->required);
        node->object->required_by = name;
        node->work->uses++;
    }
    else if (keyword != KW_DEPENDENT_REQUIRED)
        node = parse_child(reading, value);
    if (node == NULL)
        parse_misfit(reading, reading->values[keyword], pnstrdup(name.data, name.len),
                     keyword == KW_DEPENDENT_REQUIRED ? "an array of names"
                     : keyword == KW_DEPENDENCIES     ? "a schema or an array of names"
                                                      : "a schema",
                     value);
    return node;
}

static NamedNodes
parse_members(const Reading *reading, Keyword keyword)
{
    RawValue object = reading->values[keyword];
    RawCursor keys = raw_children(object);
    RawCursor values = raw_values(object);
    NamedNodes named = {.nodes = PROGRAM_ARRAY(reading->parser->program, SchemaNode *, raw_count(object))};

    names_init(&named.names, reading->parser->program, raw_count(object));
    for (uint32 i = 0; i < raw_count(object); i++)
    {
        Span name = raw_next_key(&keys);

        parse_spend(reading->parser, (int64) name.len / 8);
        named.nodes[names_add(&named.names, name, i)] =
            parse_member(reading, keyword, name, raw_next(&values));
    }
    return named;
}

static void
parse_pattern_properties(const Reading *reading, ObjectKeywords *object)
{
    NamedNodes named = parse_members(reading, KW_PATTERN_PROPERTIES);

    object->pattern_count = named.names.count;
    object->patterns = PROGRAM_ARRAY(reading->parser->program, PatternNode, named.names.count);
    for (uint32 i = 0; i < named.names.count; i++)
        object->patterns[i] =
            (PatternNode){parse_pattern(reading, reading->node->work->source, "patternProperties",
                                        name_span(&named.names.names[i])),
                          named.nodes[i], name_span(&named.names.names[i])};
}

static void
parse_dependents(const Reading *reading, ObjectKeywords *object, Keyword keyword)
{
    NodeWork *work = reading->node->work;
    Dependents *dependents;

    if (!parse_has(reading, keyword, RAW_OBJECT, "an object"))
        return;
    dependents = PROGRAM_NEW(reading->parser->program, Dependents);
    *dependents = (Dependents){keyword, parse_members(reading, keyword), object->dependents};
    object->dependents = dependents;
    for (uint32 i = 0; i < dependents->named.names.count; i++)
        work->in_place = lappend(work->in_place, dependents->named.nodes[i]);
}

void
parse_object_keywords(const Reading *reading)
{
    ObjectKeywords object = {.size = parse_range(reading, KW_MIN_PROPERTIES, KW_MAX_PROPERTIES)};

    if (parse_has(reading, KW_PROPERTIES, RAW_OBJECT, "an object of schemas"))
        object.properties = parse_members(reading, KW_PROPERTIES);
    if (parse_has(reading, KW_PATTERN_PROPERTIES, RAW_OBJECT, "an object of schemas"))
        parse_pattern_properties(reading, &object);
    if (parse_has(reading, KW_REQUIRED, RAW_ARRAY, "an array of names"))
        parse_names(reading, reading->values[KW_REQUIRED], &object.required);
    object.additional = parse_subschema(reading, KW_ADDITIONAL_PROPERTIES);
    object.property_names = parse_subschema(reading, KW_PROPERTY_NAMES);
    object.unevaluated = parse_subschema(reading, KW_UNEVALUATED_PROPERTIES);
    parse_dependents(reading, &object, KW_DEPENDENT_SCHEMAS);
    parse_dependents(reading, &object, KW_DEPENDENT_REQUIRED);
    parse_dependents(reading, &object, KW_DEPENDENCIES);

    if (range_limits(object.size) ||
        object.properties.names.count + object.pattern_count + object.required.count > 0 ||
        object.additional || object.property_names || object.unevaluated || object.dependents)
        *node_object_keywords(reading->parser, reading->node) = object;
}
