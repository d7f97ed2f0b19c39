/* Writing a place in a document as a JSON Pointer. */
#include "postgres.h"

#include "document/location.h"

void
location_append(StringInfo location, Span token)
{
    appendStringInfoChar(location, '/');
    for (size_t i = 0; i < token.len; i++)
    {
        if (token.data[i] == '~' || token.data[i] == '/')
            appendStringInfoString(location, token.data[i] == '~' ? "~0" : "~1");
        else
            appendStringInfoChar(location, token.data[i]);
    }
}

/* Appends the step and returns the value that it leads to, unless that is absent. */
static RawValue
take_step(StringInfo location, RawValue from, const Span *key, uint32 index)
{
    RawValue to = {NULL, 0, RAW_ABSENT};

    if (key != NULL && (to = raw_member(from, *key)).type != RAW_ABSENT)
        location_append(location, *key);
    else if (key == NULL && from.type == RAW_ARRAY && index < raw_count(from))
    {
        to = raw_item(from, index);
        appendStringInfo(location, "/%u", index);
    }
    return to;
}

char *
location_in(RawValue document, const DocPath *path, const char *below)
{
    List *steps = doc_path_steps(path);
    RawValue value = document;
    StringInfoData location;

    initStringInfo(&location);
    for (int i = list_length(steps) - 1; i >= 0; i--)
    {
        const DocPath *step = list_nth(steps, i);

        value = take_step(&location, value, step->key, step->index);
    }
    list_free(steps);
    while (*below != '\0')
    {
        Span token = span_of(below + 1, strcspn(below + 1, ".["));

        value = *below == '[' ? take_step(&location, value, NULL, (uint32) strtoul(token.data, NULL, 10))
                              : take_step(&location, value, &token, 0);
        below = token.data + token.len;
    }
    return location.data;
}
