/* Converting text between encodings, and quoting it for messages. */
#include "postgres.h"

#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "codec/chars.h"
#include "value/text.h"

#define SHOWN_BYTES 80

Span
span_of_datum(Datum datum)
{
    struct varlena *flat = PG_DETOAST_DATUM_PACKED(datum);

    return span_of(VARDATA_ANY(flat), VARSIZE_ANY_EXHDR(flat));
}

Datum
span_to_datum(Span span)
{
    return PointerGetDatum(cstring_to_text_with_len(span.data, (int) span.len));
}

static Span
convert(Span text, char *(*converter)(const char *, int, int) )
{
    const char *converted;

    if (GetDatabaseEncoding() == PG_UTF8 || chars_are_ascii(text))
        return text;
    converted = converter(text.data, (int) text.len, PG_UTF8);
    return converted == text.data ? text : span_of_cstring(converted);
}

Span
text_to_utf8(Span text)
{
    return convert(text, pg_server_to_any);
}

Span
text_from_utf8(Span utf8)
{
    return convert(utf8, pg_any_to_server);
}

char *
text_formatted(const char *format, va_list arguments)
{
    StringInfoData text;
    int needed;

    initStringInfo(&text);
    do
    {
        va_list copy;

        va_copy(copy, arguments);
        needed = appendStringInfoVA(&text, format, copy);
        va_end(copy);
        enlargeStringInfo(&text, needed);
    } while (needed > 0);
    return text.data;
}

char *
text_clipped(Span text, size_t limit)
{
    size_t kept = text.len;

    if (kept > limit)
        kept = (size_t) pg_mbcliplen(text.data, (int) text.len, (int) limit);
    /* The encoding of an SQL_ASCII database knows no characters, but its clients may expect whole UTF-8 ones.
     */
    while (GetDatabaseEncoding() == PG_SQL_ASCII && kept > 0 && kept < text.len &&
           (text.data[kept] & 0xC0) == 0x80)
        kept--;
    return psprintf("%s%s", pnstrdup(text.data, kept), kept < text.len ? "..." : "");
}

char *
text_quoted(Span text)
{
    StringInfoData quoted;

    initStringInfo(&quoted);
    escape_json(&quoted, text_clipped(text, SHOWN_BYTES));
    return quoted.data;
}

const char *
describe_type(RawType type)
{
    static const char *const names[] = {
        [RAW_ABSENT] = "nothing",   [RAW_NULL] = "null",       [RAW_BOOLEAN] = "a boolean",
        [RAW_NUMBER] = "a number",  [RAW_STRING] = "a string", [RAW_ARRAY] = "an array",
        [RAW_OBJECT] = "an object",
    };

    return names[type];
}

const char *
describe_value(RawValue value)
{
    switch (value.type)
    {
        case RAW_BOOLEAN:
            return value.len ? "true" : "false";
        case RAW_NUMBER:
        {
            Datum numeric = NumericGetDatum(raw_to_jsonb_value(value).val.numeric);
            char *digits = DatumGetCString(DirectFunctionCall1(numeric_out, numeric));
            char *shown = text_clipped(span_of_cstring(digits), SHOWN_BYTES);

            pfree(digits);
            return shown;
        }
        case RAW_STRING:
            if (value.len > SHOWN_BYTES)
                return psprintf("%s (%u bytes)", text_quoted(raw_text(value)), value.len);
            return text_quoted(raw_text(value));
        default:
            return describe_type(value.type);
    }
}
