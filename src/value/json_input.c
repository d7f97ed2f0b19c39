/* What the parser in codec/ needs from the server: memory, interrupts, the database's encoding and errors. */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "codec/chars.h"
#include "compat/parser.h"
#include "compat/values.h"
#include "value/json_input.h"
#include "value/text.h"

#define SHOWN_BYTES 24

static void *
resize(void *memory, void *old, size_t size)
{
    return old == NULL ? MemoryContextAllocHuge(memory, size) : repalloc_huge(old, size);
}

static void
breathe(void)
{
    CHECK_FOR_INTERRUPTS();
}

static size_t
encode_for_database(uint32 code, char *out)
{
    unsigned char encoded[MAX_UNICODE_EQUIVALENT_STRING + 1];
    size_t len;

    /* pg_unicode_to_server would call that a missing feature, and not a fault of the text. */
    if (!database_converts_from_unicode())
        return 0;
    pg_unicode_to_server(code, encoded);
    len = strnlen((char *) encoded, MAX_MULTIBYTE_CHAR_LEN);
    memcpy(out, encoded, len);
    return len;
}

JsonbParser *
json_input_begin(void)
{
    JsonbParser *parser = palloc0(sizeof *parser);

    parser->resize = resize;
    parser->owner = CurrentMemoryContext;
    parser->breathe = breathe;
    parser->encode = GetDatabaseEncoding() == PG_UTF8 ? NULL : encode_for_database;
    parser->max_exponent = MAX_NUMERIC_EXPONENT;
    return parser;
}

static void
raise_fault(const JsonbParser *parser, Span text)
{
    static const struct
    {
        int code;
        const char *message;
    } faults[] = {
        [PARSE_NO_VALUE] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "expected a value"},
        [PARSE_NO_KEY] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "expected a key in double quotes"},
        [PARSE_NO_COLON] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "expected a colon"},
        [PARSE_NO_COMMA] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "expected a comma or a closing bracket"},
        [PARSE_NO_END] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "expected nothing more"},
        [PARSE_NO_DIGIT] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "expected a digit"},
        [PARSE_OPEN_STRING] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "expected a closing quote or an escape"},
        [PARSE_BAD_ESCAPE] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "unknown escape"},
        [PARSE_LONE_SURROGATE] = {ERRCODE_INVALID_TEXT_REPRESENTATION, "half of a surrogate pair"},
        [PARSE_ZERO_CHARACTER] = {ERRCODE_UNTRANSLATABLE_CHARACTER, "jsonb cannot hold U+0000"},
        [PARSE_UNTRANSLATABLE] = {ERRCODE_UNTRANSLATABLE_CHARACTER,
                                  "the database's encoding lacks the character"},
        [PARSE_NUMBER_RANGE] = {ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "jsonb cannot hold the number"},
        [PARSE_TOO_LARGE] = {ERRCODE_PROGRAM_LIMIT_EXCEEDED, "too large for jsonb"},
    };
    Span rest = span_of(text.data + parser->fault_at, text.len - parser->fault_at);

    ereport(ERROR, errcode(faults[parser->fault].code),
            errmsg("invalid JSON: %s at %s", faults[parser->fault].message,
                   rest.len == 0 ? "the end"
                                 : psprintf("byte %zu, %s", parser->fault_at + 1,
                                            text_quoted(span_of_cstring(text_clipped(rest, SHOWN_BYTES))))));
}

/* Raises for a zero byte too. */
static Span
in_database_encoding(Span utf8)
{
    const char *converted = pg_any_to_server(utf8.data, (int) utf8.len, PG_UTF8);

    return converted == utf8.data ? utf8 : span_of_cstring(converted);
}

Datum
json_input(JsonbParser *parser, Span utf8)
{
    Span text = chars_are_ascii(utf8) ? utf8 : in_database_encoding(utf8);
    Span jsonb = jsonb_parse(parser, text);

    if (likely(jsonb.data != NULL))
        return PointerGetDatum(jsonb.data);
    pg_verifymbstr(text.data, (int) text.len, false);
    if (parser->fault != PARSE_TOO_DEEP)
        raise_fault(parser, text);
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(pnstrdup(text.data, text.len)));
}
