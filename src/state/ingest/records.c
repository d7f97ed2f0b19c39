/* Finding the records of a call, and naming their origins. */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "state/ingest/records.h"
#include "value/grow.h"
#include "value/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SHOWN_ORIGIN_BYTES 1000

/* deconstruct_array leaves 0 for each NULL. */
static Datum *
items_of(Datum array, Oid type, uint32 *count)
{
    Datum *items;
    bool *nulls;
    int found;

    deconstruct_array(DatumGetArrayTypeP(array), type, -1, false, TYPALIGN_INT, &items, &nulls, &found);
    pfree(nulls);
    *count = (uint32) found;
    return items;
}

static Span
span_of_item(Datum item)
{
    return item != 0 ? span_of_datum(item) : span_of(NULL, 0);
}

Records
records_of_array(Datum array, NullableDatum origins)
{
    Records records = {0};
    uint32 origin_count;

    records.items = items_of(array, BYTEAOID, &records.count);
    if (origins.isnull)
        return records;
    records.origins = items_of(origins.value, TEXTOID, &origin_count);
    if (origin_count != records.count)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("origins must have one item for each record, found %u for %u", origin_count,
                       records.count));
    return records;
}

Records
records_of_lines(Span lines, NullableDatum origin, int64 first_line)
{
    Records records = {.text = lines.data, .first_line = first_line};
    size_t at = span_starts_with(lines, span_of_cstring(BYTE_ORDER_MARK)) ? strlen(BYTE_ORDER_MARK) : 0;

    if (!origin.isnull)
        records.file = span_of_cstring(psprintf("%s:", TextDatumGetCString(origin.value)));
    for (;; records.count++)
    {
        const char *line_break;

        records.starts = grow_array(records.starts, records.count, sizeof *records.starts);
        records.starts[records.count] = (uint32) at;
        if (at >= lines.len)
            return records;
        line_break = memchr(lines.data + at, '\n', lines.len - at);
        at = (line_break != NULL ? (size_t) (line_break - lines.data) : lines.len) + 1;
    }
}

bool
record_at(const Records *records, uint32 number, Span *bytes)
{
    if (records->starts == NULL)
    {
        *bytes = span_of_item(records->items[number]);
        return true;
    }
    *bytes = span_of(records->text + records->starts[number],
                     records->starts[number + 1] - records->starts[number] - 1);
    if (bytes->len > 0 && bytes->data[bytes->len - 1] == '\r')
        bytes->len--;
    for (size_t i = 0; i < bytes->len; i++)
        if (bytes->data[i] != ' ' && bytes->data[i] != '\t' && bytes->data[i] != '\r')
            return true;
    return false;
}

Span
record_origin(const Records *records, uint32 number)
{
    Span file = records->file;
    char *origin;

    if (file.data == NULL)
        return span_of_item(records->origins != NULL ? records->origins[number] : 0);
    origin = memcpy(palloc(file.len + MAXINT8LEN + 1), file.data, file.len);
    return span_of(origin, file.len + (size_t) pg_lltoa(records->first_line + number, origin + file.len));
}

Span
records_common_origin(const Records *records)
{
    Span common = records->file;

    for (uint32 i = 0; records->origins != NULL && i < records->count; i++)
    {
        Span origin = span_of_item(records->origins[i]);

        if (common.data == NULL)
            common = origin;
        else if (origin.data != NULL && !span_starts_with(origin, common))
        {
            size_t shared = 0;

            while (shared < origin.len && origin.data[shared] == common.data[shared])
                shared++;
            common.len = shared;
        }
    }
    return common;
}

char *
record_name(const Records *records, uint32 number)
{
    Span origin = record_origin(records, number);

    if (origin.data != NULL)
        return text_clipped(origin, SHOWN_ORIGIN_BYTES);
    return records->starts != NULL ? psprintf("line " INT64_FORMAT, records->first_line + number)
                                   : psprintf("record %u", number + 1);
}
