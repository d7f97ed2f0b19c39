/* Locking the private tables, and the snapshot that they are read with. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/extension.h"
#include "store/store.h"
#include "store/wait.h"

static OpenTable *
entry_of(Call *call, Table *table)
{
    for (int i = 0; i < call->table_count; i++)
        if (call->tables[i].table == table)
            return &call->tables[i];
    if (call->table_count == lengthof(call->tables))
        elog(ERROR, "ckpt.%s opens too many tables", call->name);
    call->tables[call->table_count] = (OpenTable){table};
    return &call->tables[call->table_count++];
}

bool
store_holds(const OpenTable *open, LOCKMODE mode)
{
    return CheckRelationLockedByMe(open->relation, mode, true);
}

Oid
store_lock_toast(const Call *call, const OpenTable *open, LOCKMODE mode)
{
    Oid toast_oid = open->relation->rd_rel->reltoastrelid;
    Oid index = InvalidOid;
    Relation toast;
    ListCell *cell;

    AssertHeld(store_holds(open, AccessShareLock));
    if (!OidIsValid(toast_oid))
        return InvalidOid;
    wait_for_relation(call, toast_oid, mode);
    toast = table_open(toast_oid, NoLock);
    /* REINDEX CONCURRENTLY adds a second one, and leaves it behind if it is cancelled. */
    foreach (cell, RelationGetIndexList(toast))
        if (get_index_isvalid(lfirst_oid(cell)))
            index = lfirst_oid(cell);
    table_close(toast, NoLock);
    if (OidIsValid(index))
        wait_for_relation(call, index, mode);
    return index;
}

OpenTable *
store_open(Call *call, Table *table, LOCKMODE mode)
{
    OpenTable *open = entry_of(call, table);
    Oid oid;

    if (mode <= open->lock)
        return open;
    /* A REINDEX that got in between would wait for the scan's lock on the index, and we for the REINDEX. */
    if (open->scans > 0)
        elog(ERROR, "ckpt.%s must lock \"%s\" for writing before it scans it", call->name, table->name);

    do
    {
        oid = table_oid(table);
        wait_for_relation(call, oid, mode);
    } while (oid != table_oid(table));
    /* The wait may have been for an update. */
    extension_require_current();

    if (open->relation == NULL)
    {
        open->relation = table_open(oid, NoLock);
        /* To a snapshot from before the lock, a table that pg_repack or ALTER TABLE has rewritten looks
         * empty. */
        if (call->snapshot)
            store_refresh(call);
    }
    /* The heap would otherwise lock these itself when a value is large, and wait for as long as it takes. */
    if (call->deadline != 0 && mode > AccessShareLock)
        store_lock_toast(call, open, RowExclusiveLock);
    table_refresh_layout(table, open->relation);
    open->plain = table->layout.plain && !has_row_triggers(table);
    open->lock = mode;
    return open;
}

void
store_refresh(Call *call)
{
    if (call->has_unseen_writes)
        CommandCounterIncrement();
    call->has_unseen_writes = false;
    UnregisterSnapshot(call->snapshot);
    call->snapshot = NULL;
}

static bool
was_rewritten_after(Relation relation, Snapshot snapshot)
{
    Relation classes = table_open(RelationRelationId, AccessShareLock);
    ScanKeyData key;
    SysScanDesc scan;
    HeapTuple then;
    bool rewritten;

    ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(RelationGetRelid(relation)));
    scan = systable_beginscan(classes, ClassOidIndexId, true, snapshot, 1, &key);
    then = systable_getnext(scan);
    rewritten =
        then == NULL || ((Form_pg_class) GETSTRUCT(then))->relfilenode != relation->rd_rel->relfilenode;
    systable_endscan(scan);
    table_close(classes, AccessShareLock);
    return rewritten;
}

void
store_use_statement_snapshot(Call *call)
{
    store_refresh(call);
    call->snapshot = RegisterSnapshot(GetActiveSnapshot());
    for (int i = 0; i < call->table_count; i++)
    {
        AssertHeld(store_holds(&call->tables[i], AccessShareLock));
        if (was_rewritten_after(call->tables[i].relation, call->snapshot))
            ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                    errmsg("ckpt's private table \"%s\" was rewritten after the snapshot of this statement",
                           call->tables[i].table->name),
                    errhint("Retry the transaction."));
    }
}
