/* Chain records and stamps, and the pure functions on them. */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/json.h"

#include "codec/big_endian.h"
#include "producer/krabka/chain.h"
#include "value/digest.h"
#include "value/json.h"
#include "value/sql_function.h"

const uint8 chain_start[SHA256_BYTES] = {0};

static bool
is_uuid(Span text)
{
    uint8 uuid[UUID_BYTES];

    return uuid_read(text, uuid);
}

static bool
is_head(Span text)
{
    uint8 head[SHA256_BYTES];

    return hex_read(text, head, sizeof head);
}

#define HYPHENATED "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"

static const DocType version_type = {RAW_NUMBER, "the integer 0", .misfit_code = "unsupported_version"};
static const DocType uuid_type = {DOC_STRING, .code = "bad_value", .demand = "a UUID", .accepts = is_uuid,
                                  .schema = "\"pattern\": \"^((urn:uuid:)?" HYPHENATED "|[{]" HYPHENATED
                                            "[}]|[0-9A-Fa-f]{32})$\""};
static const DocType head_type = {DOC_STRING, .code = "bad_value", .demand = "64 hex digits",
                                  .accepts = is_head, .schema = "\"pattern\": \"^[0-9A-Fa-f]{64}$\""};

typedef struct RecordDoc
{
    DocValue self, epoch_id, seq, prev_head, version, head, manifest_version_id;
} RecordDoc;

#define STAMP_FIELDS                                                                                         \
    DOC_FIELD("epoch_id", uuid_type, RecordDoc, epoch_id), DOC_FIELD("seq", doc_u64, RecordDoc, seq),        \
        DOC_FIELD("prev_head", head_type, RecordDoc, prev_head)

static const DocField stamp_fields[] = {STAMP_FIELDS};
static const DocType stamp_type = DOC_OBJECT(RecordDoc, stamp_fields);

static const DocField record_fields[] = {
    DOC_FIELD("version", version_type, RecordDoc, version),
    STAMP_FIELDS,
    DOC_OPTIONAL("head", head_type, RecordDoc, head),
    DOC_OPTIONAL("manifest_version_id", doc_string, RecordDoc, manifest_version_id),
};
const DocType chain_record_type = DOC_OBJECT(RecordDoc, record_fields);

static ChainRecord
read_record(const char *what, const DocType *type, RawValue document)
{
    RecordDoc doc = {0};
    ChainRecord record = {0};

    doc_read_valid(what, type, document, &doc, NULL);
    uuid_read(doc_text(&doc.epoch_id), record.epoch_id);
    record.seq = doc.seq.u64;
    hex_read(doc_text(&doc.prev_head), record.prev_head, SHA256_BYTES);
    record.has_head = hex_read(doc_text(&doc.head), record.head, SHA256_BYTES);
    record.manifest_version_id = doc_text(&doc.manifest_version_id);
    return record;
}

ChainRecord
chain_record_from_jsonb(RawValue document)
{
    return read_record("chain_record", &chain_record_type, document);
}

Datum
chain_record_to_jsonb(const ChainRecord *record)
{
    Span version_id = record->manifest_version_id;

    return JSON_OBJECT_OF({"version", json_u64(0)}, {"epoch_id", json_uuid(record->epoch_id)},
                          {"seq", json_u64(record->seq)},
                          {"prev_head", json_hex(record->prev_head, SHA256_BYTES)},
                          {"head", record->has_head ? json_hex(record->head, SHA256_BYTES) : json_null()},
                          {"manifest_version_id", json_optional_string(version_id)});
}

Datum
chain_stamp(const uint8 *epoch_id, uint64 seq, const uint8 *prev_head)
{
    return JSON_OBJECT_OF({"epoch_id", json_uuid(epoch_id)}, {"seq", json_u64(seq)},
                          {"prev_head", json_hex(prev_head, SHA256_BYTES)});
}

Datum
chain_record_next_stamp(const ChainRecord *receipt)
{
    return chain_stamp(receipt->epoch_id, receipt->seq + 1, receipt->head);
}

