/* A cut as a record's key and value. */
#include "postgres.h"

#include "libpq/pqformat.h"

#include "producer/krabka/cut.h"
#include "value/sql_function.h"

static void
raise_malformed(const char *part, const CutFault *fault)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
            errmsg("malformed cut record %s at byte offset %zu: %s %s", part, fault->offset, fault->field,
                   fault->cause));
}

static void
check_value_size(size_t size)
{
    if (size > MAX_CUT_RECORD_BYTES)
        ereport(
            ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("a cut record value must be at most %zu bytes, found %zu", MAX_CUT_RECORD_BYTES, size));
}

CutKey
cut_decode_key(Span bytes)
{
    CutKey key;
    CutFault fault;

    if (!cut_record_read_key(bytes, &key, &fault))
        raise_malformed("key", &fault);
    return key;
}

Cut
cut_decode_value(const CutKey *key, Span bytes)
{
    Cut cut = {.group = key->group, .epoch = key->epoch};
    CutVisitor visitor = {cut_add_topic, cut_add_offset, cut_add_missing, &cut};
    CutFault fault;

    check_value_size(bytes.len);
    if (!cut_record_read_value(bytes, &cut.header, &visitor, &fault))
        raise_malformed("value", &fault);
    cut_normalize(&cut);
    return cut;
}

SQL_FUNCTION(ckpt_cut_decode)
{
    CutKey key;
    Cut cut;

    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    key = cut_decode_key(span_of_datum(PG_GETARG_DATUM(0)));
    if (key.kind != CUT_RECORD_KIND || PG_ARGISNULL(1))
        PG_RETURN_NULL();
    cut = cut_decode_value(&key, span_of_datum(PG_GETARG_DATUM(1)));
    return cut_to_jsonb(&cut);
}

SQL_FUNCTION(ckpt_cut_key_decode)
{
    CutKey key = cut_decode_key(span_of_datum(PG_GETARG_DATUM(0)));

    result_begin(fcinfo);
    RESULT_ADD(some(Int16GetDatum(key.kind)), some_span(text_from_utf8(key.group)),
               some(Int64GetDatum(key.epoch)));
    PG_RETURN_VOID();
}

static void
send_string(StringInfo out, Span text)
{
    pq_sendint16(out, (uint16) text.len);
    pq_sendbytes(out, text.data, (int) text.len);
}

static bytea *
encode_key(const Cut *cut)
{
    StringInfoData out;

    pq_begintypsend(&out);
    pq_sendint16(&out, CUT_RECORD_VERSION);
    pq_sendint16(&out, CUT_RECORD_KIND);
    send_string(&out, cut->group);
    pq_sendint64(&out, (uint64) cut->epoch);
    return pq_endtypsend(&out);
}

static bytea *
encode_value(const Cut *cut)
{
    StringInfoData out;

    pq_begintypsend(&out);
    pq_sendint16(&out, CUT_RECORD_VERSION);
    pq_sendint64(&out, (uint64) cut->header.triggered_at);
    pq_sendint64(&out, (uint64) cut->header.completed_at);
    pq_sendint8(&out, cut->header.partial);

    pq_sendint32(&out, cut->topic_count);
    for (uint32 i = 0; i < cut->topic_count; i++)
    {
        const CutTopic *topic = &cut->topics[i];

        send_string(&out, topic->name);
        pq_sendint32(&out, topic->count);
        for (uint32 j = topic->first; j < topic->first + topic->count; j++)
        {
            pq_sendint32(&out, (uint32) cut->offsets[j].partition);
            pq_sendint64(&out, (uint64) cut->offsets[j].offset);
        }
    }
    pq_sendint32(&out, cut->missing_count);
    for (uint32 i = 0; i < cut->missing_count; i++)
    {
        send_string(&out, cut->missing[i].topic);
        pq_sendint32(&out, (uint32) cut->missing[i].partition);
    }
    check_value_size((size_t) out.len - VARHDRSZ);
    return pq_endtypsend(&out);
}

SQL_FUNCTION(ckpt_cut_encode)
{
    Cut cut = cut_from_jsonb(raw_of_jsonb(PG_GETARG_DATUM(0)));

    result_begin(fcinfo);
    RESULT_ADD(some_pointer(encode_key(&cut)), some_pointer(encode_value(&cut)));
    PG_RETURN_VOID();
}
