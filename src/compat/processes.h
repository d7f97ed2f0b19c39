/* What differs between versions of PostgreSQL in its records of other connections. */
#ifndef CKPT_COMPAT_PROCESSES_H
#define CKPT_COMPAT_PROCESSES_H

#include "pgstat.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "storage/sinvaladt.h"

static inline LocalTransactionId
transaction_in(const volatile PGPROC *process)
{
#if PG_VERSION_NUM >= 170000
    return process->vxid.lxid;
#else
    return process->lxid;
#endif
}

/* NULL if the transaction has ended, or is prepared. */
static inline const PGPROC *
process_running(VirtualTransactionId transaction)
{
#if PG_VERSION_NUM >= 170000
    const PGPROC *process = ProcNumberGetProc(transaction.procNumber);
#else
    const PGPROC *process = BackendIdGetProc(transaction.backendId);
#endif

    return process && transaction_in(process) == transaction.localTransactionId ? process : NULL;
}

/* From 1 to pgstat_fetch_stat_numbackends(). */
static inline const PgBackendStatus *
backend_status_at(int place)
{
#if PG_VERSION_NUM >= 160000
    const LocalPgBackendStatus *entry = pgstat_get_local_beentry_by_index(place);
#else
    const LocalPgBackendStatus *entry = pgstat_fetch_stat_local_beentry(place);
#endif

    return entry ? &entry->backendStatus : NULL;
}

#endif
