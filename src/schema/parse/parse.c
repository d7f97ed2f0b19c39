/*
 * Reading a schema into nodes. The list of nodes is also the queue of those still to read, so neither nesting
 * nor references use the stack.
 */
#include "postgres.h"

#include "schema/parse/parse.h"
#include "value/text.h"

/* Subschemas up to this size share a node if their bytes are equal. Generated schemas repeat themselves a
 * lot. */
#define MAX_SHARED_BYTES 1024

/* What dynamic scopes may add to the effort, which is counted in members read. */
#define SPARE_EFFORT 1000000

SchemaNode *
node_new(Parser *parser)
{
    SchemaNode *node = PROGRAM_NEW(parser->program, SchemaNode);

    node->types = node->may = ALL_TAGS;
    node->same = node;
    node->id = list_length(parser->nodes);
    node->work = palloc0(sizeof *node->work);
    parser->nodes = lappend(parser->nodes, node);
    return node;
}

static SchemaNode *
node_of(Parser *parser, RawValue schema, const Setting *from, Resource *resource)
{
    const Setting *setting;
    void **place;

    if (schema.type == RAW_BOOLEAN)
        return schema.len ? parser->always : parser->never;
    if (schema.type != RAW_OBJECT)
        return NULL;
    if (raw_count(schema) == 0)
        return parser->always;

    setting = setting_enter(parser, from, resource);
    place = parser->shares_nodes && schema.len <= MAX_SHARED_BYTES
                ? map_at_text(parser->known_nodes, setting, raw_text(schema))
                : map_at_pair(parser->known_nodes, setting, schema.data);
    if (*place == NULL)
    {
        SchemaNode *node = node_new(parser);

        node->work->source = schema;
        node->work->setting = setting;
        *place = node;
    }
    return *place;
}

void
parse_misfit(const Reading *reading, RawValue container, const char *member, const char *expected,
             RawValue found)
{
    bool empty = found.type == RAW_ARRAY && raw_count(found) == 0;

    schema_fault(&reading->parser->resources, container, member, "expected %s, found %s", expected,
                 empty ? "an empty array" : describe_value(found));
}

void
parse_bad_keyword(const Reading *reading, Keyword keyword, const char *expected)
{
    parse_misfit(reading, reading->node->work->source, keyword_name(keyword), expected,
                 reading->values[keyword]);
}

bool
parse_has(const Reading *reading, Keyword keyword, RawType type, const char *expected)
{
    if (has_keyword(reading, keyword) && reading->values[keyword].type != type)
        parse_bad_keyword(reading, keyword, expected);
    return has_keyword(reading, keyword);
}

SchemaNode *
parse_child(const Reading *reading, RawValue value)
{
    const Setting *setting = reading->node->work->setting;
    SchemaNode *node = node_of(reading->parser, value, setting,
                               resource_of(&reading->parser->resources, value, setting_resource(setting)));

    parse_spend(reading->parser, 1);
    if (node != NULL)
        node->work->uses++;
    return node;
}

SchemaNode *
parse_subschema(const Reading *reading, Keyword keyword)
{
    SchemaNode *node;

    if (!has_keyword(reading, keyword))
        return NULL;
    node = parse_child(reading, reading->values[keyword]);
    if (node == NULL)
        parse_bad_keyword(reading, keyword, "a schema");
    return node;
}

NodeList
parse_subschemas(const Reading *reading, Keyword keyword)
{
    RawValue array = reading->values[keyword];
    NodeList list = {0};
    RawCursor items;

    if (!parse_has(reading, keyword, RAW_ARRAY, "an array of schemas"))
        return list;
    if (raw_count(array) == 0 && keyword != KW_ITEMS)
        parse_bad_keyword(reading, keyword, "at least one schema");

    items = raw_children(array);
    list.nodes = PROGRAM_ARRAY(reading->parser->program, SchemaNode *, raw_count(array));
    for (; list.count < raw_count(array); list.count++)
    {
        RawValue item = raw_next(&items);

        if ((list.nodes[list.count] = parse_child(reading, item)) == NULL)
            parse_misfit(reading, array, psprintf("%u", list.count), "a schema", item);
    }
    return list;
}

/*
 * For the constraints that are stored, "../a.json" is "a.json". Where that leaves a reference ambiguous, no
 * verdict depends on it, so the schema is read again with the two apart.
 */
static bool
must_start_again(const Parser *parser)
{
    return parser->resources.met_ambiguity && !parser->resources.climbs;
}

