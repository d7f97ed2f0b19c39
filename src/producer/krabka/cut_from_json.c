/* Reading a cut from jsonb: the kind "cut". */
#include "postgres.h"

#include "utils/builtins.h"

#include "producer/krabka/cut.h"
#include "value/text.h"

static bool
fits_record(Span name)
{
    return text_to_utf8(name).len <= PG_INT16_MAX;
}

/* An i32 exactly as pg_ltoa writes it. */
static bool
read_partition(Span text, int32 *partition)
{
    bool negative = text.len > 0 && text.data[0] == '-';
    int64 value = 0;

    if (text.len == (size_t) negative || text.len >= PARTITION_CHARS ||
        (text.data[negative] == '0' && text.len > 1))
        return false;
    for (size_t i = negative; i < text.len; i++)
    {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        value = value * 10 + (text.data[i] - '0');
    }
    value = negative ? -value : value;
    *partition = (int32) value;
    return value >= PG_INT32_MIN && value <= PG_INT32_MAX;
}

static bool
is_partition(Span text)
{
    int32 partition;

    return read_partition(text, &partition);
}

const char *const cut_statuses[] = {"complete", "partial", NULL};

static const DocType name_type = {DOC_STRING, .code = "bad_value", .demand = "at most 32767 bytes",
                                  .accepts = fits_record, .schema = "\"maxLength\": 32767"};
static const DocType partition_type = {
    DOC_STRING, .code = "bad_value", .demand = "a partition from -2^31 to 2^31-1 in plain decimal",
    .accepts = is_partition,
    .schema =
        "\"pattern\": "
        "\"^(0|-2147483648|-?([1-9][0-9]{0,8}|1[0-9]{9}|20[0-9]{8}|21[0-3][0-9]{7}|214[0-6][0-9]{6}|"
        "2147[0-3][0-9]{5}|21474[0-7][0-9]{4}|214748[0-2][0-9]{3}|2147483[0-5][0-9]{2}|21474836[0-3][0-9]|"
        "214748364[0-7]))$\""};
static const DocType status_type = {DOC_STRING, .code = "bad_value", .demand = "\"complete\" or \"partial\"",
                                    .words = cut_statuses};
static const DocType partitions_type = {DOC_MAP(partition_type, doc_i64)};
static const DocType offsets_type = {DOC_MAP(name_type, partitions_type)};

typedef struct MissingDoc
{
    DocValue self, topic, partition;
} MissingDoc;

static const DocField missing_fields[] = {
    DOC_FIELD("topic", name_type, MissingDoc, topic),
    DOC_FIELD("partition", doc_i32, MissingDoc, partition),
};
static const DocType missing_type = DOC_OBJECT(MissingDoc, missing_fields);
static const DocType missing_list = {DOC_LIST(missing_type)};

typedef struct CutDoc
{
    DocValue self, group, epoch, triggered_at, completed_at, status, offsets, missing;
} CutDoc;

/* The context of a reading, if any, is the Cut to fill. */
static inline Cut *
cut_to_fill(const DocReading *reading)
{
    return reading->invalid ? NULL : reading->context;
}

static void
walk_offsets(DocReading *reading, const DocPath *path, const char *name, const DocValue *offsets)
{
    DocItems topics;
    DocValue topic;

    doc_begin_items(&topics, reading, path, name, &offsets_type, offsets);
    while (doc_next_item(&topics, &topic))
    {
        DocItems partitions;
        DocValue offset;
        int32 partition;

        /* Each violation below would copy this overlong name into its path. */
        if (!topics.key_sound)
            continue;
        if (cut_to_fill(reading))
            cut_add_topic(reading->context, text_to_utf8(topics.key));
        doc_begin_items(&partitions, reading, &topics.path, NULL, &partitions_type, &topic);
        while (doc_next_item(&partitions, &offset))
            if (cut_to_fill(reading) && read_partition(partitions.key, &partition))
                cut_add_offset(reading->context, partition, offset.i64);
    }
}

static void
cut_rule(DocReading *reading, const DocPath *path, const void *object)
{
    const CutDoc *doc = object;
    DocItems items;
    MissingDoc missing;

    walk_offsets(reading, path, "offsets", &doc->offsets);
    doc_begin_items(&items, reading, path, "missing", &missing_list, &doc->missing);
    while (doc_next_item(&items, &missing))
        if (cut_to_fill(reading))
            cut_add_missing(reading->context, text_to_utf8(doc_text(&missing.topic)),
                            (int32) missing.partition.i64);
}

static const DocField cut_fields[] = {
    DOC_FIELD("group", name_type, CutDoc, group),
    DOC_FIELD("epoch", doc_i64, CutDoc, epoch),
    DOC_FIELD("triggered_at", doc_i64, CutDoc, triggered_at),
    DOC_FIELD("completed_at", doc_i64, CutDoc, completed_at),
    DOC_FIELD("status", status_type, CutDoc, status),
    DOC_FIELD("offsets", offsets_type, CutDoc, offsets),
    DOC_FIELD("missing", missing_list, CutDoc, missing),
};
const DocType cut_type = DOC_OBJECT(CutDoc, cut_fields, .rule = cut_rule);

Cut
cut_from_jsonb(RawValue document)
{
    Cut cut = {0};
    CutDoc doc;

    doc_read_valid("cut", &cut_type, document, &doc, &cut);
    cut.group = text_to_utf8(doc_text(&doc.group));
    cut.epoch = doc.epoch.i64;
    cut.header = (CutHeader){doc.triggered_at.i64, doc.completed_at.i64, doc.status.u64 != 0};
    cut_normalize(&cut);
    return cut;
}

RawValue
cut_valid_offsets(RawValue document)
{
    CutDoc doc;

    doc_read_valid("cut", &cut_type, document, &doc, NULL);
    return doc.offsets.raw;
}

void
cut_require_positions(RawValue document)
{
    DocReading reading = {0};
    DocValue positions;

    doc_walk(&reading, NULL, &offsets_type, document, &positions);
    walk_offsets(&reading, NULL, NULL, &positions);
    doc_require_valid(&reading, "positions");
}

bool
cut_find_offset(RawValue partitions, int32 partition, int64 *offset)
{
    char name[PARTITION_CHARS];
    RawValue found = raw_member(partitions, span_of(name, (size_t) pg_ltoa(partition, name)));
    RawInteger integer;

    if (found.type != RAW_NUMBER)
        return false;
    raw_integer(found, &integer);
    *offset = (int64) (integer.negative ? 0 - integer.magnitude : integer.magnitude);
    return true;
}
