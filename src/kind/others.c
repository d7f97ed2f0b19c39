/* Waiting out other transactions, as CREATE INDEX CONCURRENTLY does. */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "kind/others.h"

#define POLL_MILLISECONDS 10

/* False once the deadline has passed. */
static bool
sleep_before(TimestampTz deadline)
{
    if (GetCurrentTimestamp() >= deadline)
        return false;
    WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, POLL_MILLISECONDS, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
    return true;
}

static bool
running_ones_end(bool blocks, TimestampTz deadline)
{
    int count;
    VirtualTransactionId *open = GetCurrentVirtualXIDs(InvalidTransactionId, false, false,
                                                       PROC_IS_AUTOVACUUM | PROC_IN_VACUUM, &count);

    for (int i = 0; i < count; i++)
        while (!VirtualXactLock(open[i], blocks))
            if (!sleep_before(deadline))
                return false;
    return true;
}

static bool
prepared_ones_end(bool blocks, TimestampTz deadline)
{
    bool have_ended = true;

    SPI_connect();
    if (SPI_execute("SELECT transaction FROM pg_catalog.pg_prepared_xacts "
                    "WHERE database OPERATOR(pg_catalog.=) pg_catalog.current_database()",
                    true, 0) != SPI_OK_SELECT)
        elog(ERROR, "could not list the prepared transactions");
    for (uint64 i = 0; i < SPI_processed && have_ended; i++)
    {
        bool is_null;
        TransactionId xid =
            DatumGetTransactionId(SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &is_null));

        if (blocks)
            XactLockTableWait(xid, NULL, NULL, XLTW_None);
        while (have_ended && TransactionIdIsInProgress(xid))
            have_ended = sleep_before(deadline);
    }
    SPI_finish();
    return have_ended;
}

bool
others_end_within(int milliseconds)
{
    bool blocks = milliseconds == WAIT_FOREVER;
    TimestampTz deadline =
        blocks ? DT_NOEND : TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);

    /* In this order, since a running one may become a prepared one. */
    return running_ones_end(blocks, deadline) && prepared_ones_end(blocks, deadline);
}
