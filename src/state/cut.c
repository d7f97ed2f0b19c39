/* The stored cuts of a key. */
#include "postgres.h"

#include "format/krabka/cut.h"
#include "gate/gate.h"
#include "value/digest.h"
#include "value/json.h"

static Datum
group_hash(Span utf8_group)
{
    uint8 hash[SHA256_BYTES];

    sha256_begin();
    digest_add(utf8_group);
    digest_end(hash);
    return span_to_datum(span_of(hash, sizeof hash));
}

static bool
find_cut(const Key *key, Datum group, int64 epoch, Row *row)
{
    return store_find(key->call, &(Range){&cuts_by_epoch, 3, {key->datum, group, Int64GetDatum(epoch)}}, row);
}

static const char *
store_cut(Call *call, Span name, const Cut *cut)
{
    Datum document = cut_to_jsonb(cut);
    Datum group = group_hash(cut->group);
    Key key;
    Row row;

    gate_lock(&key, call, name, ACCESS_WRITE);
    if (find_cut(&key, group, cut->epoch, &row))
    {
        if (!json_equal(row_get(&row, CUT_DOCUMENT), document))
            ereport(ERROR, errcode(ERRCODE_DIVERGED),
                    errmsg("epoch " INT64_FORMAT " of group %s is stored under key %s with other content",
                           cut->epoch, text_quoted(text_from_utf8(cut->group)), text_quoted(name)),
                    errhint("This is no retry. Stop, and compare the cut with the view ckpt.cuts."));
        key_save(&key, KEY_HELD);
        return "replayed";
    }

    ROW_BUILD(&row, CUT_TABLE, some(key.datum), some(group), some(Int64GetDatum(cut->epoch)),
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

    gate_lock(&key, call, name, ACCESS_WRITE);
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

    if (!store_find(&call,
                    &(Range){&cuts_by_status, 3, {key.datum, group, BoolGetDatum(true)}, .backwards = true},
                    &row))
        return call_return(&call, NONE);
    return call_return(&call, some_pointer(PG_DETOAST_DATUM(row_get(&row, CUT_DOCUMENT))));
}
