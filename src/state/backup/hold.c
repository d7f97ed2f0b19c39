/* The table of holds, and the calls manifest_hold and manifest_release. */
#include "postgres.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "state/backup/hold.h"
#include "state/backup/manifest.h"
#include "state/backup/times.h"
#include "store/handle.h"

Table hold_table = {
    "hold_data",
    {
        [HOLD_KEY] = {"key", TEXTOID},
        [HOLD_SEQ] = {"seq", INT8OID},
        [HOLD_HANDLE] = {"handle", TEXTOID},
        [HOLD_REASON] = {"reason", TEXTOID},
        [HOLD_HELD_AT] = {"held_at", TIMESTAMPTZOID},
        [HOLD_UNTIL] = {"until", TIMESTAMPTZOID},
    },
    {{3, {HOLD_KEY, HOLD_SEQ, HOLD_HANDLE}}},
    .dropped_with_key = true,
    .written_under_key = true,
};

Range
holds_of(const Key *key, int64 seq)
{
    return (Range){&hold_table, seq == NO_MANIFEST ? 1 : 2, {key->datum, Int64GetDatum(seq)}};
}

bool
hold_is_live(const Row *hold, TimestampTz now)
{
    return row_i64(hold, HOLD_UNTIL) > now;
}

void
holds_require_none(const Key *key, int64 seq, const char *doing)
{
    Range range = holds_of(key, seq);
    TimestampTz now = GetCurrentTimestamp();
    RowScan scan;
    Row hold;
    Row manifest;

    scan_begin(key->call, &scan, &range);
    while (scan_next(&scan, &hold))
        if (hold_is_live(&hold, now))
        {
            manifest_numbered(key, row_i64(&hold, HOLD_SEQ), &manifest);
            ereport(
                ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("manifest %s of key %s is held for %s, so %s", text_quoted(manifest_id(&manifest)),
                       text_quoted(key->name), text_quoted(row_span(&hold, HOLD_REASON)), doing),
                errhint("The view ckpt.manifest_holds lists the holds, and ckpt.manifest_release ends one."));
        }
    scan_end(&scan);
}

static bool
find_hold(const Key *key, const Row *manifest, Span reason, Row *hold)
{
    Range range = {&hold_table, 3, {key->datum, row_get(manifest, MANIFEST_SEQ), handle_of(reason)}};

    return store_find(key->call, &range, hold);
}

static TimestampTz
until_argument(FunctionCallInfo fcinfo, int number)
{
    TimestampTz until = PG_ARGISNULL(number) ? DT_NOEND : PG_GETARG_TIMESTAMPTZ(number);

    if (until <= GetCurrentTimestamp())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("until must be in the future, found %s", time_text(until)),
                errhint("ckpt.manifest_release ends a hold."));
    return until;
}

/* A hold is never shortened, or a writer could end what only an admin may release. */
static KeyChange
place_hold(const Key *key, const Row *manifest, Span reason, TimestampTz until)
{
    Row hold;

    if (find_hold(key, manifest, reason, &hold) && row_i64(&hold, HOLD_UNTIL) >= until)
        return KEY_HELD;
    ROW_BUILD(&hold, &hold_table, some(key->datum), row_nullable(manifest, MANIFEST_SEQ),
              some(handle_of(reason)), some_span(reason), some_now(), some(TimestampTzGetDatum(until)));
    store_put(key->call, &hold);
    event_record(key->call, key->name,
                 JSON_OBJECT_OF({"manifest_id", json_string(manifest_id(manifest))},
                                {"reason", json_string(reason)},
                                {"until", until == DT_NOEND ? json_null() : json_time(until)}));
    return KEY_WRITTEN;
}

SQL_FUNCTION(ckpt_manifest_hold)
{
    Call call;
    Key key;
    Span name;
    Span id;
    Span reason;
    TimestampTz until;
    Row manifest;

    call_begin(&call, "manifest_hold", fcinfo);
    name = key_argument(&call, 0);
    id = name_argument(&call, 1, "manifest_id");
    reason = name_argument(&call, 2, "reason");
    until = until_argument(fcinfo, 3);
    gate_lock(&key, &call, name, ACCESS_WRITE);
    call_require_durable_commit();

    manifest_require(&key, id, "manifest", &manifest);
    key_save(&key, place_hold(&key, &manifest, reason, until));
    call_end(&call);
    PG_RETURN_VOID();
}

static void
release_hold(const Key *key, Span id, Span reason)
{
    Row manifest;
    Row hold;

    manifest_require(key, id, "manifest", &manifest);
    if (!find_hold(key, &manifest, reason, &hold))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("manifest %s of key %s has no hold for %s", text_quoted(id), text_quoted(key->name),
                       text_quoted(reason)),
                errhint("The view ckpt.manifest_holds lists the holds."));
    store_delete(key->call, &hold, WAIT_IF_BUSY);
    event_record(key->call, key->name,
                 JSON_OBJECT_OF({"manifest_id", json_string(id)}, {"reason", json_string(reason)}));
}

SQL_FUNCTION(ckpt_manifest_release)
{
    Call call;
    Key key;
    Span name;
    Span id;
    Span reason;

    call_begin(&call, "manifest_release", fcinfo);
    name = key_argument(&call, 0);
    id = name_argument(&call, 1, "manifest_id");
    reason = name_argument(&call, 2, "reason");
    gate_admin(&key, &call, name);
    release_hold(&key, id, reason);
    key_save(&key, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}
