/* The row triggers for what a logical subscription writes, which fires no statement trigger. */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "utils/acl.h"
#include "utils/fmgrprotos.h"
#include "utils/inval.h"
#include "utils/rel.h"

#include "gate/access.h"
#include "gate/prefix_pause.h"

static const TriggerData *
row_trigger(FunctionCallInfo fcinfo)
{
    const TriggerData *trigger = (TriggerData *) fcinfo->context;

    if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(trigger->tg_event))
        elog(ERROR, "a guard of ckpt was called outside a row trigger");
    return trigger;
}

/*
 * Only the outermost trigger fires for the publisher's own row. A deeper one comes from SQL, which
 * guard_table has judged, or from a call of ckpt in a user's trigger.
 */
static bool
is_from_publisher(FunctionCallInfo fcinfo)
{
    return IsLogicalWorker() && DatumGetInt32(pg_trigger_depth(fcinfo)) == 1;
}

/* Whoever owns a subscription chooses its publisher, and so every fence and grant that it writes. */
SQL_FUNCTION(ckpt_guard_replica)
{
    Relation table = row_trigger(fcinfo)->tg_relation;

    if (is_from_publisher(fcinfo) && !has_privs_of_role(GetUserId(), table->rd_rel->relowner))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("table \"%s\" is private to ckpt", RelationGetRelationName(table)),
                errhint("Only a superuser's subscription may write it."));
    return PointerGetDatum(NULL);
}

static int
column_named(Relation table, const char *name)
{
    int column = SPI_fnumber(RelationGetDescr(table), name);

    if (column <= 0)
        elog(ERROR, "table \"%s\" has no column \"%s\"", RelationGetRelationName(table), name);
    return column;
}

/* NULL for the grant of a dropped role, which is left out. */
static HeapTuple
local_grant(const TriggerData *trigger)
{
    TupleDesc columns = RelationGetDescr(trigger->tg_relation);
    int grantee = column_named(trigger->tg_relation, "grantee");
    HeapTuple row = trigger_row(trigger);
    bool is_null;

    return OidIsValid(DatumGetObjectId(heap_getattr(row, grantee, columns, &is_null))) ? row : NULL;
}

/* Without its OIDs, a step runs only if its function has an owner of the same name as on the publisher. */
static HeapTuple
local_step(const TriggerData *trigger)
{
    int oids[] = {column_named(trigger->tg_relation, "pinned_oid"),
                  column_named(trigger->tg_relation, "pinned_role")};

    return heap_modify_tuple_by_cols(trigger_row(trigger), RelationGetDescr(trigger->tg_relation),
                                     lengthof(oids), oids, (Datum[]){0, 0}, (bool[]){true, true});
}

SQL_FUNCTION(ckpt_localize_row)
{
    const TriggerData *trigger = row_trigger(fcinfo);
    bool is_grant = table_is(&grant_table, trigger->tg_relation);
    bool is_pause = table_is(&pause_table, trigger->tg_relation);

    /* Open connections keep the grants and pauses that they have read until they hear of a change. */
    if (is_grant || is_pause)
        CacheInvalidateRelcache(trigger->tg_relation);
    if (is_pause || !is_from_publisher(fcinfo))
        return PointerGetDatum(trigger_row(trigger));
    return PointerGetDatum(is_grant ? local_grant(trigger) : local_step(trigger));
}