static SchemaNode *
follow_reference(const Reading *reading, Keyword keyword)
{
    Parser *parser = reading->parser;
    NodeWork *work = reading->node->work;
    RawValue reference = reading->values[keyword];
    Target target;
    const char *fault =
        resource_follow(&parser->resources, setting_resource(work->setting), raw_text(reference), &target);
    const Target *anchor = NULL;
    SchemaNode *node = NULL;

    if (fault == NULL)
    {
        if (keyword == KW_DYNAMIC_REF && target.dynamic)
            anchor = &target;
        else if (keyword == KW_RECURSIVE_REF && target.schema.data == target.resource->root.data)
            anchor = resource_anchor(&parser->resources, target.resource, span_of("", 0));
        if (anchor != NULL && (anchor = setting_anchor(parser, work->setting, anchor->name)) != NULL)
            target = *anchor;
        node = node_of(parser, target.schema, work->setting, target.resource);
    }
    if (must_start_again(parser))
        return parser->always;
    if (node == NULL)
        schema_fault(
            &parser->resources, work->source, keyword_name(keyword), "%s %s", describe_value(reference),
            fault ? fault : psprintf("leads to %s, which is no schema", describe_type(target.schema.type)));
    parse_spend(parser, reference.len / 8);
    work->reference_keyword = keyword_name(keyword);
    return node;
}

static void
apply_in_place(SchemaNode *node, SchemaNode **inner, uint32 count)
{
    for (uint32 i = 0; i < count; i++)
        if (inner[i] != NULL)
            node->work->in_place = lappend(node->work->in_place, inner[i]);
}

static void
parse_conjuncts(const Reading *reading)
{
    static const Keyword references[] = {KW_REF, KW_DYNAMIC_REF, KW_RECURSIVE_REF};
    SchemaNode *node = reading->node;
    SchemaNode *targets[lengthof(references)];
    NodeList all_of = parse_subschemas(reading, KW_ALL_OF);

    for (size_t i = 0; i < lengthof(references); i++)
        if (parse_has(reading, references[i], RAW_STRING, "a URI"))
            targets[node->reference_count++] = follow_reference(reading, references[i]);

    for (uint32 i = 0; i < all_of.count; i++)
        all_of.nodes[i]->work->uses--;
    node->all = all_of;
    if (node->reference_count > 0)
    {
        node->all.count += node->reference_count;
        node->all.nodes = PROGRAM_ARRAY(reading->parser->program, SchemaNode *, node->all.count);
        for (uint32 i = 0; i < node->all.count; i++)
            node->all.nodes[i] =
                i < node->reference_count ? targets[i] : all_of.nodes[i - node->reference_count];
    }
    apply_in_place(node, node->all.nodes, node->all.count);
}

static void
parse_logic(const Reading *reading)
{
    SchemaNode *node = reading->node;
    LogicKeywords logic = {0};

    logic.any_of.branches = parse_subschemas(reading, KW_ANY_OF);
    logic.one_of.branches = parse_subschemas(reading, KW_ONE_OF);
    logic.negated = parse_subschema(reading, KW_NOT);
    logic.condition = parse_subschema(reading, KW_IF);
    if (logic.condition != NULL)
    {
        logic.then =
            has_keyword(reading, KW_THEN) ? parse_subschema(reading, KW_THEN) : reading->parser->always;
        logic.otherwise =
            has_keyword(reading, KW_ELSE) ? parse_subschema(reading, KW_ELSE) : reading->parser->always;
    }
    if (logic.any_of.branches.count + logic.one_of.branches.count == 0 && !logic.negated && !logic.condition)
        return;

    node->logic = PROGRAM_NEW(reading->parser->program, LogicKeywords);
    *node->logic = logic;
    apply_in_place(node, logic.any_of.branches.nodes, logic.any_of.branches.count);
    apply_in_place(node, logic.one_of.branches.nodes, logic.one_of.branches.count);
    apply_in_place(node, (SchemaNode *[]){logic.negated, logic.condition, logic.then, logic.otherwise}, 4);
}

bool
is_undeclared_tuple(const Parser *parser, const Resource *resource, RawValue schema)
{
    return parser->resources.strict && resource->dialect->draft == DRAFT_2020_12 &&
           raw_field(schema, "items").type == RAW_ARRAY &&
           raw_field(schema, "prefixItems").type == RAW_ABSENT &&
           raw_field(resource->root, "$schema").type == RAW_ABSENT;
}

