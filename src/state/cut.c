/* Storing cuts, finding the latest, and pruning old ones. */
#include "postgres.h"

#include "utils/memutils.h"

#include "gate/gate.h"
#include "producer/krabka/cut.h"
#include "state/cut.h"
#include "value/digest.h"
#include "value/json.h"

enum
{
    CUT_KEY,
    CUT_GROUP_HASH,
    CUT_EPOCH,
    CUT_COMPLETE,
    CUT_GROUP,
    CUT_TRIGGERED_AT,
    CUT_COMPLETED_AT,
    CUT_STORED_AT,
    CUT_DOCUMENT
};

#define BY_STATUS 1

static void prune_cuts(Pruning *pruning);

Table cut_table = {
    "cut_data",
    {
        [CUT_KEY] = {"key", TEXTOID},
        [CUT_GROUP_HASH] = {"group_hash", BYTEAOID},
        [CUT_EPOCH] = {"epoch", INT8OID},
        [CUT_COMPLETE] = {"complete", BOOLOID},
        [CUT_GROUP] = {"group_name", TEXTOID},
        [CUT_TRIGGERED_AT] = {"triggered_at", TIMESTAMPTZOID},
        [CUT_COMPLETED_AT] = {"completed_at", TIMESTAMPTZOID},
        [CUT_STORED_AT] = {"stored_at", TIMESTAMPTZOID},
        [CUT_DOCUMENT] = {"cut", JSONBOID},
    },
    {{3, {CUT_KEY, CUT_GROUP_HASH, CUT_EPOCH}},
     [BY_STATUS] = {4, {CUT_KEY, CUT_GROUP_HASH, CUT_COMPLETE, CUT_EPOCH}}},
    .prune = prune_cuts,
    .dropped_with_key = true,
    .written_under_key = true,
};

static Datum
group_hash(Span utf8_group)
{
    uint8 hash[SHA256_BYTES];

    digest_of(utf8_group, hash);
    return span_to_datum(span_of(hash, sizeof hash));
}

static bool
find_cut(const Key *key, Datum group, int64 epoch, Row *row)
{
    return store_find(key->call, &(Range){&cut_table, 3, {key->datum, group, Int64GetDatum(epoch)}}, row);
}

static bool
find_latest_complete(Call *call, Datum key, Datum group, Row *row)
{
    return store_find(
        call,
        &(Range){&cut_table, 3, {key, group, BoolGetDatum(true)}, .index = BY_STATUS, .backwards = true},
        row);
}

/*
 * Cuts check no fence, so a pause lets them through. A dropped key refuses them, because the view status does
 * not list it.
 */
static void
lock_for_cut(Key *key, Call *call, Span name)
{
    gate_lock(key, call, name, ACCESS_WRITE);
    if (key_mode(key) == KEY_DROPPED)
        raise_paused(call, name, KEY_DROPPED);
}

static const char *
store_cut(Call *call, Span name, const Cut *cut)
{
    Datum document = cut_to_jsonb(cut);
    Datum group = group_hash(cut->group);
    Key key;
    Row row;

    lock_for_cut(&key, call, name);
    if (find_cut(&key, group, cut->epoch, &row))
    {
        if (!json_equal(row_get(&row, CUT_DOCUMENT), document))
            ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(name),
                    errmsg("epoch " INT64_FORMAT " of group %s is stored under key %s with other content",
                           cut->epoch, text_quoted(text_from_utf8(cut->group)), text_quoted(name)),
                    errhint("This is no retry. Stop, and compare the cut with the row of that key and epoch "
                            "in the view ckpt.cuts."));
        key_save(&key, KEY_HELD);
        return "replayed";
    }

    ROW_BUILD(&row, &cut_table, some(key.datum), some(group), some(Int64GetDatum(cut->epoch)),
              some(BoolGetDatum(!cut->header.partial)), some_span(text_from_utf8(cut->group)),
              timestamp_of_millis(cut->header.triggered_at), timestamp_of_millis(cut->header.completed_at),
              some_now(), some(document));
    store_insert(call, &row);
    key_save(&key, KEY_MOVED);
    return "stored";
}

static const char *
delete_cut(Call *call, Span name, const CutKey *record_key)
{
    Key key;
    Row row;

    lock_for_cut(&key, call, name);
    if (find_cut(&key, group_hash(record_key->group), record_key->epoch, &row) &&
        store_delete(call, &row, WAIT_IF_BUSY))
    {
        key_save(&key, KEY_MOVED);
        return "deleted";
    }
    key_leave(&key);
    return "skipped";
}

