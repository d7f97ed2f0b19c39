/* Finding a format's check by its name. */
#include "schema/formats/format.h"

#include "schema/formats/checks.h"
#include "schema/pattern/pattern.h"

/* A draft also gets the formats that later ones added. Where drafts differ, the newer row comes first. */
static const struct
{
    const char *name;
    FormatCheck check;
    int first_draft;
} formats[] = {
    {"date", format_date, 4},
    {"date-time", format_date_time, 4},
    {"duration", format_duration, 4},
    {"email", format_email, 4},
    {"hostname", format_hostname, 7},
    {"hostname", format_plain_hostname, 4},
    {"idn-email", format_idn_email, 4},
    {"idn-hostname", format_idn_hostname, 4},
    {"ipv4", format_ipv4, 4},
    {"ipv6", format_ipv6, 4},
    {"iri", format_iri, 4},
    {"iri-reference", format_iri_reference, 4},
    {"json-pointer", format_json_pointer, 4},
    {"regex", pattern_is_valid, 4},
    {"relative-json-pointer", format_relative_pointer_2020, 2020},
    {"relative-json-pointer", format_relative_pointer, 4},
    {"time", format_time, 4},
    {"uri", format_uri, 4},
    {"uri-reference", format_uri_reference, 4},
    {"uri-template", format_uri_template, 4},
    {"uuid", format_uuid, 4},
};

FormatCheck
format_find(Span name, int draft)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (draft >= formats[i].first_draft && span_is(name, formats[i].name))
            return formats[i].check;
    return NULL;
}

FormatCheck
format_find_openapi(Span name)
{
    return span_is(name, "byte") ? format_byte : NULL;
}

const char *
format_name_at(size_t index)
{
    return index < sizeof formats / sizeof *formats ? formats[index].name : NULL;
}
