/* Reading and setting a sequence without the caller's privileges, and without changing the caller's
 * lastval(). */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_authid.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/snapmgr.h"

#include "store/sequence.h"
#include "store/wait.h"

uint64
sequence_read(const Call *call, Table *sequence)
{
    Relation relation;
    SysScanDesc scan;
    HeapTuple tuple;
    const FormData_pg_sequence_data *state;
    int64 last;

    wait_for_relation(call, table_oid(sequence), AccessShareLock);
    relation = table_open(table_oid(sequence), NoLock);
    scan = systable_beginscan(relation, InvalidOid, false, SnapshotAny, 0, NULL);
    tuple = systable_getnext(scan);
    state = (Form_pg_sequence_data) GETSTRUCT(tuple);
    last = state->last_value - !state->is_called;
    systable_endscan(scan);
    table_close(relation, NoLock);
    return (uint64) Max(last, 0);
}

void
sequence_write(const Call *call, Table *sequence, uint64 value)
{
    Oid user;
    int security;

    wait_for_relation(call, table_oid(sequence), RowExclusiveLock);
    /* setval has no form without a privilege check. */
    GetUserIdAndSecContext(&user, &security);
    SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, security | SECURITY_LOCAL_USERID_CHANGE);
    DirectFunctionCall2(setval_oid, ObjectIdGetDatum(table_oid(sequence)), Int64GetDatum((int64) value));
    SetUserIdAndSecContext(user, security);
}
