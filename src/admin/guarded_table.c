/* The calls that put a guard on a user's table, take it off, or waive it. Their DDL runs as the caller. */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "compat/access.h"
#include "gate/arguments.h"
#include "gate/event.h"
#include "gate/stall.h"
#include "gate/table_guard.h"
#include "store/extension.h"

#define TRUNCATE_TRIGGER "ckpt_guard_truncate"

static const char *
qualified_name(Oid table)
{
    return quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)), get_rel_name(table));
}

static void
run(const char *statement)
{
    if (SPI_execute(statement, false, 0) != SPI_OK_UTILITY)
        elog(ERROR, "could not run: %s", statement);
}

/* Ownership comes before the lock, so that no one else can hold the table up. */
static Oid
owned_table_argument(const Call *call, LOCKMODE mode)
{
    Oid target = DatumGetObjectId(required_argument(call, 0, "target"));
    char kind = get_rel_relkind(target);

    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s is not a table", DatumGetCString(DirectFunctionCall1(regclassout, target))));
    if (!owns_table(target))
        aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_TABLE, get_rel_name(target));
    call_require_writable(call);
    table_close(table_open(target, mode), NoLock);
    return target;
}

/* The triggers of a locked table, as they concern the guard of target. */
typedef struct Triggers
{
    const char *row;  /* the name of that guard's row trigger, or NULL */
    Datum prefixes;   /* with it */
    Oid other_target; /* of another guard on this table, if it has one */
    bool guards_truncate;
} Triggers;

static Triggers
triggers_of(Oid table, Oid target)
{
    Relation relation = table_open(table, NoLock);
    Triggers found = {0};
    TableGuard guard;

    for (int i = 0; relation->trigdesc && i < relation->trigdesc->numtriggers; i++)
    {
        const Trigger *trigger = &relation->trigdesc->triggers[i];

        found.guards_truncate |= strcmp(trigger->tgname, TRUNCATE_TRIGGER) == 0;
        if (!table_guard_of(trigger, &guard))
            continue;
        if (guard.target != target)
            found.other_target = guard.target;
        else
        {
            found.row = pstrdup(trigger->tgname);
            found.prefixes = guard.prefixes;
        }
    }
    table_close(relation, NoLock);
    return found;
}

/* A partition gets its parent's row triggers from PostgreSQL. A child by plain inheritance does not. */
static bool
has_own_row_trigger(Oid table, Oid target)
{
    return table == target || !get_rel_relispartition(table);
}

static bool
any_has_trigger(const List *tables, const char *name)
{
    ListCell *cell;

    foreach (cell, tables)
        if (OidIsValid(get_trigger_oid(lfirst_oid(cell), name, true)))
            return true;
    return false;
}

/* The number keeps the name apart from that of a guard on a partition or a parent. A restore keeps the names
 * and changes the numbers, so it may be taken all the same. */
static const char *
row_trigger_name(Oid table, Oid target)
{
    const char *name = triggers_of(table, target).row;
    List *family;

    if (name != NULL)
        return name;
    family = find_all_inheritors(table, NoLock, NULL);
    name = psprintf("ckpt_guard_%u", target);
    for (int attempt = 2; any_has_trigger(family, name); attempt++)
        name = psprintf("ckpt_guard_%u_%d", target, attempt);
    return name;
}

static void
create_trigger(Oid table, const char *name, const char *events, const char *level)
{
    run(psprintf("CREATE OR REPLACE TRIGGER %s %s ON %s FOR EACH %s EXECUTE FUNCTION ckpt.table_guarded()",
                 quote_identifier(name), events, qualified_name(table), level));
    /* Loaders set session_replication_role to skip foreign keys, and must not skip the guard with them. */
    run(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", qualified_name(table), quote_identifier(name)));
}

/* The statements name ckpt's functions by their schema, whose owner could have put others in their place. */
static void
require_own_schema(void)
{
    Oid function = extension_function("ckpt", "table_guarded", NULL, 0);

    if (strcmp(get_namespace_name(get_func_namespace(function)), "ckpt") != 0)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the schema of extension \"ckpt\" has been renamed"));
}

