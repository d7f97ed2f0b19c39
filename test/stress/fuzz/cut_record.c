/* What a cut record's reader reports encodes to the same bytes again, and a fault lies within the input. */
#include "target.h"

#include "codec/big_endian.h"
#include "codec/cut_record.h"

#define HEADER_BYTES 19

/* Each count is where that of an open array stands. */
typedef struct Writer
{
    uint8_t *at;
    uint8_t *topic_count;
    uint8_t *partition_count;
    uint8_t *missing_count;
} Writer;

static uint8_t *
open_array(Writer *writer)
{
    writer->at = big_endian_store(writer->at, 0, 4);
    return writer->at - 4;
}

static void
count_item(uint8_t *count)
{
    big_endian_store(count, big_endian_load(count, 4) + 1, 4);
}

static uint8_t *
write_string(uint8_t *at, Span text)
{
    return (uint8_t *) memcpy(big_endian_store(at, text.len, 2), text.data, text.len) + text.len;
}

static void
write_topic(void *state, Span name)
{
    Writer *writer = state;

    count_item(writer->topic_count);
    writer->at = write_string(writer->at, name);
    writer->partition_count = open_array(writer);
}

static void
write_offset(void *state, int32_t partition, int64_t offset)
{
    Writer *writer = state;

    count_item(writer->partition_count);
    writer->at =
        big_endian_store(big_endian_store(writer->at, (uint32_t) partition, 4), (uint64_t) offset, 8);
}

static void
write_missing(void *state, Span topic, int32_t partition)
{
    Writer *writer = state;

    if (writer->missing_count == NULL)
        writer->missing_count = open_array(writer);
    count_item(writer->missing_count);
    writer->at = big_endian_store(write_string(writer->at, topic), (uint32_t) partition, 4);
}

static bool
reads_as_value(Span input, uint8_t *copy, CutFault *fault)
{
    Writer writer = {copy + HEADER_BYTES, NULL, NULL, NULL};
    CutVisitor visitor = {write_topic, write_offset, write_missing, &writer};
    CutHeader header;

    writer.topic_count = open_array(&writer);
    if (!cut_record_read_value(input, &header, &visitor, fault))
        return false;
    if (writer.missing_count == NULL)
        open_array(&writer);
    big_endian_store(copy, CUT_RECORD_VERSION, 2);
    big_endian_store(copy + 2, (uint64_t) header.triggered_at, 8);
    big_endian_store(copy + 10, (uint64_t) header.completed_at, 8);
    big_endian_store(copy + 18, header.partial, 1);
    assert(span_equal(span_of(copy, (size_t) (writer.at - copy)), input));
    return true;
}

static bool
reads_as_key(Span input, uint8_t *copy, CutFault *fault)
{
    CutKey key;
    uint8_t *at;

    if (!cut_record_read_key(input, &key, fault))
        return false;
    at = big_endian_store(big_endian_store(copy, CUT_RECORD_VERSION, 2), (uint16_t) key.kind, 2);
    at = big_endian_store(write_string(at, key.group), (uint64_t) key.epoch, 8);
    assert(span_equal(span_of(copy, (size_t) (at - copy)), input));
    return true;
}

static void
check(bool (*reads)(Span, uint8_t *, CutFault *), Span input)
{
    uint8_t *copy = malloc(input.len + HEADER_BYTES + 4);
    CutFault fault;

    if (!reads(input, copy, &fault))
        assert(fault.field != NULL && fault.cause != NULL && fault.offset <= input.len);
    else
        assert(!reads(span_of(input.data, input.len - 1), copy, &fault));
    free(copy);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check(reads_as_key, span_of(data, size));
    check(reads_as_value, span_of(data, size));
    return 0;
}
