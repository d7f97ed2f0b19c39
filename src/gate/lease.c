/* Leases: who holds a key, until when, and the tokens that they are given. */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "gate/gate.h"
#include "store/wait.h"

/*
 * A token is a band, in its high 16 bits, and a serial. Serials come from a sequence, which no rollback turns
 * back, so no token is issued twice. The band lifts a key's tokens above an outside fence, however wild, at
 * no cost to other keys.
 */
#define BAND_SIZE ((uint64) 1 << 48)

/* What leases_revoke leaves of the serials at the least. */
#define SERIAL_RESERVE ((uint64) 1 << 40)

static void
skip_serials(Oid sequence, uint64 serial, uint64 skip)
{
    Oid user;
    int security;

    if (skip > BAND_SIZE - SERIAL_RESERVE || serial > BAND_SIZE - SERIAL_RESERVE - skip)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a skip of " UINT64_FORMAT " would use up the range of lease tokens", skip),
                errhint("It needs only to exceed the number of leases that the lost commits acquired."));

    /* setval has no form without a privilege check. */
    GetUserIdAndSecContext(&user, &security);
    SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, security | SECURITY_LOCAL_USERID_CHANGE);
    DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum((int64) (serial + skip)));
    SetUserIdAndSecContext(user, security);
}

static uint64
draw_serial(const Call *call, uint64 skip)
{
    Oid sequence = table_oid(LEASE_SERIAL);
    XLogRecPtr logged = XactLastRecEnd;
    LOCKTAG lock;
    uint64 serial;

    wait_for_relation(call, sequence, RowExclusiveLock);
    SET_LOCKTAG_ADVISORY(lock, MyDatabaseId, 0, 0, LEASE_SERIAL_LOCK);
    if (!wait_in_queue(call, &lock))
        raise_queue_timeout(call, NO_KEY, &lock, InvalidTransactionId);

    serial = (uint64) nextval_internal(sequence, false);
    if (skip > 0)
        skip_serials(sequence, serial, skip);
    /* A sequence logs a run of values at a time. Were that record lost in a crash, they would be issued
     * again. */
    if (XactLastRecEnd != logged)
        XLogFlush(XactLastRecEnd);

    LockRelease(&lock, ExclusiveLock, false);
    return serial;
}

static uint64
next_token(const Key *key)
{
    uint64 fence = fence_source(key) == FENCE_NONE ? 0 : row_u64(&key->row, KEY_FENCE);
    uint64 token = fence - fence % BAND_SIZE + draw_serial(key->call, 0);

    /* An outside fence always starts a new band, so that the band does not depend on where the serials stand.
     */
    if (token > fence && fence_source(key) != FENCE_OUTSIDE)
        return token;
    if (token > PG_UINT64_MAX - BAND_SIZE)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the fence of key %s is too near the top of the range for a lease",
                       text_quoted(key->name)),
                errhint("Stop the key's writers and call ckpt.fence_reset."));
    return token + BAND_SIZE;
}

static int64
ttl_argument(const Call *call, int number)
{
    double ttl = interval_microseconds(required_argument(call, number, "ttl"));

    /* Half of what is left leaves the sum valid, however long the call then waits. */
    if (ttl <= 0 || ttl > (double) END_TIMESTAMP / 2)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("ttl must be above 0 and finite, found %s",
                       DatumGetCString(DirectFunctionCall1(interval_out, call->fcinfo->args[number].value))));
    return (int64) ttl;
}

/* Waits for no one: a row that another transaction is using is left to a later renewal. */
static TimestampTz
set_expiry(const Key *key, uint64 token, int64 ttl)
{
    TimestampTz expiry = GetCurrentTimestamp() + ttl;
    bool recorded = false;
    RowScan scan;
    Row row;

    scan_begin(key->call, &scan, &(Range){&leases_by_key, 1, {key->datum}});
    while (scan_next(&scan, &row))
    {
        row_set(&row, LEASE_TOKEN, some_u64(token));
        row_set(&row, LEASE_EXPIRES_AT, some(TimestampTzGetDatum(expiry)));
        if (recorded)
            store_delete(key->call, &row, SKIP_IF_BUSY);
        else
            recorded = store_try_update(key->call, &row, SKIP_IF_BUSY);
    }
    scan_end(&scan);

    if (!recorded)
    {
        int64 slot = (int64) U64FromFullTransactionId(GetTopFullTransactionId());

        ROW_BUILD(&row, LEASE_TABLE, some(key->datum), some(Int64GetDatum(slot)), some_u64(token),
                  some(TimestampTzGetDatum(expiry)));
        store_insert(key->call, &row);
    }
    return expiry;
}

static bool
has_lease_with(const Key *key, uint64 token)
{
    return row_has(&key->row, KEY_HOLDER) && row_u64(&key->row, KEY_FENCE) == token;
}

static bool
is_leased_to_another(const Key *key, Span holder)
{
    bool live = false;
    RowScan scan;
    Row row;

    if (!row_has(&key->row, KEY_HOLDER) || span_equal(row_span(&key->row, KEY_HOLDER), holder))
        return false;
    scan_begin(key->call, &scan, &(Range){&leases_by_key, 1, {key->datum}});
    while (!live && scan_next(&scan, &row))
        live = has_lease_with(key, row_u64(&row, LEASE_TOKEN)) &&
               row_i64(&row, LEASE_EXPIRES_AT) > GetCurrentTimestamp();
    scan_end(&scan);
    return live;
}

static uint64
acquire(Key *key, Span holder, int64 ttl, bool force)
{
    uint64 token;

    /* A refusal does not wait for the holder's open write. */
    key_read(key);
    if (!force && is_leased_to_another(key, holder))
        return NO_TOKEN;
    key_lock(key);
    if (!force && is_leased_to_another(key, holder))
    {
        key_leave(key);
        return NO_TOKEN;
    }

    token = next_token(key);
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
    store_open(&call, LEASE_TABLE, RowExclusiveLock);
    key_read(&key);
    if (!has_lease_with(&key, token))
        ereport(
            ERROR, errcode(ERRCODE_FENCED),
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
        fence_set(key, FENCE_VOID, row_u64(&key->row, KEY_FENCE));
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

    draw_serial(&call, skip);
    key_walk_begin(&walk, &call, ALL_KEYS);
    while (key_walk_next(&walk, &key))
        revoke_lease(&key);
    key_walk_end(&walk);
    call_end(&call);
    PG_RETURN_VOID();
}
