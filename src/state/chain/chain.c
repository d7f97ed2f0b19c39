/* Appending to a chain, and verifying it. */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/uuid.h"

#include "gate/gate.h"
#include "kind/kinds.h"
#include "producer/krabka/chain.h"
#include "state/chain/chain.h"
#include "store/scratch.h"
#include "value/json.h"

#define BY_PREV_HEAD 1

Table chain_table = {
    "chain_data",
    {
        [CHAIN_KEY] = {"key", TEXTOID},
        [CHAIN_SEQ] = {"seq", NUMERICOID},
        [CHAIN_EPOCH] = {"epoch_id", UUIDOID},
        [CHAIN_PREV_HEAD] = {"prev_head", BYTEAOID},
        [CHAIN_HEAD] = {"head", BYTEAOID},
        [CHAIN_BODY] = {"body", BYTEAOID},
        [CHAIN_APPENDED_AT] = {"appended_at", TIMESTAMPTZOID},
    },
    {{2, {CHAIN_KEY, CHAIN_SEQ}}, [BY_PREV_HEAD] = {2, {CHAIN_KEY, CHAIN_PREV_HEAD}}},
    .written_under_key = true,
};

static Span
head_span(const uint8 *head)
{
    return span_of(head, SHA256_BYTES);
}

static char *
describe_head(Span head)
{
    char *digits = palloc0(SHA256_CHARS + 1);

    hex_write((const uint8 *) head.data, Min(head.len, SHA256_BYTES), digits);
    return digits;
}

bool
chain_find_last(const Key *key, Row *last)
{
    return store_find(key->call, &(Range){&chain_table, 1, {key->datum}, .backwards = true}, last);
}

void
chain_raise_missing(const Key *key)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("key %s has no chain", text_quoted(key->name)),
            errhint("The view ckpt.status shows each key's chain_length."));
}

void
chain_add_entry(Key *key, Span body, Row *entry)
{
    Row last;
    bool is_first = !chain_find_last(key, &last);
    uint64 seq = is_first ? 0 : row_u64(&last, CHAIN_SEQ) + 1;
    const uint8 *prev_head = is_first ? chain_start : row_sha256(&last, CHAIN_HEAD);
    Datum epoch_id = is_first ? DirectFunctionCall1(gen_random_uuid, 0) : row_get(&last, CHAIN_EPOCH);
    uint8 head[SHA256_BYTES];

    chain_head(prev_head, seq, body, head);
    ROW_BUILD(entry, &chain_table, some(key->datum), some_u64(seq), some(epoch_id),
              some_span(head_span(prev_head)), some_span(head_span(head)), some_span(body), some_now());
    store_insert(key->call, entry);
    row_set(&key->row, KEY_CHAIN_LENGTH, some(Int64GetDatum((int64) (seq + 1))));
}

/*
 * False if expected_head is the current head. True, with the entry, if this very append has been made before.
 * Otherwise it raises KP002.
 */
static bool
find_retry(const Key *key, const uint8 *expected_head, Span body, Row *entry)
{
    Span expected = head_span(expected_head);
    Span current = chain_find_last(key, entry) ? row_span(entry, CHAIN_HEAD) : head_span(chain_start);

    if (span_equal(current, expected))
        return false;
    if (!store_find(key->call,
                    &(Range){&chain_table, 2, {key->datum, span_to_datum(expected)}, .index = BY_PREV_HEAD},
                    entry) ||
        !span_equal(row_span(entry, CHAIN_BODY), body))
        ereport(ERROR, errcode(ERRCODE_CONFLICT), errkey(key->name),
                errmsg("the chain of key %s has the head %s, expected %s", text_quoted(key->name),
                       describe_head(current), describe_head(expected)),
                errhint("Read its newest entry with ckpt.chain_last, and append again."));
    return true;
}

static const uint8 *
optional_head_argument(FunctionCallInfo fcinfo, int number)
{
    return PG_ARGISNULL(number) ? NULL : sha256_argument(PG_GETARG_DATUM(number), "expected_head");
}

SQL_FUNCTION(ckpt_chain_append)
{
    Call call;
    Key key;
    Span name;
    Datum manifest;
    uint64 token;
    const uint8 *expected_head;
    Span body;
    Row entry;
    bool is_retry;

    call_begin(&call, "chain_append", fcinfo);
    name = key_argument(&call, 0);
    manifest = storable_argument(required_argument(&call, 1, "manifest"), "chain entry", name);
    token = optional_token_argument(&call, 3);
    expected_head = optional_head_argument(fcinfo, 4);
    if (!PG_ARGISNULL(2))
        kind_require_valid(kind_named(span_of_datum(PG_GETARG_DATUM(2))), raw_of_jsonb(manifest));
    body = json_utf8_text(manifest);
    gate_guard(&key, &call, name, ACCESS_WRITE, token);

    is_retry = expected_head && find_retry(&key, expected_head, body, &entry);
    if (!is_retry)
        chain_add_entry(&key, body, &entry);
    key_save(&key, is_retry ? KEY_HELD : KEY_MOVED);

    result_begin(fcinfo);
    RESULT_ADD(row_nullable(&entry, CHAIN_EPOCH), row_nullable(&entry, CHAIN_SEQ),
               some_span(row_span(&entry, CHAIN_PREV_HEAD)), some_span(row_span(&entry, CHAIN_HEAD)));
    call_end(&call);
    PG_RETURN_VOID();
}