SQL_FUNCTION(ckpt_table_guard)
{
    Call call;
    Span prefix;
    Span require;
    Oid target;
    Triggers old;
    Datum prefixes;
    const char *level;
    ListCell *cell;

    call_begin(&call, "table_guard", fcinfo);
    prefix = prefix_argument(&call, 1);
    require = span_of_datum(required_argument(&call, 2, "require"));
    if (!span_is(require, "progress") && !span_is(require, "fence"))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("require must be progress or fence, found %s", text_quoted(require)));
    target = owned_table_argument(&call, ShareRowExclusiveLock);
    require_own_schema();

    old = triggers_of(target, target);
    prefixes = JSON_OBJECT_OF({pnstrdup(prefix.data, prefix.len), json_string(require)});
    if (old.row)
        prefixes = DirectFunctionCall2(jsonb_concat, old.prefixes, prefixes);
    level = psprintf("ROW WHEN (ckpt.note_write('%u'::pg_catalog.regclass, %s::pg_catalog.jsonb))", target,
                     quote_literal_cstr(DatumGetCString(DirectFunctionCall1(jsonb_out, prefixes))));

    SPI_connect();
    foreach (cell, find_all_inheritors(target, ShareRowExclusiveLock, NULL))
    {
        Oid table = lfirst_oid(cell);

        if (has_own_row_trigger(table, target))
            create_trigger(table, row_trigger_name(table, target), "AFTER INSERT OR UPDATE OR DELETE", level);
        if (get_rel_relkind(table) != RELKIND_FOREIGN_TABLE)
            create_trigger(table, TRUNCATE_TRIGGER, "BEFORE TRUNCATE", "STATEMENT");
    }
    SPI_finish();
    call_end(&call);
    PG_RETURN_VOID();
}

/* A call that named a partition would otherwise seem to have worked. */
static Triggers
own_guard(const Call *call, Oid target)
{
    Triggers found = triggers_of(target, target);

    if (found.row == NULL && OidIsValid(found.other_target))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("table \"%s\" has its guard from \"%s\"", get_rel_name(target),
                       get_rel_name(found.other_target)),
                errhint("Call ckpt.%s on that table.", call->name));
    return found;
}

SQL_FUNCTION(ckpt_table_unguard)
{
    Call call;
    Oid target;
    ListCell *cell;

    call_begin(&call, "table_unguard", fcinfo);
    target = owned_table_argument(&call, AccessExclusiveLock);
    own_guard(&call, target);

    SPI_connect();
    foreach (cell, find_all_inheritors(target, AccessExclusiveLock, NULL))
    {
        Oid table = lfirst_oid(cell);
        Triggers found = triggers_of(table, target);

        if (found.row && has_own_row_trigger(table, target))
            run(psprintf("DROP TRIGGER %s ON %s", quote_identifier(found.row), qualified_name(table)));
        if (found.guards_truncate && !OidIsValid(found.other_target))
            run(psprintf("DROP TRIGGER " TRUNCATE_TRIGGER " ON %s", qualified_name(table)));
    }
    SPI_finish();
    call_end(&call);
    PG_RETURN_VOID();
}

static void
waive(Call *call, Oid target, Datum guarded_by)
{
    RawValue prefixes = raw_of_jsonb(guarded_by);
    RawCursor names = raw_children(prefixes);

    for (uint32 left = raw_count(prefixes); left > 0; left--)
        event_record(call, raw_text(raw_next(&names)),
                     JSON_OBJECT_OF({"target", json_string(span_of_cstring(qualified_name(target)))}));
    table_guard_waive(target);
}

SQL_FUNCTION(ckpt_table_waive)
{
    Call call;
    Oid target;
    ListCell *cell;

    call_begin(&call, "table_waive", fcinfo);
    target = owned_table_argument(&call, AccessShareLock);
    own_guard(&call, target);
    stall_mark_repair();

    /* A change to the table reaches its partitions, which may have guards of their own. */
    foreach (cell, find_all_inheritors(target, AccessShareLock, NULL))
    {
        Triggers found = triggers_of(lfirst_oid(cell), lfirst_oid(cell));

        if (found.row && owns_table(lfirst_oid(cell)))
            waive(&call, lfirst_oid(cell), found.prefixes);
    }
    call_end(&call);
    PG_RETURN_VOID();
}
