/* Writing a built-in kind's fields as a JSON Schema. */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/json.h"

#include "document/export.h"

static void append_keywords(StringInfo out, const DocType *type, bool nullable);

static void
append_schema(StringInfo out, const char *keyword, const DocType *type, bool nullable)
{
    appendStringInfo(out, "\"%s\": {", keyword);
    append_keywords(out, type, nullable);
    appendStringInfoChar(out, '}');
}

static void
append_fields(StringInfo out, const DocShape *shape)
{
    const char *separator = "";

    appendStringInfo(out, ", \"additionalProperties\": %s, \"properties\": {",
                     shape->open ? "true" : "false");
    for (int i = 0; i < shape->count; i++)
    {
        appendStringInfoString(out, i > 0 ? ", " : "");
        append_schema(out, shape->fields[i].name.data, shape->fields[i].type, shape->fields[i].optional);
    }
    appendStringInfoString(out, "}, \"required\": [");
    for (int i = 0; i < shape->count; i++)
    {
        if (shape->fields[i].optional)
            continue;
        appendStringInfo(out, "%s\"%s\"", separator, shape->fields[i].name.data);
        separator = ", ";
    }
    appendStringInfoChar(out, ']');
}

static void
append_integer_range(StringInfo out, const DocType *type)
{
    if (type->code == NULL && type->max_negative > 0)
        appendStringInfo(out, ", \"minimum\": -" UINT64_FORMAT, type->max_negative);
    else
        appendStringInfo(out, ", \"minimum\": " UINT64_FORMAT, type->least);
    appendStringInfo(out, ", \"maximum\": " UINT64_FORMAT,
                     type->code ? Min(type->max, type->most) : type->max);
}

static void
append_words(StringInfo out, const char *const *words, bool nullable)
{
    appendStringInfoString(out, ", \"enum\": [");
    for (int i = 0; words[i] != NULL; i++)
        appendStringInfo(out, "%s\"%s\"", i > 0 ? ", " : "", words[i]);
    appendStringInfoString(out, nullable ? ", null]" : "]");
}

static void
append_keywords(StringInfo out, const DocType *type, bool nullable)
{
    static const char *const names[] = {[RAW_BOOLEAN] = "boolean",
                                        [RAW_NUMBER] = "integer",
                                        [RAW_STRING] = "string",
                                        [RAW_ARRAY] = "array",
                                        [RAW_OBJECT] = "object"};

    appendStringInfo(out, nullable ? "\"type\": [\"%s\", \"null\"]" : "\"type\": \"%s\"", names[type->json]);

    if (type->json == RAW_NUMBER)
        append_integer_range(out, type);
    if (type->json == RAW_BOOLEAN && type->code)
        appendStringInfoString(out, ", \"const\": true");
    if (type->json == RAW_ARRAY && type->code)
        appendStringInfo(out, ", \"minItems\": " UINT64_FORMAT, type->least);
    if (type->json == RAW_ARRAY && type->code && type->most < PG_UINT64_MAX)
        appendStringInfo(out, ", \"maxItems\": " UINT64_FORMAT, type->most);
    if (type->words)
        append_words(out, type->words, nullable);
    if (type->schema)
        appendStringInfo(out, ", %s", type->schema);
    if (type->shape)
        append_fields(out, type->shape);
    if (type->key)
    {
        appendStringInfoString(out, ", ");
        append_schema(out, "propertyNames", type->key, false);
    }
    if (type->item)
    {
        appendStringInfoString(out, ", ");
        append_schema(out, type->key ? "additionalProperties" : "items", type->item, false);
    }
}

char *
doc_json_schema(const DocType *type, const char *title, const char *description)
{
    StringInfoData out;

    initStringInfo(&out);
    appendStringInfoString(&out,
                           "{\"$schema\": \"https://json-schema.org/draft/2020-12/schema\", \"title\": ");
    escape_json(&out, title);
    appendStringInfoString(&out, ", \"description\": ");
    escape_json(&out, description);
    appendStringInfoString(&out, ", ");
    append_keywords(&out, type, false);
    appendStringInfoChar(&out, '}');
    return out.data;
}
