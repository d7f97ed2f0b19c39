#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "gate/key_state.h"
#include "gate/token.h"
#include "store/wait.h"

/*
 * A token is a band, in its high 16 bits, and a serial. Serials come from a sequence, which no rollback turns
 * back, so no token is issued twice. The band lifts a key's tokens above an outside fence, however wild, at
 * no cost to other keys.
 */
#define BAND_SIZE ((uint64) 1 << 48)

/* What leases_revoke leaves of the serials at the least. */
#define SERIAL_RESERVE ((uint64) 1 << 40)

#define LONGEST_RUN 64

/*
 * The sequence is moved with setval, because nextval would change the caller's lastval(). Each move has to
 * reach the disk, so a connection that draws many serials in a row takes longer and longer runs of them. Its
 * run is good only while the sequence still stands at the end of it, so serials never fall.
 */
static Table serial_sequence = {"lease_serial"};

static struct
{
    Oid sequence;
    uint64 drawn;
    uint64 last;
    uint64 length;
} run;

/* Keeps other connections from the sequence until unlock_sequence. */
static Oid
lock_sequence(const Call *call)
{
    Oid sequence = table_oid(&serial_sequence);
    LOCKTAG lock = advisory_lock(LEASE_SERIAL_LOCK, 0);

    wait_for_relation(call, sequence, RowExclusiveLock);
    wait_for_lock(call, &lock, ExclusiveLock);
    return sequence;
}

static void
unlock_sequence(void)
{
    LOCKTAG lock = advisory_lock(LEASE_SERIAL_LOCK, 0);

    LockRelease(&lock, ExclusiveLock, false);
}

static uint64
last_serial(Oid sequence)
{
    Relation relation = table_open(sequence, NoLock);
    SysScanDesc scan = systable_beginscan(relation, InvalidOid, false, SnapshotAny, 0, NULL);
    HeapTuple tuple = systable_getnext(scan);
    const FormData_pg_sequence_data *state = (Form_pg_sequence_data) GETSTRUCT(tuple);
    int64 last = state->last_value - !state->is_called;

    systable_endscan(scan);
    table_close(relation, NoLock);
    return (uint64) Max(last, 0);
}

static void
move_sequence(Oid sequence, uint64 last)
{
    Oid user;
    int security;

    /* setval has no form without a privilege check. */
    GetUserIdAndSecContext(&user, &security);
    SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, security | SECURITY_LOCAL_USERID_CHANGE);
    DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum((int64) last));
    SetUserIdAndSecContext(user, security);
}

static uint64
draw_serial(const Call *call)
{
    Oid sequence = lock_sequence(call);
    uint64 last = last_serial(sequence);
    bool is_ours = run.sequence == sequence && run.last == last;
    uint64 length;

    if (is_ours && run.drawn < last)
    {
        unlock_sequence();
        return ++run.drawn;
    }
    length = is_ours && last < BAND_SIZE - LONGEST_RUN ? Min(2 * run.length, LONGEST_RUN) : 1;
    move_sequence(sequence, last + length);
    unlock_sequence();

    /* Were the move lost in a crash, its serials would be issued again. */
    XLogFlush(XactLastRecEnd);
    run.sequence = sequence;
    run.last = last + length;
    run.length = length;
    run.drawn = last + 1;
    return run.drawn;
}

uint64
token_serial(uint64 token)
{
    return token % BAND_SIZE;
}

uint64
token_issue(const Key *key)
{
    uint64 fence = fence_token(key);
    uint64 token = fence - token_serial(fence) + draw_serial(key->call);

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

void
token_skip(const Call *call, uint64 highest_stored, uint64 skip)
{
    Oid sequence = lock_sequence(call);
    uint64 last = last_serial(sequence);
    uint64 next = Max(last, highest_stored) + 1;
    uint64 room = next < BAND_SIZE - SERIAL_RESERVE ? BAND_SIZE - SERIAL_RESERVE - next : 0;

    if (skip > room)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a skip of " UINT64_FORMAT " would use up the range of lease tokens", skip),
                errhint("It needs only to exceed the number of leases that the lost commits acquired."));
    /* skip counts leases, and each may have cost two serials: up to half of all runs goes unused. */
    move_sequence(sequence, next + Min(2 * skip, room));
    unlock_sequence();
    XLogFlush(XactLastRecEnd);
}
