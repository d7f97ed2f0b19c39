/*
 * Issuing tokens. A token is a band, in its high 16 bits, and a serial. Serials come from a sequence, which
 * no rollback turns back, and never fall behind the clock, which no restore turns back. The band lifts a
 * key's tokens above an outside fence, however wild, at no cost to other keys.
 */
#include "postgres.h"

#include "access/xlog.h"

#include "gate/key_state.h"
#include "gate/lease.h"
#include "gate/token.h"
#include "store/sequence.h"
#include "store/wait.h"

#define BAND_SIZE ((uint64) 1 << 48)

/* What leases_revoke leaves of the serials at the least. */
#define SERIAL_RESERVE ((uint64) 1 << 40)

/* The clock counts from the year 2000 in these. It is believed from 2025 until 2130. */
#define MICROSECONDS_PER_TICK 16
#define TICKS_PER_YEAR (USECS_PER_DAY * 365 / MICROSECONDS_PER_TICK)
#define FIRST_TICK (25 * TICKS_PER_YEAR)
#define LAST_TICK (130 * TICKS_PER_YEAR)

#define LONGEST_RUN 64

static Table serial_sequence = {"lease_serial"};

/* How far leases_revoke has put the serials ahead of the clock. Two restores of a later backup then still
 * differ. */
static Table lead_sequence = {"lease_lead"};

/* Unlogged and never dumped, so a recovery or a restore unsets them: the history's first serial, and its
 * database. */
static Table floor_sequence = {"lease_floor"};
static Table home_sequence = {"lease_home"};

/*
 * Each move of the sequence has to reach the disk, so a connection that draws many serials in a row takes
 * longer and longer runs of them. Its run is good only while the sequence still stands at the end of it, so
 * serials never fall.
 */
static struct
{
    Oid sequence;
    uint64 drawn;
    uint64 last;
    uint64 length;
} run;

static uint64
serial_of(uint64 token)
{
    return token % BAND_SIZE;
}

static uint64
clock_ticks(void)
{
    int64 ticks = GetCurrentTimestamp() / MICROSECONDS_PER_TICK;

    return (uint64) (ticks > FIRST_TICK && ticks < LAST_TICK ? ticks : FIRST_TICK);
}

/* 0 until this history has issued a lease. No connection outlives its history, so it is read once. */
static uint64
history_floor(const Call *call)
{
    static Oid sequence;
    static uint64 floor;

    if (likely(floor != 0 && sequence == table_oid(&floor_sequence)))
        return floor;
    floor = sequence_read(call, &home_sequence) == MyDatabaseId ? sequence_read(call, &floor_sequence) : 0;
    sequence = table_oid(&floor_sequence);
    return floor;
}

bool
token_is_of_this_history(const Call *call, uint64 token)
{
    uint64 floor = history_floor(call);

    return floor != 0 && serial_of(token) >= floor;
}

bool
token_could_be_issued(const Call *call, uint64 token)
{
    /* The slack is for a lost skip, and for another server's clock. */
    return token >= LEAST_LEASE_TOKEN && serial_of(token) > FIRST_TICK &&
           serial_of(token) < clock_ticks() + sequence_read(call, &lead_sequence) + TICKS_PER_YEAR;
}

/* Logical replication copies the leases, but leaves the sequences behind. A key's last lease outlives its
 * fence. */
static uint64
highest_stored_serial(const Call *caller)
{
    uint64 highest = 0;
    Call call;
    RowScan scan;
    Row row;

    call_begin_within(&call, caller);
    scan_begin(&call, &scan, &(Range){&lease_table});
    while (scan_next(&scan, &row))
        highest = Max(highest, serial_of(row_u64(&row, LEASE_TOKEN)));
    scan_end(&scan);
    call_end(&call);
    return highest;
}

/* Keeps other connections from the sequences until unlock_serials. Returns the last serial that was reserved.
 */
static uint64
lock_serials(const Call *call)
{
    LOCKTAG lock = advisory_lock(LEASE_SERIAL_LOCK, 0);

    wait_for_relation(call, table_oid(&serial_sequence), RowExclusiveLock);
    wait_for_lock(call, &lock, ExclusiveLock);
    return sequence_read(call, &serial_sequence);
}

static void
unlock_serials(void)
{
    LOCKTAG lock = advisory_lock(LEASE_SERIAL_LOCK, 0);

    LockRelease(&lock, ExclusiveLock, false);
}

static uint64
draw_serial(const Call *call)
{
    uint64 stored = history_floor(call) == 0 ? highest_stored_serial(call) : 0;
    uint64 last = lock_serials(call);
    bool is_ours = run.sequence == table_oid(&serial_sequence) && run.last == last;
    uint64 by_clock;
    uint64 length;

    if (is_ours && run.drawn < last)
    {
        unlock_serials();
        return ++run.drawn;
    }
    by_clock = clock_ticks() + sequence_read(call, &lead_sequence);
    last = Max(Max(last, stored), by_clock);
    length = is_ours && last < BAND_SIZE - LONGEST_RUN ? Min(2 * run.length, LONGEST_RUN) : 1;
    sequence_write(call, &serial_sequence, last + length);
    if (history_floor(call) == 0)
    {
        /* In this order, as readers take no lock. */
        sequence_write(call, &floor_sequence, last + 1);
        sequence_write(call, &home_sequence, MyDatabaseId);
    }
    unlock_serials();

    /* A clock that is set back after a crash must not let these serials be issued again. */
    XLogFlush(XactLastRecEnd);
    run.sequence = table_oid(&serial_sequence);
    run.last = last + length;
    run.length = length;
    run.drawn = last + 1;
    return run.drawn;
}

uint64
token_issue(const Key *key)
{
    uint64 fence = fence_token(key);
    uint64 token = Max(fence - serial_of(fence), LEAST_LEASE_TOKEN) + draw_serial(key->call);

    AssertHeld(key_is_locked(key));
    /* A high outside fence always starts a new band, so that the band does not depend on where the serials
     * stand. */
    if (token > fence && (fence_source(key) != FENCE_OUTSIDE || fence < LEAST_LEASE_TOKEN))
        return token;
    if (token > PG_UINT64_MAX - BAND_SIZE)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the fence of key %s is too near the top of the range for a lease",
                       text_quoted(key->name)),
                errhint("Stop the key's writers and call ckpt.fence_reset."));
    return token + BAND_SIZE;
}

void
token_skip(Call *call, uint64 skip)
{
    uint64 stored = highest_stored_serial(call);
    uint64 last = lock_serials(call);
    uint64 ticks = clock_ticks();
    uint64 by_clock = ticks + sequence_read(call, &lead_sequence);
    uint64 next = Max(Max(last, stored), by_clock) + 1;
    uint64 room = next < BAND_SIZE - SERIAL_RESERVE ? BAND_SIZE - SERIAL_RESERVE - next : 0;

    if (skip > room)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a skip of " UINT64_FORMAT " would use up the range of lease tokens", skip),
                errhint("It needs only to exceed the number of leases that the lost commits acquired."));
    /* skip counts leases, and each may have cost two serials: up to half of all runs goes unused. */
    next += Min(2 * skip, room);
    sequence_write(call, &serial_sequence, next);
    sequence_write(call, &lead_sequence, next - ticks);
    unlock_serials();
    XLogFlush(XactLastRecEnd);
}
