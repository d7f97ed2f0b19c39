/* Storing and removing rejects. No key is locked for it: several workers share one prefix. */
#include "postgres.h"

#include "common/hashfn.h"
#include "port/pg_bitutils.h"
#include "utils/array.h"

#include "gate/access.h"
#include "gate/event.h"
#include "gate/progress.h"
#include "gate/stall.h"
#include "state/ingest/reject.h"
#include "store/handle.h"
#include "store/wait.h"
#include "value/digest.h"
#include "value/json.h"

enum
{
    REJECT_KEY,
    REJECT_ID,
    REJECT_HANDLE,
    REJECT_LONG_ORIGIN,
    REJECT_DIGEST,
    REJECT_SQLSTATE,
    REJECT_MESSAGE,
    REJECT_RECORD,
    REJECT_REJECTED_AT
};

#define BY_ORIGIN 1
#define SQLSTATE_CHARS 5

/* Reading a reject costs a fraction of looking one up. */
#define REJECTS_READ_PER_ORIGIN 4
#define FILTER_BITS_PER_ORIGIN 64
#define MAX_FILTER_ORIGINS (1U << 20)

Table reject_table = {
    "reject_data",
    {
        [REJECT_KEY] = {"key", TEXTOID},
        [REJECT_ID] = {"reject_id", INT8OID},
        [REJECT_HANDLE] = {"handle", TEXTOID},
        [REJECT_LONG_ORIGIN] = {"long_origin", TEXTOID},
        [REJECT_DIGEST] = {"digest", BYTEAOID},
        [REJECT_SQLSTATE] = {"sqlstate", TEXTOID},
        [REJECT_MESSAGE] = {"message", TEXTOID},
        [REJECT_RECORD] = {"record", BYTEAOID},
        [REJECT_REJECTED_AT] = {"rejected_at", TIMESTAMPTZOID},
    },
    {{2, {REJECT_KEY, REJECT_ID}}, [BY_ORIGIN] = {3, {REJECT_KEY, REJECT_HANDLE, REJECT_DIGEST}}},
    .dropped_with_key = true,
};

static Datum
digest_of_record(Span record)
{
    uint8 digest[SHA256_BYTES];

    if (record.data == NULL)
        return span_to_datum(span_of("", 0));
    digest_of(record, digest);
    return span_to_datum(span_of(digest, sizeof digest));
}

/*
 * An id comes from the clock, so that a removed one is not given again, to be removed by someone who still
 * has it. A sequence would start anew on a logical replica. The caller holds the lock of the key's rejects.
 */
static void
insert_with_new_id(Call *call, Row *row)
{
    TimestampTz now = GetCurrentTimestamp();
    Range later = {
        &reject_table, 1, {row_get(row, REJECT_KEY), Int64GetDatum(now)}, .at_least = 1, .backwards = true};
    TransactionId writer;
    Row last;

    row_set(row, REJECT_ID,
            some(Int64GetDatum(store_find_newest(call, later, &last, &writer) ? row_i64(&last, REJECT_ID) + 1
                                                                              : now)));
    row_set(row, REJECT_REJECTED_AT, some(TimestampTzGetDatum(now)));
    store_insert(call, row);
}

/* False if another transaction has removed or changed the reject meanwhile. */
static bool
update_cause(Call *call, Row *kept, const Row *new)
{
    if (span_equal(row_span(kept, REJECT_SQLSTATE), row_span(new, REJECT_SQLSTATE)) &&
        span_equal(row_span(kept, REJECT_MESSAGE), row_span(new, REJECT_MESSAGE)))
        return true;
    row_set(kept, REJECT_SQLSTATE, row_nullable(new, REJECT_SQLSTATE));
    row_set(kept, REJECT_MESSAGE, row_nullable(new, REJECT_MESSAGE));
    return store_try_update(call, kept, WAIT_IF_BUSY);
}

