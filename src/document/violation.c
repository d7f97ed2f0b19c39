/* Collecting violations, spelling their paths, and raising them as an error. */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/json.h"

#include "codec/ascii.h"
#include "document/location.h"
#include "document/spelling.h"
#include "document/violation.h"
#include "value/text.h"

#define MAX_VIOLATIONS 1000

/* A key can be of any length. A row of violations() has it whole, an error message only this much. */
#define SHOWN_PATH_BYTES 200

static bool
needs_quotes(Span key)
{
    for (size_t i = 0; i < key.len; i++)
        if (!is_letter(key.data[i]) && key.data[i] != '_' && !(i > 0 && is_digit(key.data[i])))
            return true;
    return key.len == 0;
}

static void
append_step(StringInfo out, const DocPath *step)
{
    if (step->key == NULL)
    {
        appendStringInfo(out, "[%u]", step->index);
        return;
    }
    appendStringInfoChar(out, '.');
    if (needs_quotes(*step->key))
        escape_json(out, pnstrdup(step->key->data, step->key->len));
    else
        appendBinaryStringInfo(out, step->key->data, (int) step->key->len);
}

/* Without recursion: whoever reports a deep violation may have used up the stack already. */
List *
doc_path_steps(const DocPath *path)
{
    List *steps = NIL;

    for (; path != NULL; path = path->parent)
        steps = lappend(steps, unconstify(DocPath *, path));
    return steps;
}

static void
append_path(StringInfo out, const DocPath *path)
{
    List *steps = doc_path_steps(path);

    appendStringInfoChar(out, '$');
    for (int i = list_length(steps) - 1; i >= 0; i--)
        append_step(out, list_nth(steps, i));
    list_free(steps);
}

static void
keep(DocReading *reading, Violation violation)
{
    Violation *kept = palloc(sizeof *kept);

    *kept = violation;
    reading->violations = lappend(reading->violations, kept);
}

/* Notes that there is a violation, and returns whether anyone wants to hear what it is. */
static bool
wants_description(DocReading *reading)
{
    reading->invalid = true;
    if (!reading->done && list_length(reading->violations) == MAX_VIOLATIONS)
    {
        keep(reading, (Violation){"$", "too_many",
                                  psprintf("only the first %d violations are listed", MAX_VIOLATIONS)});
        reading->done = true;
    }
    reading->done |= reading->verdict_only;
    return !reading->done;
}

void
doc_report_structure(DocReading *reading, const DocPath *path, const char *below, const char *code,
                     const char *format, ...)
{
    StringInfoData where;
    char *message;
    va_list arguments;

    if (!wants_description(reading))
        return;

    initStringInfo(&where);
    append_path(&where, path);
    appendStringInfoString(&where, below);

    va_start(arguments, format);
    message = text_formatted(format, arguments);
    va_end(arguments);

    keep(reading, (Violation){where.data, code, message,
                              reading->located ? location_in(*reading->located, path, below) : NULL});
}

bool
looks_like_json(Span text)
{
    size_t first = 0;
    size_t last = text.len;

    while (first < last && (uint8) text.data[first] <= ' ')
        first++;
    while (first < last && (uint8) text.data[last - 1] <= ' ')
        last--;
    return last - first >= 2 && ((text.data[first] == '{' && text.data[last - 1] == '}') ||
                                 (text.data[first] == '[' && text.data[last - 1] == ']'));
}

void
doc_report_misfit(DocReading *reading, const DocPath *path, const DocType *type, RawValue found,
                  const char *code)
{
    const char *shown;

    if (!wants_description(reading))
        return;

    /* A string in the place of a container may hold a whole document, token and all. */
    if (type->json >= RAW_ARRAY && found.type == RAW_STRING)
        shown =
            looks_like_json(raw_text(found)) ? "a string that holds JSON: it was encoded twice" : "a string";
    else if (type->secret && found.type == RAW_NUMBER)
        shown = "another number";
    else
        shown = type->secret ? describe_type(found.type) : describe_value(found);

    if (type->misfit_code && found.type != RAW_NULL)
        code = type->misfit_code;
    doc_report_structure(reading, path, "", code, "expected %s, found %s", type->expected, shown);
}

void
doc_report_broken_rule(DocReading *reading, const DocPath *path, const DocType *type, DocValue *found)
{
    if (strcmp(type->code, "bad_value") == 0)
        found->sound = false;
    else if (reading->structure_only)
        return;

    if (!wants_description(reading))
        return;
    if (type->json == RAW_ARRAY)
        doc_report_structure(reading, path, "", type->code, "expected %s, found " UINT64_FORMAT, type->demand,
                             found->u64);
    else
        doc_report_structure(reading, path, "", type->code, "expected %s, found %s", type->demand,
                             describe_value(found->raw));
}

void
doc_report_unknown_field(DocReading *reading, const DocPath *path, const DocShape *shape, RawValue object)
{
    Span absent[RAW_MAX_KEYS];
    int count = 0;
    const Span *meant;

    if (!wants_description(reading))
        return;
    for (int i = 0; i < shape->count; i++)
        if (raw_member(object, shape->fields[i].name).type == RAW_ABSENT)
            absent[count++] = shape->fields[i].name;

    meant = nearest_name(*path->key, absent, count);
    doc_report_structure(reading, path, "", "unknown_field", "unknown field %s%s", text_quoted(*path->key),
                         meant ? psprintf(": did you mean %s?", text_quoted(*meant)) : "");
}

int
errdetail_violations(const DocReading *reading)
{
    StringInfoData detail;
    ListCell *cell;

    initStringInfo(&detail);
    foreach (cell, reading->violations)
    {
        const Violation *violation = lfirst(cell);

        appendStringInfo(&detail, "%s%s: %s (%s)", detail.len > 0 ? "\n" : "",
                         text_clipped(span_of_cstring(violation->path), SHOWN_PATH_BYTES), violation->message,
                         violation->code);
    }
    errdetail_internal("%s", detail.data);
    return errhint("Fix the document at the listed paths.");
}

char *
doc_violation_count(const DocReading *reading)
{
    int count = list_length(reading->violations);

    if (count > MAX_VIOLATIONS)
        return psprintf("more than %d violations", MAX_VIOLATIONS);
    return psprintf("%d violation%s", count, count == 1 ? "" : "s");
}
