/* Acquiring, renewing and ending leases. */
#include "postgres.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "gate/lease.h"
#include "gate/stall.h"
#include "gate/subscriber.h"
#include "gate/token.h"

Table lease_table = {
    "lease_data",
    {
        [LEASE_KEY] = {"key", TEXTOID},
        [LEASE_SLOT] = {"slot", INT8OID},
        [LEASE_TOKEN] = {"token", NUMERICOID},
        [LEASE_EXPIRES_AT] = {"expires_at", TIMESTAMPTZOID},
    },
    {{2, {LEASE_KEY, LEASE_SLOT}}},
    .own_row_columns = 1,
};

static TimestampTz
set_expiry(const Key *key, uint64 token, int64 ttl)
{
    TimestampTz expiry = GetCurrentTimestamp() + ttl;
    Row row;

    ROW_BUILD(&row, &lease_table, some(key->datum), NONE, some_u64(token), some(TimestampTzGetDatum(expiry)));
    store_put_in_free_slot(key->call, &row);
    return expiry;
}

static bool
has_lease_with(const Key *key, uint64 token)
{
    return row_has(&key->row, KEY_HOLDER) && fence_token(key) == token &&
           token_is_of_this_history(key->call, token);
}

static bool
is_live(const Key *key, const Row *lease)
{
    return has_lease_with(key, row_u64(lease, LEASE_TOKEN)) &&
           row_i64(lease, LEASE_EXPIRES_AT) > GetCurrentTimestamp();
}

bool
lease_is_live(const Key *key)
{
    Range range = {&lease_table, 1, {key->datum}};
    bool live = false;
    RowScan scan;
    Row row;

    if (!row_has(&key->row, KEY_HOLDER))
        return false;
    if (store_find_own(key->call, &range, &row) && is_live(key, &row))
        return true;
    scan_begin(key->call, &scan, &range);
    while (!live && scan_next(&scan, &row))
        live = is_live(key, &row);
    scan_end(&scan);
    return live;
}

static bool
is_leased_to_another(const Key *key, Span holder)
{
    return !span_equal_or_absent(row_optional_span(&key->row, KEY_HOLDER), holder) && lease_is_live(key);
}

static uint64
acquire(Key *key, Span holder, int64 ttl, bool force)
{
    uint64 token;

    /* A refusal does not wait for the holder's open write. Both of its reads share a snapshot. */
    store_open(key->call, &lease_table, AccessShareLock);
    key_read(key);
    key_require_running(key);
    if (!force && is_leased_to_another(key, holder))
        return NO_TOKEN;
    stall_lock_past(key, ttl, force);
    key_require_running(key);
    if (!force && is_leased_to_another(key, holder))
    {
        key_leave(key);
        return NO_TOKEN;
    }

    token = token_issue(key);
    event_record(
        key->call, key->name,
        JSON_OBJECT_OF({"holder", json_string(holder)},
                       {"previous_holder", json_optional_string(row_optional_span(&key->row, KEY_HOLDER))},
                       {"forced", json_boolean(force)}));
    fence_set(key, FENCE_LEASE, token);
    row_set(&key->row, KEY_HOLDER, some_span(holder));
    set_expiry(key, token, ttl);
    call_require_durable_commit();
    key_save(key, KEY_WRITTEN);
    return token;
}

SQL_FUNCTION(ckpt_lease_acquire)
{
    Call call;
    Key key;
    Span name;
    Span holder;
    int64 ttl;
    bool force;
    uint64 token;

    call_begin(&call, "lease_acquire", fcinfo);
    name = key_argument(&call, 0);
    holder = sized_argument(span_of_datum(required_argument(&call, 1, "holder")), "holder", MAX_NAME_BYTES);
    ttl = ttl_argument(&call, 2);
    force = DatumGetBool(required_argument(&call, 3, "force"));
    optional_timeout_argument(&call, 4);
    gate_enter(&key, &call, name, ACCESS_WRITE);
    call_require_writable(&call);

    token = acquire(&key, holder, ttl, force);
    return call_return(&call, token == NO_TOKEN ? NONE : some_u64(token));
}

SQL_FUNCTION(ckpt_lease_renew)
{
    Call call;
    Key key;
    Span name;
    uint64 token;
    int64 ttl;
    TimestampTz expiry;

    call_begin(&call, "lease_renew", fcinfo);
    name = key_argument(&call, 0);
    token = token_argument(&call, 1);
    ttl = ttl_argument(&call, 2);
    gate_enter(&key, &call, name, ACCESS_WRITE);
    call_require_writable(&call);

    /* Both reads share a snapshot, so a holder that has just been replaced cannot touch its successor's row.
     */
    store_open(&call, &lease_table, RowExclusiveLock);
    key_read(&key);
    subscriber_refuse_worker(&call);
    fence_refuse_lost_token(&key, token);
    if (!has_lease_with(&key, token))
        ereport(
            ERROR, errcode(ERRCODE_FENCED), errkey(name),
            errmsg("fenced out of key %s: the token is not that of an unreleased lease", text_quoted(name)),
            errhint("Stop working on this key. To go on, acquire a new lease and read the position again."));
    expiry = set_expiry(&key, token, ttl);
    call_notify(&call, name);
    call_end(&call);
    PG_RETURN_TIMESTAMPTZ(expiry);
}

SQL_FUNCTION(ckpt_lease_release)
{
    Call call;
    Key key;
    Span name;
    uint64 token;
    bool released;

    call_begin(&call, "lease_release", fcinfo);
    name = key_argument(&call, 0);
    token = token_argument(&call, 1);
    gate_enter(&key, &call, name, ACCESS_WRITE);
    call_require_writable(&call);

    /* A holder that has been replaced does not wait for its successor. */
    key_read(&key);
    if (has_lease_with(&key, token))
        key_lock(&key);
    released = has_lease_with(&key, token);
    if (released)
    {
        row_set(&key.row, KEY_HOLDER, NONE);
        key_save(&key, KEY_WRITTEN);
    }
    key_leave(&key);
    call_end(&call);
    PG_RETURN_BOOL(released);
}

static void
revoke_lease(Key *key)
{
    if (fence_source(key) != FENCE_LEASE)
        return;
    key_lock(key);
    if (fence_source(key) == FENCE_LEASE)
    {
        fence_set(key, FENCE_VOID, fence_token(key));
        key_save(key, KEY_WRITTEN);
    }
    key_leave(key);
}

SQL_FUNCTION(ckpt_leases_revoke)
{
    Call call;
    uint64 skip;
    KeyWalk walk;
    Key key;

    call_begin(&call, "leases_revoke", fcinfo);
    skip = u64_argument(required_argument(&call, 0, "skip"), "skip", 0);
    access_require(&call, ALL_KEYS, ACCESS_ADMIN);
    call_require_writable(&call);
    call_require_durable_commit();
    stall_mark_repair();

    /* A scan would miss a lease whose acquisition is still open. */
    store_open(&call, &key_table, ShareRowExclusiveLock);
    token_skip(&call, skip);
    key_walk_begin(&walk, &call, ALL_KEYS);
    while (key_walk_next(&walk, &key))
        revoke_lease(&key);
    key_walk_end(&walk);
    event_record(&call, ALL_KEYS, JSON_OBJECT_OF({"skip", json_u64(skip)}));
    call_end(&call);
    PG_RETURN_VOID();
}
