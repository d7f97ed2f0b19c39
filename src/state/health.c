/* status_report, and the other facts behind the view status. */
#include "postgres.h"

#include "access/xact.h"
#include "mb/pg_wchar.h"
#include "utils/inval.h"
#include "utils/rel.h"

#include "gate/gate.h"
#include "gate/subscriber.h"
#include "state/health.h"

enum
{
    HEALTH_KEY,
    HEALTH_FACT,
    HEALTH_SLOT,
    HEALTH_AT,
    HEALTH_SOURCE_END,
    HEALTH_ERROR
};

#define MAX_ERROR_BYTES 2000

/* status may be this far behind a claim. */
#define MICROSECONDS_BETWEEN_CLAIMS (30 * USECS_PER_SEC)

Table health_table = {
    "health_data",
    {
        [HEALTH_KEY] = {"key", TEXTOID},
        [HEALTH_FACT] = {"fact", TEXTOID},
        [HEALTH_SLOT] = {"slot", INT8OID},
        [HEALTH_AT] = {"noted_at", TIMESTAMPTZOID},
        [HEALTH_SOURCE_END] = {"source_end", NUMERICOID},
        [HEALTH_ERROR] = {"error", TEXTOID},
    },
    {{3, {HEALTH_KEY, HEALTH_FACT, HEALTH_SLOT}}},
    .dropped_with_key = true,
    .own_row_columns = 2,
};

static void
record(const Key *key, const char *fact, NullableDatum source_end, NullableDatum error)
{
    Row row;

    ROW_BUILD(&row, &health_table, some(key->datum), some_text(fact), NONE, some_now(), source_end, error);
    store_put_in_free_slot(key->call, &row);
}

/* What this connection has seen committed, so that most claims read nothing. A reported error empties it. */
typedef struct NotedClaim
{
    uint64 key_hash;
    TimestampTz key_written_at; /* a drop changes it */
    TimestampTz good_until;
} NotedClaim;

static NotedClaim noted_claims[64];
static Oid noted_in;

static void
forget_noted_claims(Datum unused pg_attribute_unused(), Oid relation)
{
    if (relation == InvalidOid || relation == noted_in)
        memset(noted_claims, 0, sizeof noted_claims);
}

void
health_init(void)
{
    CacheRegisterRelcacheCallback(forget_noted_claims, 0);
}

/* Until when the key's last note of a claim will do. One from before an error will not: a claim ends
 * "failing". */
static TimestampTz
noted_until(const Key *key, bool *has_committed)
{
    TimestampTz claimed = DT_NOBEGIN;
    TimestampTz failed = DT_NOBEGIN;
    RowScan scan;
    Row row;

    *has_committed = true;
    scan_begin(key->call, &scan, &(Range){&health_table, 1, {key->datum}});
    while (scan_next(&scan, &row))
    {
        *has_committed &= !TransactionIdIsCurrentTransactionId(row.xmin);
        if (span_is(row_span(&row, HEALTH_FACT), "claim"))
            claimed = Max(claimed, row_i64(&row, HEALTH_AT));
        else if (row_has(&row, HEALTH_ERROR))
            failed = Max(failed, row_i64(&row, HEALTH_AT));
    }
    scan_end(&scan);
    return claimed > failed ? claimed + MICROSECONDS_BETWEEN_CLAIMS : DT_NOBEGIN;
}

void
health_note_claim(const Key *key)
{
    NotedClaim *noted = &noted_claims[key->hash % lengthof(noted_claims)];
    TimestampTz written_at =
        row_has(&key->row, KEY_LAST_WRITE_AT) ? row_i64(&key->row, KEY_LAST_WRITE_AT) : 0;
    TimestampTz now = GetCurrentTimestamp();
    TimestampTz until;
    bool has_committed;

    if (deeds_just_done(key->name, NOTED_CLAIM) && !deeds_just_done(key->name, REPORTED_ERROR))
        return;
    deeds_note(key->name, NOTED_CLAIM);
    if (noted->key_hash == key->hash && noted->key_written_at == written_at && now < noted->good_until)
        return;
    noted_in = RelationGetRelid(store_open(key->call, &health_table, RowExclusiveLock)->relation);
    store_refresh(key->call);
    until = noted_until(key, &has_committed);
    if (until <= now)
        record(key, "claim", NONE, NONE);
    else if (has_committed)
        *noted = (NotedClaim){key->hash, written_at, until};
}

void
health_forget_source_end(const Key *key)
{
    record(key, "end", NONE, NONE);
}

/* A worker that reports a failure must not fail for the length of its message. */
static NullableDatum
clipped_error(Datum error)
{
    Span text = span_of_datum(error);

    return some_span(span_of(text.data, (size_t) pg_mbcliplen(text.data, (int) text.len, MAX_ERROR_BYTES)));
}

SQL_FUNCTION(ckpt_status_report)
{
    Call call;
    Key key;
    Span name;
    uint64 token;
    NullableDatum source_end;

    call_begin(&call, "status_report", fcinfo);
    name = key_argument(&call, 0);
    token = optional_token_argument(&call, 1);
    source_end = PG_ARGISNULL(2) ? NONE : some_u64(u64_argument(PG_GETARG_DATUM(2), "source_end", 0));
    gate_enter(&key, &call, name, ACCESS_WRITE);
    call_require_writable(&call);
    subscriber_refuse_worker(&call);

    key_read(&key);
    fence_require(&key, token);
    if (key_mode(&key) != KEY_DROPPED && !(PG_ARGISNULL(2) && PG_ARGISNULL(3)))
    {
        /* A job that fails in its first transaction has left no key, and would not be seen. */
        if (!key.exists)
            key_create_if_idle(&key);
        if (!PG_ARGISNULL(2))
            record(&key, "end", source_end, NONE);
        if (!PG_ARGISNULL(3))
        {
            record(&key, "error", NONE, clipped_error(PG_GETARG_DATUM(3)));
            deeds_note(name, REPORTED_ERROR);
            CacheInvalidateRelcacheByRelid(table_oid(&health_table));
        }
    }
    call_end(&call);
    PG_RETURN_VOID();
}
