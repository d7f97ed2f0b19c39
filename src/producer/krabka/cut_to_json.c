/* Writing a cut as jsonb. */
#include "postgres.h"

#include "utils/builtins.h"

#include "producer/krabka/cut.h"
#include "value/raw_write.h"
#include "value/text.h"

/* Two entries, a partition of five digits and an offset of twelve, with padding. */
#define USUAL_OFFSET_BYTES 26
#define USUAL_HEADER_BYTES 1000

static Span
partition_text(int32 partition, char buffer[PARTITION_CHARS])
{
    return span_of(buffer, (size_t) pg_ltoa(partition, buffer));
}

static int
compare_partition_keys(const void *a, const void *b, void *unused pg_attribute_unused())
{
    char a_text[PARTITION_CHARS];
    char b_text[PARTITION_CHARS];

    return raw_key_order(partition_text(((const CutOffset *) a)->partition, a_text),
                         partition_text(((const CutOffset *) b)->partition, b_text));
}

static int
compare_topic_keys(const void *a, const void *b, void *unused pg_attribute_unused())
{
    return raw_key_order(((const CutTopic *) a)->name, ((const CutTopic *) b)->name);
}

static void
write_partitions(RawWriter *parent, const CutOffset *offsets, uint32 count)
{
    RawWriter object = raw_begin_child(parent, RAW_OBJECT, count);
    char text[PARTITION_CHARS];

    /* From 0 up, the order of the numbers is also that of their keys. */
    if (count > 0 && offsets[0].partition < 0)
    {
        CutOffset *sorted = memcpy(palloc(count * sizeof *sorted), offsets, count * sizeof *sorted);

        qsort_interruptible(sorted, count, sizeof *sorted, compare_partition_keys, NULL);
        offsets = sorted;
    }
    for (uint32 i = 0; i < count; i++)
        raw_write_string(&object, partition_text(offsets[i].partition, text));
    for (uint32 i = 0; i < count; i++)
        raw_write_integer(&object, offsets[i].offset);
    raw_end_child(&object);
}

/* The topics with their names in the database's encoding, in the order of those as keys. */
static CutTopic *
topics_as_keys(const Cut *cut)
{
    CutTopic *topics = palloc(cut->topic_count * sizeof *topics);

    for (uint32 i = 0; i < cut->topic_count; i++)
    {
        topics[i] = cut->topics[i];
        topics[i].name = text_from_utf8(topics[i].name);
    }
    qsort_interruptible(topics, cut->topic_count, sizeof *topics, compare_topic_keys, NULL);

    /* EUC_JP, for one, has a single character for U+00A6 and U+FFE4. */
    for (uint32 i = 1; i < cut->topic_count; i++)
        if (span_equal(topics[i].name, topics[i - 1].name))
            ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
                    errmsg("two topics of the cut are both %s in the database's encoding",
                           text_quoted(topics[i].name)),
                    errhint("Use a UTF8 database."));
    return topics;
}

static void
write_offsets(RawWriter *parent, const Cut *cut)
{
    const CutTopic *topics = topics_as_keys(cut);
    RawWriter object = raw_begin_child(parent, RAW_OBJECT, cut->topic_count);

    for (uint32 i = 0; i < cut->topic_count; i++)
        raw_write_string(&object, topics[i].name);
    for (uint32 i = 0; i < cut->topic_count; i++)
        write_partitions(&object, topics[i].count > 0 ? cut->offsets + topics[i].first : NULL,
                         topics[i].count);
    raw_end_child(&object);
}

static void
write_missing(RawWriter *parent, const Cut *cut)
{
    RawWriter list = raw_begin_child(parent, RAW_ARRAY, cut->missing_count);

    for (uint32 i = 0; i < cut->missing_count; i++)
    {
        RawWriter pair = raw_begin_child(&list, RAW_OBJECT, 2);

        raw_write_string(&pair, span_of_cstring("topic"));
        raw_write_string(&pair, span_of_cstring("partition"));
        raw_write_string(&pair, text_from_utf8(cut->missing[i].topic));
        raw_write_integer(&pair, cut->missing[i].partition);
        raw_end_child(&pair);
    }
    raw_end_child(&list);
}

Datum
cut_to_jsonb(const Cut *cut)
{
    static const char *const keys[] = {"epoch",   "group",        "status",      "missing",
                                       "offsets", "completed_at", "triggered_at"};
    RawWriter root = raw_begin_document(RAW_OBJECT, lengthof(keys),
                                        USUAL_HEADER_BYTES + (size_t) cut->offset_count * USUAL_OFFSET_BYTES);

    for (size_t i = 0; i < lengthof(keys); i++)
        raw_write_string(&root, span_of_cstring(keys[i]));
    raw_write_integer(&root, cut->epoch);
    raw_write_string(&root, text_from_utf8(cut->group));
    raw_write_string(&root, span_of_cstring(cut_statuses[cut->header.partial]));
    write_missing(&root, cut);
    write_offsets(&root, cut);
    raw_write_integer(&root, cut->header.completed_at);
    raw_write_integer(&root, cut->header.triggered_at);
    return raw_end_document(&root);
}
