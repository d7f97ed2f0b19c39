/* Recording events, and pruning old ones. */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "gate/event.h"
#include "store/retention.h"
#include "store/wait.h"

enum
{
    EVENT_KEY,
    EVENT_ID,
    EVENT_OCCURRED_AT,
    EVENT_NAME,
    EVENT_ROLE,
    EVENT_REASON,
    EVENT_DETAIL
};

static void prune_events(Pruning *pruning);

Table event_table = {
    "event_data",
    {
        [EVENT_KEY] = {"key", TEXTOID},
        [EVENT_ID] = {"event_id", INT8OID},
        [EVENT_OCCURRED_AT] = {"occurred_at", TIMESTAMPTZOID},
        [EVENT_NAME] = {"event", TEXTOID},
        [EVENT_ROLE] = {"role_name", TEXTOID},
        [EVENT_REASON] = {"reason", TEXTOID},
        [EVENT_DETAIL] = {"detail", JSONBOID},
    },
    {{2, {EVENT_KEY, EVENT_ID}}},
    .prune = prune_events,
};

char *event_reason;

static NullableDatum
reason_given(void)
{
    if (event_reason == NULL || event_reason[0] == '\0')
        return NONE;
    /* A connection's options are not checked against the encoding, and a bad byte would spoil every dump. */
    pg_verifymbstr(event_reason, (int) strlen(event_reason), false);
    return some_text(event_reason);
}

/*
 * The key's lock cannot order the ids, as a grant on a prefix of the same name does not wait for that. So the
 * next id is the one after the last that anyone has written, committed or not, and a lock is held just until
 * it is taken.
 */
void
event_record(Call *call, Span key, Datum detail)
{
    LOCKTAG ids = advisory_lock(EVENT_ID_LOCKS, span_hash(key, 0));
    Range newest = {&event_table, 1, {span_to_datum(key)}, .backwards = true};
    TransactionId writer;
    int64 last;
    Row row;

    store_open(call, &event_table, RowExclusiveLock);
    wait_for_lock(call, &ids, ExclusiveLock);
    last = store_find_newest(call, newest, &row, &writer) ? row_i64(&row, EVENT_ID) : 0;
    ROW_BUILD(&row, &event_table, some(newest.values[0]), some(Int64GetDatum(last + 1)), some_now(),
              some_text(call->name), some_text(GetUserNameFromId(GetUserId(), false)), reason_given(),
              some(detail));
    store_insert(call, &row);
    LockRelease(&ids, ExclusiveLock, false);
}

/* The id of the oldest event that must stay, or 0 if all must. */
static int64
oldest_kept_event(const Pruning *pruning, Datum key)
{
    int64 id = 0;
    RowScan scan;
    Row row;

    scan_begin(pruning->call, &scan, &(Range){&event_table, 1, {key}, .backwards = true});
    for (int64 kept = 1; id == 0 && scan_next(&scan, &row); kept++)
        if (kept == pruning->keep_last)
            id = row_i64(&row, EVENT_ID);
    scan_end(&scan);
    return id;
}

static void
prune_events_of(Pruning *pruning, Datum key, Datum from)
{
    int64 kept = oldest_kept_event(pruning, key);
    RowScan scan;
    Row row;

    scan_begin(pruning->call, &scan, &(Range){&event_table, 1, {key, from}, .at_least = 1});
    while (pruning->room > 0 && scan_next(&scan, &row) && row_i64(&row, EVENT_ID) < kept &&
           pruning_is_old(pruning, &row, EVENT_OCCURRED_AT))
        pruning_remove(pruning, &row);
    scan_end(&scan);
}

/* Prefixes have events too, so this steps through the table's own keys. */
static void
prune_events(Pruning *pruning)
{
    MemoryContext outer = CurrentMemoryContext;
    MemoryContext visit = AllocSetContextCreate(outer, "ckpt events", ALLOCSET_DEFAULT_SIZES);
    Range rest = {&event_table, 0, {span_to_datum(span_of("", 0)), Int64GetDatum(0)}, .at_least = 2};
    Row first;

    if (pruning->resume)
    {
        rest.values[0] = span_to_datum(span_of_datum(pruning->resume[0]));
        rest.values[1] = pruning->resume[1];
    }
    for (MemoryContextSwitchTo(visit); pruning->room > 0 && store_find(pruning->call, &rest, &first);
         MemoryContextReset(visit))
    {
        Span key = row_span(&first, EVENT_KEY);

        if (pruning_is_old(pruning, &first, EVENT_OCCURRED_AT))
            prune_events_of(pruning, row_get(&first, EVENT_KEY), row_get(&first, EVENT_ID));
        MemoryContextSwitchTo(outer);
        pfree(DatumGetPointer(rest.values[0]));
        rest.values[0] = span_to_datum(key);
        rest.values[1] = Int64GetDatum(PG_INT64_MAX);
        MemoryContextSwitchTo(visit);
    }
    MemoryContextSwitchTo(outer);
    MemoryContextDelete(visit);
}
