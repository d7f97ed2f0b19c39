/* Refusing a write through one of ckpt's views, and naming the calls to use. */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "gate/view_guard.h"
#include "value/sql_function.h"

/* A view that is not listed is guarded all the same, and gets a general hint. */
static const struct
{
    const char *view;
    const char *calls;
} writers[] = {
    {"aborts", "ckpt.batch_abort"},
    {"backup_status", "ckpt.manifest_put, ckpt.manifest_report, ckpt.set_register or ckpt.restore_record"},
    {"bookmark_history", "ckpt.bookmark_put, ckpt.bookmark_rewind or ckpt.prune"},
    {"bookmarks", "ckpt.bookmark_put, ckpt.bookmark_delete or ckpt.bookmark_rewind"},
    {"chain_entries", "ckpt.chain_append"},
    {"checkpoint_members", "ckpt.set_register, ckpt.restore_record, ckpt.restore_fail or ckpt.set_retire"},
    {"checkpoint_sets", "ckpt.set_register, ckpt.restore_record, ckpt.restore_fail or ckpt.set_retire"},
    {"commit_entries", "ckpt.batch_commit, ckpt.cursor_rewind or ckpt.prune"},
    {"commits", "ckpt.batch_commit, ckpt.cursor_rewind or ckpt.prune"},
    {"cursors", "ckpt.cursor_advance, ckpt.cursor_rewind or ckpt.cursor_skip"},
    {"cuts", "ckpt.cut_put, ckpt.cut_ingest or ckpt.prune"},
    {"events", "ckpt.prune"},
    {"grants", "ckpt.grant_access or ckpt.revoke_access"},
    {"guards", "ckpt.table_guard or ckpt.table_unguard"},
    {"items", "ckpt.item_claim, ckpt.item_forget or ckpt.prune"},
    {"kinds", "ckpt.kind_create"},
    {"manifest_holds", "ckpt.manifest_hold or ckpt.manifest_release"},
    {"manifests", "ckpt.manifest_put, ckpt.manifest_report, ckpt.manifest_tag or ckpt.manifest_retire"},
    {"migrations", "ckpt.migration_register"},
    {"pauses", "ckpt.prefix_pause or ckpt.prefix_resume"},
    {"rejects", "ckpt.reject_put or ckpt.reject_remove"},
    {"status", "ckpt.lease_acquire, ckpt.lease_release, ckpt.fence_reset, ckpt.key_pause or ckpt.key_drop"},
    {"user_kinds", "ckpt.kind_create, ckpt.kind_alter or DROP DOMAIN"},
};

static void
refuse_write(Relation view)
{
    const char *name = RelationGetRelationName(view);
    const char *calls = "ckpt's functions";

    for (size_t i = 0; i < lengthof(writers); i++)
        if (strcmp(writers[i].view, name) == 0)
            calls = writers[i].calls;
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE), errmsg("ckpt's view \"%s\" is read-only", name),
            errhint("Use %s.", calls));
}

SQL_FUNCTION(ckpt_guard_view)
{
    if (!CALLED_AS_TRIGGER(fcinfo))
        elog(ERROR, "guard_view called outside a trigger");
    refuse_write(((TriggerData *) fcinfo->context)->tg_relation);
    return PointerGetDatum(NULL);
}

static void
refuse_if_guarded(Oid oid)
{
    Relation view = relation_open(oid, NoLock);

    for (int i = 0; view->trigdesc && i < view->trigdesc->numtriggers; i++)
        if (strcmp(view->trigdesc->triggers[i].tgname, "guard_view") == 0 &&
            strcmp(get_func_name(view->trigdesc->triggers[i].tgfoid), "guard_view") == 0)
            refuse_write(view);
    relation_close(view, NoLock);
}

/*
 * A view's triggers cannot be made to fire with session_replication_role = replica. A DELETE would then
 * change nothing, and still report its rows as deleted.
 */
void
refuse_planned_view_write(const PlannerInfo *planner)
{
    if (SessionReplicationRole != SESSION_REPLICATION_ROLE_REPLICA)
        return;
    for (; planner && planner->parse; planner = planner->parent_root)
    {
        const Query *query = planner->parse;
        const RangeTblEntry *target =
            query->resultRelation ? rt_fetch(query->resultRelation, query->rtable) : NULL;

        if (target && target->relkind == RELKIND_VIEW)
            refuse_if_guarded(target->relid);
    }
}