SQL_FUNCTION(ckpt_cut_ingest)
{
    Call call;
    Span name;
    CutKey record_key;
    Cut cut;

    call_begin(&call, "cut_ingest", fcinfo);
    name = key_argument(&call, 0);
    record_key = cut_decode_key(span_of_datum(required_argument(&call, 1, "record_key")));

    if (record_key.kind != CUT_RECORD_KIND)
    {
        access_require(&call, name, ACCESS_WRITE);
        call_require_writable(&call);
        return call_return(&call, some_text("skipped"));
    }
    if (PG_ARGISNULL(2))
        return call_return(&call, some_text(delete_cut(&call, name, &record_key)));
    cut = cut_decode_value(&record_key, span_of_datum(PG_GETARG_DATUM(2)));
    return call_return(&call, some_text(store_cut(&call, name, &cut)));
}

SQL_FUNCTION(ckpt_cut_put)
{
    Call call;
    Span name;
    Cut cut;

    call_begin(&call, "cut_put", fcinfo);
    name = key_argument(&call, 0);
    cut = cut_from_jsonb(raw_of_jsonb(required_argument(&call, 1, "cut")));
    return call_return(&call, some_text(store_cut(&call, name, &cut)));
}

SQL_FUNCTION(ckpt_cut_latest)
{
    Call call;
    Key key;
    Span name;
    Datum group;
    Row row;

    call_begin(&call, "cut_latest", fcinfo);
    name = key_argument(&call, 0);
    group = group_hash(text_to_utf8(span_of_datum(required_argument(&call, 1, "group_name"))));
    gate_enter(&key, &call, name, ACCESS_READ);

    if (!find_latest_complete(&call, key.datum, group, &row))
        return call_return(&call, NONE);
    return call_return(&call, some_pointer(PG_DETOAST_DATUM(row_get(&row, CUT_DOCUMENT))));
}

/* What a group keeps however old it is: its newest keep_last cuts, and its latest complete one. */
typedef struct KeptCuts
{
    Datum key;
    Datum group;
    int64 from_epoch;
    int64 latest_complete;
} KeptCuts;

static KeptCuts
kept_cuts(const Pruning *pruning, const Row *cut)
{
    KeptCuts kept = {span_to_datum(row_span(cut, CUT_KEY)), span_to_datum(row_span(cut, CUT_GROUP_HASH)),
                     PG_INT64_MIN, PG_INT64_MIN};
    int64 count = 0;
    RowScan scan;
    Row row;

    scan_begin(pruning->call, &scan, &(Range){&cut_table, 2, {kept.key, kept.group}, .backwards = true});
    while (count < pruning->keep_last && scan_next(&scan, &row))
        if (++count == pruning->keep_last)
            kept.from_epoch = row_i64(&row, CUT_EPOCH);
    scan_end(&scan);
    if (count == pruning->keep_last && find_latest_complete(pruning->call, kept.key, kept.group, &row))
        kept.latest_complete = row_i64(&row, CUT_EPOCH);
    return kept;
}

static bool
is_of_group(const Row *cut, const KeptCuts *kept)
{
    return kept->key != 0 && span_equal(row_span(cut, CUT_GROUP_HASH), span_of_datum(kept->group)) &&
           span_equal(row_span(cut, CUT_KEY), span_of_datum(kept->key));
}

static void
prune_cuts(Pruning *pruning)
{
    MemoryContext per_group =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt cuts", ALLOCSET_DEFAULT_SIZES);
    Range range = {&cut_table, .at_least = pruning->resume ? 3 : 0};
    KeptCuts kept = {0};
    RowScan scan;
    Row cut;

    for (int i = 0; i < range.at_least; i++)
        range.values[i] = pruning->resume[i];
    scan_begin(pruning->call, &scan, &range);
    while (pruning->room > 0 && scan_next(&scan, &cut))
    {
        int64 epoch = row_i64(&cut, CUT_EPOCH);

        if (!pruning_is_old(pruning, &cut, CUT_STORED_AT))
            continue;
        if (!is_of_group(&cut, &kept))
        {
            MemoryContext outer = MemoryContextSwitchTo(per_group);

            MemoryContextReset(per_group);
            kept = kept_cuts(pruning, &cut);
            MemoryContextSwitchTo(outer);
        }
        if (epoch < kept.from_epoch &&
            !(DatumGetBool(row_get(&cut, CUT_COMPLETE)) && epoch >= kept.latest_complete))
            pruning_remove(pruning, &cut);
    }
    scan_end(&scan);
    MemoryContextDelete(per_group);
}
