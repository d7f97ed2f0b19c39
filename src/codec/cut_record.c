/* Reading the bytes of a barrier record. */
#include "codec/cut_record.h"

#include "codec/big_endian.h"
#include "codec/utf8.h"

/* The fewest bytes that an item of each array takes. */
#define SMALLEST_TOPIC 6
#define SMALLEST_OFFSET 12
#define SMALLEST_MISSING 6

/* After the first fault every read returns zero, so callers check once per item. */
typedef struct Reader
{
    Span bytes;
    size_t at;
    CutFault *fault;
} Reader;

static inline bool
failed(const Reader *reader)
{
    return reader->fault->cause != NULL;
}

static void
fail(Reader *reader, size_t offset, const char *field, const char *cause)
{
    if (!failed(reader))
        *reader->fault = (CutFault){field, cause, offset};
    reader->at = reader->bytes.len;
}

static inline Span
read_bytes(Reader *reader, size_t len, const char *field)
{
    Span bytes = span_of(reader->bytes.data + reader->at, len);

    if (len > reader->bytes.len - reader->at)
    {
        fail(reader, reader->at, field, "is cut short: too few bytes are left");
        return span_of(bytes.data, 0);
    }
    reader->at += len;
    return bytes;
}

static inline uint64_t
read_integer(Reader *reader, int width, const char *field)
{
    Span bytes = read_bytes(reader, (size_t) width, field);

    return bytes.len == 0 ? 0 : big_endian_load((const uint8_t *) bytes.data, width);
}

static Span
read_string(Reader *reader, const char *field)
{
    size_t start = reader->at;
    int16_t len = (int16_t) read_integer(reader, 2, field);
    Span text;
    size_t valid;

    if (len < 0)
        fail(reader, start, field, "has a negative length");
    text = read_bytes(reader, len < 0 ? 0 : (size_t) len, field);
    valid = utf8_valid_length(text);
    if (valid < text.len)
        fail(reader, start + 2 + valid, field,
             text.data[valid] == 0 ? "holds U+0000, which PostgreSQL cannot store" : "is not UTF-8");
    return text;
}

static int32_t
read_count(Reader *reader, size_t smallest_item, const char *field)
{
    size_t start = reader->at;
    int32_t count = (int32_t) read_integer(reader, 4, field);

    if (count < 0)
        fail(reader, start, field, "is negative");
    else if ((size_t) count > (reader->bytes.len - reader->at) / smallest_item)
        fail(reader, start, field, "claims more items than fit: too few bytes are left");
    return failed(reader) ? 0 : count;
}

static Reader
begin(Span bytes, CutFault *fault)
{
    Reader reader = {bytes, 0, fault};

    *fault = (CutFault){0};
    if (read_integer(&reader, 2, "the version") != CUT_RECORD_VERSION)
        fail(&reader, 0, "the version", "is not 0");
    return reader;
}

static bool
end(Reader *reader)
{
    if (reader->at < reader->bytes.len)
        fail(reader, reader->at, "the last field", "is followed by bytes left over");
    return !failed(reader);
}

bool
cut_record_read_key(Span bytes, CutKey *key, CutFault *fault)
{
    Reader reader = begin(bytes, fault);

    key->kind = (int16_t) read_integer(&reader, 2, "the kind");
    key->group = read_string(&reader, "the group");
    key->epoch = (int64_t) read_integer(&reader, 8, "the epoch");
    return end(&reader);
}

static void
read_topic(Reader *reader, const CutVisitor *visitor)
{
    Span name = read_string(reader, "a topic");
    int32_t count = read_count(reader, SMALLEST_OFFSET, "a partition count");

    if (!failed(reader))
        visitor->topic(visitor->state, name);
    /* These items have one size, so the count has shown that they are all there. */
    for (; count > 0; count--)
    {
        int32_t partition = (int32_t) read_integer(reader, 4, "a partition");

        visitor->offset(visitor->state, partition, (int64_t) read_integer(reader, 8, "an offset"));
    }
}

static void
read_missing(Reader *reader, const CutVisitor *visitor)
{
    Span topic = read_string(reader, "a missing topic");
    int32_t partition = (int32_t) read_integer(reader, 4, "a missing partition");

    if (!failed(reader))
        visitor->missing(visitor->state, topic, partition);
}

bool
cut_record_read_value(Span bytes, CutHeader *header, const CutVisitor *visitor, CutFault *fault)
{
    Reader reader = begin(bytes, fault);
    uint64_t status;

    header->triggered_at = (int64_t) read_integer(&reader, 8, "triggered_at");
    header->completed_at = (int64_t) read_integer(&reader, 8, "completed_at");
    status = read_integer(&reader, 1, "the status");
    if (status > 1)
        fail(&reader, reader.at - 1, "the status", "is neither 0 (complete) nor 1 (partial)");
    header->partial = status == 1;

    for (int32_t n = read_count(&reader, SMALLEST_TOPIC, "the topic count"); n > 0 && !failed(&reader); n--)
        read_topic(&reader, visitor);
    for (int32_t n = read_count(&reader, SMALLEST_MISSING, "the missing count"); n > 0 && !failed(&reader);
         n--)
        read_missing(&reader, visitor);
    return end(&reader);
}