/* Under the lock, each writer sees the others' rows, committed or not. It waits for their outcome outside. */
void
reject_store(Call *call, Span key, Arrival arrival, const char *sqlstate, Span message)
{
    LOCKTAG lock = advisory_lock(REJECT_LOCKS, span_hash(key, 0));
    bool has_origin = arrival.origin.data != NULL;
    Datum handle = has_origin ? handle_of(arrival.origin) : 0;
    Row row;

    ROW_BUILD(&row, &reject_table, some_span(key), NONE, has_origin ? some(handle) : NONE,
              has_origin && handle_is_hash(handle) ? some_span(arrival.origin) : NONE,
              some(digest_of_record(arrival.record)), some_text(sqlstate), some_span(message),
              some_span(arrival.record));
    store_open(call, &reject_table, RowExclusiveLock);
    for (;;)
    {
        TransactionId writer = InvalidTransactionId;
        Row kept;
        bool is_new;

        wait_for_lock(call, &lock, ExclusiveLock);
        is_new = !has_origin || !store_find_newest(call, range_of_row(&row, BY_ORIGIN), &kept, &writer);
        if (is_new)
            insert_with_new_id(call, &row);
        LockRelease(&lock, ExclusiveLock, false);

        if (TransactionIdIsValid(writer))
            wait_for_writer(call, writer);
        else if (is_new || update_cause(call, &kept, &row))
            return;
    }
}

/* False if the range has no row, or no longer has. */
static bool
delete_one(Call *call, const Range *range)
{
    Row row;

    store_open(call, &reject_table, RowExclusiveLock);
    for (; store_find(call, range, &row); store_refresh(call))
        if (store_delete(call, &row, WAIT_IF_BUSY))
            return true;
    return false;
}

void
reject_clear(Call *call, Span key, Arrival arrival)
{
    delete_one(call,
               &(Range){&reject_table,
                        3,
                        {span_to_datum(key), handle_of(arrival.origin), digest_of_record(arrival.record)},
                        .index = BY_ORIGIN});
}

static uint32
bit_of(const OriginFilter *filter, Span origin)
{
    return hash_bytes((const unsigned char *) origin.data, (int) origin.len) & filter->mask;
}

void
origin_filter_add(OriginFilter *filter, Span origin)
{
    uint32 bit = bit_of(filter, origin);

    if (filter->bits != NULL)
        filter->bits[bit / 8] |= 1 << bit % 8;
    filter->is_empty = false;
}

/* Adds the origins whose handles start so. */
static void
read_origins(Call *call, OriginFilter *filter, Span key, Span start, uint32 *room)
{
    RowScan scan;
    Row row;

    scan_begin(
        call, &scan,
        &(Range){
            &reject_table, 1, {span_to_datum(key), span_to_datum(start)}, .at_least = 1, .index = BY_ORIGIN});
    for (; *room > 0 && scan_next(&scan, &row) && span_starts_with(row_span(&row, REJECT_HANDLE), start);
         --*room)
        origin_filter_add(
            filter, row_span(&row, row_has(&row, REJECT_LONG_ORIGIN) ? REJECT_LONG_ORIGIN : REJECT_HANDLE));
    scan_end(&scan);
}

OriginFilter
origin_filter_read(Call *call, Span key, Span common, uint32 count)
{
    uint32 origins = pg_nextpower2_32(Min(count + 1, MAX_FILTER_ORIGINS));
    uint32 room = origins * REJECTS_READ_PER_ORIGIN;
    OriginFilter filter = {true, palloc0(origins * FILTER_BITS_PER_ORIGIN / 8),
                           origins * FILTER_BITS_PER_ORIGIN - 1};

    read_origins(call, &filter, key, common, &room);
    read_origins(call, &filter, key, span_of_cstring("\t"), &room);
    if (room == 0)
        filter.bits = NULL;
    return filter;
}