static void
parse_node(Parser *parser, SchemaNode *node)
{
    RawValue source = node->work->source;
    const Resource *resource = setting_resource(node->work->setting);
    Reading reading = {parser, node, resource->dialect, {{0}}};
    RawCursor keys = raw_children(source);
    RawCursor values = raw_values(source);
    bool only_reference =
        resource->dialect->draft < DRAFT_2019_09 && raw_field(source, "$ref").type != RAW_ABSENT;

    if (resource->dialect->fault != NULL)
        schema_fault(&parser->resources, resource->root, "$schema", "%s", resource->dialect->fault);
    parse_spend(parser, 4 + raw_count(source));
    for (uint32 left = raw_count(source); left > 0; left--)
    {
        Keyword keyword = keyword_find(raw_next_key(&keys), reading.dialect);
        RawValue value = raw_next(&values);

        /*
         * Before 2019-09 a $ref hides the keywords beside it. The x-ckpt ones count all the same, as nobody
         * writes one to have it ignored.
         */
        if (keyword != KEYWORD_COUNT &&
            (!only_reference || keyword == KW_REF || keyword == KW_RULES || keyword == KW_UNIQUE_AT))
            reading.values[keyword] = value;
    }

    if (has_keyword(&reading, KW_ITEMS) && is_undeclared_tuple(parser, resource, source))
        reading.values[KW_ADDITIONAL_ITEMS] = raw_field(source, "additionalItems");

    parse_has(&reading, KW_ID, RAW_STRING, "a URI");
    parse_has(&reading, KW_ID_04, RAW_STRING, "a URI");
    parse_has(&reading, KW_ANCHOR, RAW_STRING, "a name");
    parse_has(&reading, KW_DYNAMIC_ANCHOR, RAW_STRING, "a name");
    parse_has(&reading, KW_RECURSIVE_ANCHOR, RAW_BOOLEAN, "a boolean");
    parse_has(&reading, reading.dialect->draft < DRAFT_2019_09 ? KW_DEFINITIONS : KW_DEFS, RAW_OBJECT,
              "an object of schemas");
    parse_conjuncts(&reading);
    parse_logic(&reading);
    parse_scalar_keywords(&reading);
    parse_array_keywords(&reading);
    parse_object_keywords(&reading);
    parse_rules(&reading);
    parse_notes(&reading);
}

static SchemaNode *
root_node(Parser *parser, const SchemaSource *source, Resource *whole)
{
    Target target = {source->schema, whole, .name = source->root};
    const char *fault = NULL;
    SchemaNode *root = NULL;

    if (source->root.len > 0)
        fault = resource_follow(&parser->resources, whole, source->root, &target);
    if (fault == NULL)
        root = node_of(parser, target.schema, NULL, target.resource);
    if (root == NULL && source->root.len > 0)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the root %s %s", text_quoted(source->root),
                   fault ? fault
                         : psprintf("leads to %s, which is no schema", describe_type(target.schema.type))),
            errhint(
                "Write it as in a $ref, such as '#/components/schemas/Order'. The whole document is '#'."));
    if (root == NULL)
        schema_fault(&parser->resources, source->schema, NULL, "expected an object or a boolean, found %s",
                     describe_type(source->schema.type));
    return root;
}

static SchemaNode *
parse_source(Parser *parser, SchemaProgram *program, const SchemaSource *source, bool shares_nodes,
             bool climbs)
{
    SchemaNode *root;

    *parser = (Parser){program,
                       .formats = source->formats,
                       .shares_nodes = shares_nodes,
                       .known_nodes = map_new(),
                       .settings = map_new(),
                       .patterns = map_new(),
                       .effort_left = SPARE_EFFORT + source->schema.len + source->refs.len};
    parser->always = node_new(parser);
    parser->never = node_new(parser);
    parser->never->types = 0;

    root = root_node(parser, source, resources_index(&parser->resources, source, climbs));
    for (int i = 0; i < list_length(parser->nodes) && !must_start_again(parser); i++)
    {
        SchemaNode *node = list_nth(parser->nodes, i);

        if (node->work->setting != NULL)
            parse_node(parser, node);
    }
    return root;
}

SchemaNode *
schema_parse(Parser *parser, SchemaProgram *program, const SchemaSource *source, bool shares_nodes)
{
    SchemaNode *root = parse_source(parser, program, source, shares_nodes, source->strict);

    return must_start_again(parser) ? parse_source(parser, program, source, shares_nodes, true) : root;
}
