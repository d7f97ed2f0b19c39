/* The triggers that stand between SQL and the private tables. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/rel.h"

#include "gate/access.h"
#include "gate/prefix_pause.h"
#include "state/bookmark/step.h"
#include "state/chain/chain.h"
#include "store/extension.h"

/*
 * Privileges alone would not do: pg_write_all_data has them all. An admin may insert, so as to restore a
 * dump, but not in a replica session such as a subscription's, where pin_restored_step does not fire. There a
 * superuser may do anything, as the publisher has.
 */
SQL_FUNCTION(ckpt_guard_table)
{
    const TriggerData *trigger = (TriggerData *) fcinfo->context;
    bool is_replica = SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA;
    bool is_insert;

    if (!CALLED_AS_TRIGGER(fcinfo))
        elog(ERROR, "guard_table called outside a trigger");
    is_insert = TRIGGER_FIRED_BY_INSERT(trigger->tg_event);

    if (!is_insert && !is_replica && table_is(&chain_table, trigger->tg_relation))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("chain entries cannot be updated, deleted or truncated"));
    if (is_insert && !is_replica ? access_to(ALL_KEYS) < ACCESS_ADMIN : !superuser())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("table \"%s\" is private to ckpt", RelationGetRelationName(trigger->tg_relation)),
                errhint("Use ckpt's functions."));
    if (table_is(&grant_table, trigger->tg_relation) || table_is(&pause_table, trigger->tg_relation))
        CacheInvalidateRelcache(trigger->tg_relation);
    return PointerGetDatum(NULL);
}

/*
 * A restore inserts steps with SQL, and so could the database's owner, naming any function. The row is pinned
 * only to a function that its writer could have registered, and a row that was once refused a pin never gets
 * one from a later restore.
 */
SQL_FUNCTION(ckpt_pin_restored_step)
{
    const TriggerData *trigger = (TriggerData *) fcinfo->context;
    Row row;
    Step step;

    if (!CALLED_AS_TRIGGER(fcinfo) || RelationGetRelid(trigger->tg_relation) != table_oid(&migration_table) ||
        trigger->tg_trigtuple == NULL)
        elog(ERROR, "pin_restored_step called outside its trigger");
    extension_require_current();
    table_refresh_layout(&migration_table, trigger->tg_relation);
    row_read(&row, &migration_table, RelationGetDescr(trigger->tg_relation), trigger->tg_trigtuple);

    step = step_named_in(&row);
    row_set(&row, MIGRATION_PINNED_OID, NONE);
    row_set(&row, MIGRATION_PINNED_ROLE, NONE);
    if (row_has(&row, MIGRATION_PINNED_OWNER) && OidIsValid(step.function) &&
        has_privs_of_role(GetUserId(), step.owner))
        step_pin(&row, &step);
    else if (!superuser())
        row_set(&row, MIGRATION_PINNED_OWNER, NONE);
    return PointerGetDatum(row_replace(&row, RelationGetDescr(trigger->tg_relation), trigger->tg_trigtuple));
}