bool
origin_filter_passes(const OriginFilter *filter, Span origin)
{
    uint32 bit = bit_of(filter, origin);

    return filter->bits == NULL || (filter->bits[bit / 8] & 1 << bit % 8) != 0;
}

static void
note_removal(Call *call, Span key, int64 count)
{
    event_record(call, key, JSON_OBJECT_OF({"rejects", json_u64((uint64) count)}));
    progress_note(key);
    call_require_durable_commit();
    call_notify(call, key);
}

bool
rejects_drop(Call *call, Span key)
{
    int64 count = 0;
    RowScan scan;
    Row row;

    store_open(call, &reject_table, RowExclusiveLock);
    scan_begin(call, &scan, &(Range){&reject_table, 1, {span_to_datum(key)}});
    while (scan_next(&scan, &row))
        count += store_delete(call, &row, WAIT_IF_BUSY);
    scan_end(&scan);
    if (count > 0)
        note_removal(call, key, count);
    return count > 0;
}

static char *
sqlstate_argument(const Call *call, int number)
{
    Span given = span_of_datum(required_argument(call, number, "sqlstate"));
    char *sqlstate = pnstrdup(given.data, Min(given.len, SQLSTATE_CHARS));

    if (given.len != SQLSTATE_CHARS ||
        strspn(sqlstate, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") != SQLSTATE_CHARS)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("sqlstate must be five digits or capital letters, found %s", text_quoted(given)));
    return sqlstate;
}

SQL_FUNCTION(ckpt_reject_put)
{
    Call call;
    Span key;
    Arrival arrival = {{0}};
    const char *sqlstate;
    Span message;

    call_begin(&call, "reject_put", fcinfo);
    key = key_argument(&call, 0);
    if (!PG_ARGISNULL(1))
        arrival.origin = span_of_datum(PG_GETARG_DATUM(1));
    if (!PG_ARGISNULL(2))
        arrival.record = span_of_datum(PG_GETARG_DATUM(2));
    sqlstate = sqlstate_argument(&call, 3);
    message = span_of_datum(required_argument(&call, 4, "message"));
    call_require_writable(&call);
    access_require_prefix(&call, prefix_of(key), ACCESS_WRITE);

    progress_demand(key, "reject_put");
    reject_store(&call, key, arrival, sqlstate, message);
    call_notify(&call, key);
    call_end(&call);
    PG_RETURN_VOID();
}

static int
compare_ids(const void *a, const void *b)
{
    int64 left = DatumGetInt64(*(const Datum *) a);
    int64 right = DatumGetInt64(*(const Datum *) b);

    return (left > right) - (left < right);
}

SQL_FUNCTION(ckpt_reject_remove)
{
    Call call;
    Span key;
    Range range = {&reject_table, 2};
    Datum *ids;
    int count;
    int64 removed = 0;

    call_begin(&call, "reject_remove", fcinfo);
    key = key_argument(&call, 0);
    deconstruct_array(DatumGetArrayTypeP(required_argument(&call, 1, "reject_ids")), INT8OID, sizeof(int64),
                      FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, &ids, NULL, &count);
    call_require_writable(&call);
    access_require(&call, key, ACCESS_ADMIN);
    stall_mark_repair();

    /* In one order, so that two people who remove the same rejects do not deadlock. */
    qsort(ids, (size_t) count, sizeof *ids, compare_ids);
    range.values[0] = span_to_datum(key);
    for (int i = 0; i < count; i++)
    {
        if (i > 0 && compare_ids(&ids[i - 1], &ids[i]) == 0)
            continue;
        range.values[1] = ids[i];
        if (!delete_one(&call, &range))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errkey(key),
                    errmsg("key %s has no reject " INT64_FORMAT, text_quoted(key), DatumGetInt64(ids[i])),
                    errhint("Someone else may have loaded or discarded it. Read ckpt.rejects again."));
        removed++;
    }
    if (removed > 0)
        note_removal(&call, key, removed);
    return call_return(&call, some(Int64GetDatum(removed)));
}
