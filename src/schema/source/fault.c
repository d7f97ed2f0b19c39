/* The error for a schema that cannot be used. Nothing tracks places while compiling: an address is enough. */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "document/location.h"
#include "schema/source/resource.h"
#include "value/text.h"

#define SHOWN_PLACE_BYTES 400

static bool
encloses(RawValue outer, RawValue inner)
{
    return outer.type >= RAW_ARRAY && (uintptr_t) inner.data - (uintptr_t) outer.data < outer.len;
}

/* Appends the JSON Pointer from a container to one inside it. */
static void
append_pointer(StringInfo place, RawValue from, RawValue to)
{
    while (from.data != to.data)
    {
        bool is_object = from.type == RAW_OBJECT;
        RawCursor keys = raw_children(from);
        RawCursor values = raw_contents(from);
        uint32 index = 0;

        for (from = raw_next(&values); !encloses(from, to); from = raw_next(&values))
            index++;
        if (is_object)
        {
            raw_skip(&keys, index);
            location_append(place, raw_next_key(&keys));
        }
        else
            appendStringInfo(place, "/%u", index);
    }
}

char *
schema_place(const Resources *resources, RawValue container, const char *member)
{
    StringInfoData place;
    ListCell *cell;

    initStringInfo(&place);
    foreach (cell, resources->documents)
    {
        const Document *document = lfirst(cell);

        if (encloses(document->root, container))
        {
            appendStringInfo(&place, "%s#", text_clipped(document->name, SHOWN_PLACE_BYTES));
            append_pointer(&place, document->root, container);
            break;
        }
    }
    if (place.len == 0)
        appendStringInfoChar(&place, '#');
    if (member != NULL)
        location_append(&place, span_of_cstring(member));
    return place.data;
}

void
schema_fault(const Resources *resources, RawValue container, const char *member, const char *format, ...)
{
    Span place = span_of_cstring(schema_place(resources, container, member));
    char *cause;
    va_list arguments;

    va_start(arguments, format);
    cause = text_formatted(format, arguments);
    va_end(arguments);
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("unusable schema at %s: %s", text_clipped(place, SHOWN_PLACE_BYTES), cause));
}