/* What the entries so far lead a verification to expect of the next. */
typedef struct Link
{
    uint64 seq;
    uint8 prev_head[SHA256_BYTES];
    pg_uuid_t epoch_id;
} Link;

static void
report(FunctionCallInfo fcinfo, NullableDatum seq, const char *code, const char *message)
{
    RESULT_ADD(seq, some_text(code), some_text(message));
}

static void
check_entry(FunctionCallInfo fcinfo, const Row *entry, Link *link)
{
    uint64 seq = row_u64(entry, CHAIN_SEQ);
    Span prev_head = row_span(entry, CHAIN_PREV_HEAD);
    Span head = row_span(entry, CHAIN_HEAD);
    const pg_uuid_t *epoch_id = DatumGetUUIDP(row_get(entry, CHAIN_EPOCH));
    uint8 computed[SHA256_BYTES] = {0};

    if (seq != link->seq)
        report(fcinfo, some_u64(link->seq), "gap",
               psprintf("expected entry " UINT64_FORMAT " next, found entry " UINT64_FORMAT, link->seq, seq));
    else if (!span_equal(prev_head, head_span(link->prev_head)))
        report(fcinfo, some_u64(seq), "broken_link",
               psprintf("expected the prev_head %s, found %s", describe_head(head_span(link->prev_head)),
                        describe_head(prev_head)));
    else if (seq > 0 && memcmp(epoch_id, &link->epoch_id, sizeof *epoch_id) != 0)
        report(fcinfo, some_u64(seq), "broken_link", "the epoch_id is not that of the entry before");

    if (prev_head.len == SHA256_BYTES)
        chain_head((const uint8 *) prev_head.data, seq, row_span(entry, CHAIN_BODY), computed);
    if (prev_head.len != SHA256_BYTES || !span_equal(head, head_span(computed)))
        report(fcinfo, some_u64(seq), "bad_head",
               psprintf("the entry hashes to %s, but its head is %s", describe_head(head_span(computed)),
                        describe_head(head)));

    *link = (Link){.seq = seq + 1, .epoch_id = *epoch_id};
    memcpy(link->prev_head, head.data, Min(head.len, SHA256_BYTES));
}

static bool
is_anchor(const ChainAnchor *anchor, const Row *entry, const Link *after)
{
    return span_equal(row_span(entry, CHAIN_HEAD), head_span(anchor->head)) &&
           (anchor->epoch_id == NULL || (after->seq == anchor->seq + 1 &&
                                         memcmp(anchor->epoch_id, after->epoch_id.data, UUID_BYTES) == 0));
}

void
chain_report_faults(const Key *key, const ChainAnchor *anchor)
{
    FunctionCallInfo fcinfo = key->call->fcinfo;
    MemoryContext scratch;
    Link link = {0};
    bool has_entries = false;
    bool anchored = false;
    RowScan scan;
    Row entry;

    scan_begin(key->call, &scan, &(Range){&chain_table, 1, {key->datum}});
    scratch = scratch_begin();
    while (scratch_scan_next(scratch, &scan, &entry))
    {
        check_entry(fcinfo, &entry, &link);
        has_entries = true;
        anchored = anchored || (anchor && is_anchor(anchor, &entry, &link));
    }
    scratch_end(scratch);
    scan_end(&scan);

    if (anchor && !anchored)
        report(fcinfo, anchor->epoch_id ? some_u64(anchor->seq) : NONE, "head_not_found",
               psprintf("no entry has the %s head %s: the chain was cut short or rewritten",
                        anchor->epoch_id ? "sealed epoch_id, seq and" : "expected",
                        describe_head(head_span(anchor->head))));
    else if (!has_entries)
        chain_raise_missing(key);
}

SQL_FUNCTION(ckpt_chain_verify)
{
    Call call;
    Key key;
    Span name;
    ChainAnchor anchor = {0};

    call_begin(&call, "chain_verify", fcinfo);
    name = key_argument(&call, 0);
    anchor.head = optional_head_argument(fcinfo, 1);
    gate_enter(&key, &call, name, ACCESS_READ);

    result_begin(fcinfo);
    chain_report_faults(&key, anchor.head ? &anchor : NULL);
    call_end(&call);
    PG_RETURN_VOID();
}
