/* ingest and ingest_lines: each record ends up in the table or among the rejects. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "gate/access.h"
#include "gate/progress.h"
#include "state/ingest/load.h"
#include "state/ingest/reject.h"

/* The arguments that both calls end with, counted from the last. */
enum
{
    MAX_REJECTS_ARG = 1,
    EXTRA_FIELDS_ARG,
    ON_CONFLICT_ARG,
    DOC_COLUMN_ARG
};

static int
choice_argument(const Call *call, int number, const char *name, const char *const *choices, int count,
                const char *wording)
{
    Span given = span_of_datum(required_argument(call, number, name));

    for (int i = 0; i < count; i++)
        if (span_is(given, choices[i]))
            return i;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s must be %s, found %s", name, wording, text_quoted(given)));
}

/* Goes through the records in order, since one can come twice in a call. Returns how many were loaded. */
static int64
update_rejects(Call *call, const Records *records, const List *bad_records)
{
    MemoryContext outer = CurrentMemoryContext;
    MemoryContext visit = AllocSetContextCreate(outer, "ckpt ingest rejects", ALLOCSET_DEFAULT_SIZES);
    Span common = records_common_origin(records);
    OriginFilter filter = {true};
    int next_bad = 0;
    int64 loaded = 0;

    if (common.data != NULL)
        filter = origin_filter_read(call, call->key, common, records->count);
    for (uint32 i = 0; i < records->count; i++)
    {
        const BadRecord *bad = next_bad < list_length(bad_records) ? list_nth(bad_records, next_bad) : NULL;
        bool is_bad = bad != NULL && bad->record == i;
        Arrival arrival;

        CHECK_FOR_INTERRUPTS();
        if (!record_at(records, i, &arrival.record))
            continue;
        loaded += !is_bad;
        if (!is_bad && filter.is_empty)
            continue;

        MemoryContextSwitchTo(visit);
        arrival.origin = record_origin(records, i);
        if (is_bad)
        {
            reject_store(call, call->key, arrival, pstrdup(unpack_sql_state(bad->sqlstate)),
                         span_of_cstring(bad->message));
            next_bad++;
            /* Only in an array can an origin repeat. */
            if (records->origins != NULL && arrival.origin.data != NULL)
                origin_filter_add(&filter, arrival.origin);
        }
        else if (arrival.origin.data != NULL && origin_filter_passes(&filter, arrival.origin))
            reject_clear(call, call->key, arrival);
        MemoryContextSwitchTo(outer);
        MemoryContextReset(visit);
    }
    return loaded;
}

static Datum
ingest(Call *call, const Records *records)
{
    static const char *const conflicts[] = {
        [CONFLICT_REJECT] = "reject", [CONFLICT_IGNORE] = "ignore", [CONFLICT_UPDATE] = "update"};
    static const char *const extras[] = {[false] = "reject", [true] = "ignore"};
    FunctionCallInfo fcinfo = call->fcinfo;
    int last = PG_NARGS();
    Oid table = DatumGetObjectId(required_argument(call, 1, "target"));
    Span doc_column = PG_ARGISNULL(last - DOC_COLUMN_ARG)
                          ? span_of(NULL, 0)
                          : span_of_datum(PG_GETARG_DATUM(last - DOC_COLUMN_ARG));
    OnConflict on_conflict = choice_argument(call, last - ON_CONFLICT_ARG, "on_conflict", conflicts,
                                             lengthof(conflicts), "reject, ignore or update");
    bool ignores_extra_fields = choice_argument(call, last - EXTRA_FIELDS_ARG, "extra_fields", extras,
                                                lengthof(extras), "reject or ignore");
    int64 max_rejects =
        i64_argument(DatumGetInt64(required_argument(call, last - MAX_REJECTS_ARG, "max_rejects")),
                     "max_rejects", 0, PG_INT64_MAX);
    MemoryContext memory;
    Target target;
    List *bad;
    int64 loaded;

    call_require_writable(call);
    access_require_prefix(call, prefix_of(call->key), ACCESS_WRITE);
    result_begin(fcinfo);

    memory = AllocSetContextCreate(call->memory, "ckpt ingest", ALLOCSET_DEFAULT_SIZES);
    MemoryContextSwitchTo(memory);
    target = target_open(table, doc_column, on_conflict, ignores_extra_fields);
    bad = load_records(&target, records, max_rejects, call->key);
    target_close(&target);
    loaded = update_rejects(call, records, bad);
    if (loaded > 0 || bad != NIL)
        progress_demand(call->key, call->name);
    if (bad != NIL)
        call_notify(call, call->key);
    call_end(call);

    MemoryContextSwitchTo(call->memory);
    RESULT_ADD(some(Int64GetDatum(loaded)), some(Int64GetDatum(list_length(bad))));
    MemoryContextDelete(memory);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_ingest)
{
    Call call;
    Records records;

    call_begin(&call, "ingest", fcinfo);
    key_argument(&call, 0);
    records = records_of_array(required_argument(&call, 2, "records"), fcinfo->args[3]);
    return ingest(&call, &records);
}

SQL_FUNCTION(ckpt_ingest_lines)
{
    Call call;
    int64 first_line;
    Records records;

    call_begin(&call, "ingest_lines", fcinfo);
    key_argument(&call, 0);
    first_line = i64_argument(DatumGetInt64(required_argument(&call, 4, "first_line")), "first_line", 1,
                              PG_INT64_MAX - PG_INT32_MAX);
    records =
        records_of_lines(span_of_datum(required_argument(&call, 2, "lines")), fcinfo->args[3], first_line);
    return ingest(&call, &records);
}