void
chain_head(const uint8 *prev_head, uint64 seq, Span body, uint8 head[SHA256_BYTES])
{
    uint8 link[SHA256_BYTES + 8];

    memcpy(link, prev_head, SHA256_BYTES);
    big_endian_store(link + SHA256_BYTES, seq, 8);
    sha256_begin();
    sha256_add(link, sizeof link);
    digest_add(body);
    digest_end(head);
}

SQL_FUNCTION(ckpt_chain_record_decode)
{
    ChainRecord record;
    ChainFault fault;
    ChainDecoding decoding = chain_record_decode(span_of_datum(PG_GETARG_DATUM(0)), &record, &fault);

    if (decoding == CHAIN_MALFORMED)
        ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
                errmsg("malformed chain record metadata at byte offset %zu: %s", fault.offset, fault.cause));
    if (decoding == CHAIN_UNVERSIONED)
        ereport(ERROR, errcode(ERRCODE_INCOMPATIBLE),
                errmsg("the chain record has no version, expected version 0"),
                errhint("The metadata may be another backend's."));
    if (decoding == CHAIN_UNKNOWN_VERSION)
        ereport(ERROR, errcode(ERRCODE_INCOMPATIBLE),
                errmsg("the chain record has an unknown version, expected version 0"),
                errhint("Upgrade ckpt to a release that reads it."));
    return chain_record_to_jsonb(&record);
}

/* PostgreSQL escapes a string exactly as the producer does. */
static void
append_string_member(StringInfo out, const char *name, JsonbValue value)
{
    appendStringInfo(out, ",\"%s\":", name);
    if (value.val.string.val == NULL)
        appendStringInfoString(out, "null");
    else
        escape_json(out, pnstrdup(value.val.string.val, value.val.string.len));
}

SQL_FUNCTION(ckpt_chain_record_encode)
{
    ChainRecord record = chain_record_from_jsonb(raw_of_jsonb(PG_GETARG_DATUM(0)));
    StringInfoData out;

    initStringInfo(&out);
    appendStringInfoString(&out, "{\"version\":0");
    append_string_member(&out, "epoch_id", json_uuid(record.epoch_id));
    appendStringInfo(&out, ",\"seq\":" UINT64_FORMAT, record.seq);
    append_string_member(&out, "prev_head", json_hex(record.prev_head, SHA256_BYTES));
    append_string_member(
        &out, "head", record.has_head ? json_hex(record.head, SHA256_BYTES) : json_string(span_of(NULL, 0)));
    append_string_member(&out, "manifest_version_id", json_string(record.manifest_version_id));
    appendStringInfoChar(&out, '}');
    return span_to_datum(text_to_utf8(span_of(out.data, (size_t) out.len)));
}

SQL_FUNCTION(ckpt_chain_request)
{
    ChainRecord request;

    doc_prepare(&stamp_type);
    request = read_record("stamp", &stamp_type, raw_of_jsonb(PG_GETARG_DATUM(0)));
    return chain_record_to_jsonb(&request);
}

SQL_FUNCTION(ckpt_chain_receipt)
{
    ChainRecord record;

    if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
        PG_RETURN_NULL();
    record = chain_record_from_jsonb(raw_of_jsonb(PG_GETARG_DATUM(0)));
    record.has_head = true;
    memcpy(record.head, sha256_argument(PG_GETARG_DATUM(1), "head"), SHA256_BYTES);
    if (!PG_ARGISNULL(2))
        record.manifest_version_id = span_of_datum(PG_GETARG_DATUM(2));
    return chain_record_to_jsonb(&record);
}

SQL_FUNCTION(ckpt_chain_record_next)
{
    ChainRecord record = chain_record_from_jsonb(raw_of_jsonb(PG_GETARG_DATUM(0)));

    if (!chain_record_has_next(&record))
        PG_RETURN_NULL();
    return chain_record_next_stamp(&record);
}

SQL_FUNCTION(ckpt_chain_head)
{
    const uint8 *prev_head = sha256_argument(PG_GETARG_DATUM(0), "prev_head");
    uint64 seq = u64_argument(PG_GETARG_DATUM(1), "seq", 0);
    uint8 head[SHA256_BYTES];

    chain_head(prev_head, seq, span_of_datum(PG_GETARG_DATUM(2)), head);
    return span_to_datum(span_of(head, sizeof head));
}
