/* validation_report: a document's violations in JSON Schema's "basic" output form. */
#include "postgres.h"

#include "kind/kind_call.h"
#include "value/raw_write.h"

#define BYTES_PER_ERROR 160

static void
write_text(RawWriter *writer, const char *text)
{
    raw_write_string(writer, span_of_cstring(text));
}

static void
write_errors(RawWriter *report, const List *violations)
{
    RawWriter errors = raw_begin_child(report, RAW_ARRAY, list_length(violations));
    ListCell *cell;

    foreach (cell, violations)
    {
        const Violation *violation = lfirst(cell);
        RawWriter error = raw_begin_child(&errors, RAW_OBJECT, 3);

        write_text(&error, "error");
        write_text(&error, "keywordLocation");
        write_text(&error, "instanceLocation");
        write_text(&error, violation->message);
        write_text(&error, violation->keyword_location ? violation->keyword_location : "");
        write_text(&error, violation->instance_location ? violation->instance_location : "");
        raw_end_child(&error);
    }
    raw_end_child(&errors);
}

SQL_FUNCTION(ckpt_validation_report)
{
    RawValue document = raw_of_jsonb(PG_GETARG_DATUM(1));
    DocReading reading = {.located = &document};
    RawWriter report;

    kind_check(kind_argument(fcinfo), document, &reading);
    report = raw_begin_document(RAW_OBJECT, 1 + reading.invalid,
                                BYTES_PER_ERROR * (1 + (size_t) list_length(reading.violations)));
    write_text(&report, "valid");
    if (reading.invalid)
        write_text(&report, "errors");
    raw_write_value(&report, &(JsonbValue){jbvBool, .val.boolean = !reading.invalid});
    if (reading.invalid)
        write_errors(&report, reading.violations);
    return raw_end_document(&report);
}
