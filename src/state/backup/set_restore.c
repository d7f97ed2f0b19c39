/* The calls restore_record and restore_fail: the test restores of a set's members. */
#include "postgres.h"

#include "gate/gate.h"
#include "producer/rocketmq/checkpoint.h"
#include "state/backup/set.h"
#include "state/backup/test_restore.h"
#include "state/backup/times.h"

static void
require_member(const Key *key, Span id, Row *member)
{
    if (!set_find_row(key, &member_table, id, member))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("key %s has no checkpointId %s", text_quoted(key->name), text_quoted(id)),
                errhint("The view ckpt.checkpoint_members lists the members of the registered sets."));
}

static void
count_verified_members(const Key *key, const Row *member, int32 change)
{
    Row set;
    int32 verified;

    if (!set_find_row(key, &set_table, row_span(member, MEMBER_SET), &set))
        row_raise_damaged(member, MEMBER_SET);
    verified = DatumGetInt32(row_get(&set, SET_VERIFIED_COUNT)) + change;
    row_set(&set, SET_VERIFIED_COUNT, some(Int32GetDatum(verified)));
    /* The stores, and the controller. */
    row_set(&set, SET_RESTORABLE,
            some(BoolGetDatum(verified > DatumGetInt32(row_get(&set, SET_STORE_COUNT)))));
    store_update(key->call, &set);
}

/* False if the member has never failed. Else only a verification after "through" counts. */
static bool
find_withdrawal(const Key *key, Span id, uint64 *through)
{
    Row withdrawal;
    bool found = set_find_row(key, &withdrawal_table, id, &withdrawal);

    *through = found ? row_u64(&withdrawal, WITHDRAWAL_THROUGH_MILLIS) : 0;
    return found;
}

static KeyChange
record_verification(const Key *key, const Verification *verification)
{
    Span id = doc_text(&verification->checkpoint_id);
    uint64 millis = verification->verified_at.u64;
    uint64 withdrawn_through;
    Row member;

    require_member(key, id, &member);
    if (row_u64(&member, MEMBER_GENERATION) != verification->generation.u64)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("checkpointId %s of key %s has generation " UINT64_FORMAT
                       ", but the verification has " UINT64_FORMAT,
                       text_quoted(id), text_quoted(key->name), row_u64(&member, MEMBER_GENERATION),
                       verification->generation.u64),
                errhint("Verify the checkpoint that was registered."));

    if (row_has(&member, MEMBER_VERIFIED_MILLIS))
    {
        if (millis <= row_u64(&member, MEMBER_VERIFIED_MILLIS))
            return KEY_HELD;
    }
    else if (find_withdrawal(key, id, &withdrawn_through) && millis <= withdrawn_through)
        return KEY_HELD;
    else
        count_verified_members(key, &member, +1);
    row_set(&member, MEMBER_VERIFIED_MILLIS, some_u64(millis));
    row_set(&member, MEMBER_VERIFIED_AT, set_time_of(millis));
    store_update(key->call, &member);
    return KEY_WRITTEN;
}

/* Rounded down, so the next millisecond is the first that is later. No verification is from before 1970. */
static uint64
unix_millis_of(TimestampTz time)
{
    const uint64 epoch = (uint64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY;

    return time < -(int64) epoch ? 0 : ((uint64) time + epoch) / 1000;
}

static bool
is_from_the_future(uint64 unix_millis)
{
    return unix_millis > unix_millis_of(latest_plausible_time());
}

SQL_FUNCTION(ckpt_restore_record)
{
    Call call;
    Key key;
    Span name;
    Verification verification;

    call_begin(&call, "restore_record", fcinfo);
    name = key_argument(&call, 0);
    doc_read_valid("restore_verification", &rocketmq_verification_type,
                   raw_of_jsonb(required_argument(&call, 1, "verification")), &verification, NULL);
    if (is_from_the_future(verification.verified_at.u64))
        raise_future_time("verifiedAtUnixMillis", psprintf(UINT64_FORMAT, verification.verified_at.u64));
    gate_lock(&key, &call, name, ACCESS_WRITE);
    key_save(&key, record_verification(&key, &verification));
    call_end(&call);
    PG_RETURN_VOID();
}

/* False if an earlier failure has done all that this one would. */
static bool
withdraw_verification(const Key *key, Span id, TimestampTz failed_at)
{
    uint64 through = unix_millis_of(failed_at);
    uint64 earlier;
    bool has_failed_before;
    Row member;
    Row withdrawal;

    require_member(key, id, &member);
    has_failed_before = find_withdrawal(key, id, &earlier);
    if (row_has(&member, MEMBER_VERIFIED_MILLIS))
    {
        uint64 verified = row_u64(&member, MEMBER_VERIFIED_MILLIS);

        /* An earlier release took any time, and no new verification could ever follow such a one. */
        if (!is_from_the_future(verified))
            through = Max(through, verified);
        row_set(&member, MEMBER_VERIFIED_MILLIS, NONE);
        row_set(&member, MEMBER_VERIFIED_AT, NONE);
        store_update(key->call, &member);
        count_verified_members(key, &member, -1);
    }
    else if (has_failed_before && through <= earlier)
        return false;
    ROW_BUILD(&withdrawal, &withdrawal_table, some(key->datum), some_span(id),
              some_u64(Max(through, earlier)));
    store_put(key->call, &withdrawal);
    return true;
}

SQL_FUNCTION(ckpt_restore_fail)
{
    Call call;
    Key key;
    Span name;
    Span id;
    TestRestore test;
    bool is_news;

    call_begin(&call, "restore_fail", fcinfo);
    name = key_argument(&call, 0);
    id = span_of_datum(required_argument(&call, 1, "checkpoint_id"));
    test = test_restore_arguments(&call, 2, "failed_at");
    gate_lock(&key, &call, name, ACCESS_WRITE);

    is_news = withdraw_verification(&key, id, test.at);
    if (is_news)
        test_restore_record_failure(&key, "checkpoint_id", id, &test);
    key_save(&key, is_news ? KEY_WRITTEN : KEY_HELD);
    call_end(&call);
    PG_RETURN_VOID();
}
