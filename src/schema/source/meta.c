/* Finding the built-in meta-schemas. */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "codec/scan.h"
#include "schema/source/meta.h"
#include "schema/source/meta_text.h"

typedef struct Parsed
{
    const MetaText *text;
    const Jsonb *schema;
    struct Parsed *next;
} Parsed;

static const MetaText *
find_text(const MetaText *texts, Span path)
{
    while (texts->path && !span_is(path, texts->path))
        texts++;
    return texts->path ? texts : NULL;
}

static const Jsonb *
parse(const MetaText *text)
{
    char *json = pstrdup(text->json);
    const Jsonb *schema;

    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    schema = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
    return memcpy(MemoryContextAlloc(TopMemoryContext, VARSIZE(schema)), schema, VARSIZE(schema));
}

const Jsonb *
meta_schema_find(Span uri)
{
    static Parsed *parsed;
    const MetaText *text;
    Parsed *entry;

    if (!scan_take_word(&uri, "http://json-schema.org/") && !scan_take_word(&uri, "https://json-schema.org/"))
        return NULL;
    if (uri.len > 0 && uri.data[uri.len - 1] == '#')
        uri.len--;
    if (!(text = find_text(meta_texts_04_to_07, uri)) && !(text = find_text(meta_texts_2019_and_2020, uri)))
        return NULL;
    for (entry = parsed; entry; entry = entry->next)
        if (entry->text == text)
            return entry->schema;
    entry = MemoryContextAlloc(TopMemoryContext, sizeof(Parsed));
    *entry = (Parsed){text, parse(text), parsed};
    parsed = entry;
    return entry->schema;
}
