/* A cut in memory. */
#include "postgres.h"

#include "producer/krabka/cut.h"
#include "value/grow.h"

void
cut_add_topic(void *state, Span name)
{
    Cut *cut = state;

    cut->topics = grow_array(cut->topics, cut->topic_count, sizeof(CutTopic));
    cut->topics[cut->topic_count++] = (CutTopic){name, cut->offset_count, 0};
}

void
cut_add_offset(void *state, int32 partition, int64 offset)
{
    Cut *cut = state;

    cut->offsets = grow_array(cut->offsets, cut->offset_count, sizeof(CutOffset));
    cut->offsets[cut->offset_count] = (CutOffset){partition, cut->offset_count, offset};
    cut->offset_count++;
    cut->topics[cut->topic_count - 1].count++;
}

void
cut_add_missing(void *state, Span topic, int32 partition)
{
    Cut *cut = state;

    cut->missing = grow_array(cut->missing, cut->missing_count, sizeof(CutMissing));
    cut->missing[cut->missing_count++] = (CutMissing){topic, partition};
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int
compare_topics(const void *a, const void *b, void *unused pg_attribute_unused())
{
    return span_compare(((const CutTopic *) a)->name, ((const CutTopic *) b)->name);
}

static int
compare_offsets(const void *left, const void *right, void *unused pg_attribute_unused())
{
    const CutOffset *a = left;
    const CutOffset *b = right;

    return a->partition != b->partition ? COMPARE(a->partition, b->partition)
                                        : COMPARE(a->arrival, b->arrival);
}

static int
compare_missing(const void *left, const void *right, void *unused pg_attribute_unused())
{
    const CutMissing *a = left;
    const CutMissing *b = right;
    int order = span_compare(a->topic, b->topic);

    return order != 0 ? order : COMPARE(a->partition, b->partition);
}

/* Sorts by partition and keeps the last of each. Returns how many are left. */
static uint32
normalize_offsets(CutOffset *offsets, uint32 count)
{
    uint32 kept = 0;

    qsort_interruptible(offsets, count, sizeof *offsets, compare_offsets, NULL);
    for (uint32 i = 0; i < count; i++)
        if (i + 1 == count || offsets[i + 1].partition != offsets[i].partition)
            offsets[kept++] = offsets[i];
    return kept;
}

static bool
has_repeated_topic(const Cut *cut)
{
    for (uint32 i = 1; i < cut->topic_count; i++)
        if (span_equal(cut->topics[i].name, cut->topics[i - 1].name))
            return true;
    return false;
}

/* Joins the runs of offsets that sorted topics of one name have. */
static void
merge_topics(Cut *cut)
{
    CutOffset *merged = palloc_extended(cut->offset_count * sizeof *merged, MCXT_ALLOC_HUGE);
    uint32 topics = 0;
    uint32 offsets = 0;

    for (uint32 i = 0; i < cut->topic_count;)
    {
        CutTopic topic = {cut->topics[i].name, offsets, 0};

        for (; i < cut->topic_count && span_equal(cut->topics[i].name, topic.name); i++)
            for (uint32 j = 0; j < cut->topics[i].count; j++)
                merged[offsets + topic.count++] = cut->offsets[cut->topics[i].first + j];
        offsets += topic.count;
        cut->topics[topics++] = topic;
    }
    cut->offsets = merged;
    cut->topic_count = topics;
}

static void
normalize_topics(Cut *cut)
{
    qsort_interruptible(cut->topics, cut->topic_count, sizeof(CutTopic), compare_topics, NULL);
    if (has_repeated_topic(cut))
        merge_topics(cut);
    for (CutTopic *topic = cut->topics; topic < cut->topics + cut->topic_count; topic++)
        if (topic->count > 1)
            topic->count = normalize_offsets(cut->offsets + topic->first, topic->count);
}

static void
normalize_missing(Cut *cut)
{
    uint32 kept = 1;

    qsort_interruptible(cut->missing, cut->missing_count, sizeof(CutMissing), compare_missing, NULL);
    for (uint32 i = 1; i < cut->missing_count; i++)
        if (compare_missing(&cut->missing[i], &cut->missing[kept - 1], NULL) != 0)
            cut->missing[kept++] = cut->missing[i];
    cut->missing_count = kept;
}

void
cut_normalize(Cut *cut)
{
    if (cut->topic_count > 0)
        normalize_topics(cut);
    if (cut->missing_count > 0)
        normalize_missing(cut);
}
