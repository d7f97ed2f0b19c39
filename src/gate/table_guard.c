/* Noting the writes to guarded tables, and judging them at commit. */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "replication/logicalworker.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "gate/progress.h"
#include "gate/table_guard.h"
#include "store/extension.h"
#include "value/sql_function.h"

/* The subject of a guard's demand. The jsonb follows it. */
typedef struct GuardedWrite
{
    Oid target;
    char prefixes[FLEXIBLE_ARRAY_MEMBER];
} GuardedWrite;

static bool
read_condition(const char *condition, TableGuard *guard)
{
    static const Oid arguments[] = {REGCLASSOID, JSONBOID};
    const FuncExpr *call = condition ? stringToNode(condition) : NULL;
    const Const *target;
    const Const *prefixes;

    if (call == NULL || !IsA(call, FuncExpr) || list_length(call->args) != lengthof(arguments) ||
        call->funcid != extension_function("ckpt", "note_write", arguments, lengthof(arguments)))
        return false;
    target = linitial(call->args);
    prefixes = lsecond(call->args);
    if (!IsA(target, Const) || !IsA(prefixes, Const) || target->constisnull || prefixes->constisnull)
        return false;
    *guard = (TableGuard){DatumGetObjectId(target->constvalue), prefixes->constvalue};
    return raw_of_jsonb(guard->prefixes).type == RAW_OBJECT;
}

bool
table_guard_of(const Trigger *trigger, TableGuard *guard)
{
    return read_condition(trigger->tgqual, guard);
}

/* No key starts with a zero byte. */
static Span
waiver_of(Oid target)
{
    char *name = psprintf(" %u", target);
    Span waiver = span_of_cstring(name);

    name[0] = '\0';
    return waiver;
}

void
table_guard_waive(Oid target)
{
    deeds_note(waiver_of(target), WAIVED_GUARD);
}

static void
raise_unguarded(Oid target, RawValue prefixes)
{
    RawCursor names = raw_children(prefixes);
    RawCursor demands = raw_values(prefixes);
    Span prefix = span_of(NULL, 0);
    StringInfoData wanted;

    initStringInfo(&wanted);
    for (uint32 i = 0; i < raw_count(prefixes); i++)
    {
        prefix = raw_text(raw_next(&names));
        appendStringInfo(&wanted, "%s%s on %s", i > 0 ? ", or " : "",
                         span_is(raw_text(raw_next(&demands)), "fence") ? "a fence check" : "progress",
                         text_quoted(prefix));
    }
    ereport(
        ERROR, errcode(ERRCODE_CALL_MISSING), errkey(prefix),
        err_generic_string(PG_DIAG_TABLE_NAME, get_rel_name(target)),
        errmsg("this transaction changed the guarded table \"%s\" without %s", get_rel_name(target),
               wanted.data),
        errdetail(
            "Nothing was committed. For a change by hand, CALL ckpt.table_waive in the same transaction."),
        errhint_progress());
}

/* False once the table has been dropped, or its guard taken off. */
static bool
is_guarded(Oid target)
{
    Relation table = try_relation_open(target, AccessShareLock);
    bool found = false;
    TableGuard guard;

    if (table == NULL)
        return false;
    for (int i = 0; !found && table->trigdesc && i < table->trigdesc->numtriggers; i++)
        found = table_guard_of(&table->trigdesc->triggers[i], &guard) && guard.target == target;
    relation_close(table, NoLock);
    return found;
}

static void
require_guard_met(Span subject, const void *unused pg_attribute_unused())
{
    const GuardedWrite *write = (const GuardedWrite *) subject.data;
    RawValue prefixes = raw_of_jsonb(PointerGetDatum(write->prefixes));
    RawCursor names = raw_children(prefixes);
    RawCursor demands = raw_values(prefixes);

    for (uint32 left = raw_count(prefixes); left > 0; left--)
    {
        Prefix prefix = prefix_of(raw_text(raw_next(&names)));
        bool fence_will_do = span_is(raw_text(raw_next(&demands)), "fence");

        if (deeds_under(prefix, fence_will_do ? MADE_PROGRESS | PASSED_FENCE : MADE_PROGRESS))
            return;
    }
    if (!deeds_on_key(waiver_of(write->target), WAIVED_GUARD) && is_guarded(write->target))
        raise_unguarded(write->target, prefixes);
}

static pg_noinline void
note_write(TableGuard guard)
{
    const void *prefixes = PG_DETOAST_DATUM(guard.prefixes);
    size_t size = offsetof(GuardedWrite, prefixes) + VARSIZE(prefixes);
    GuardedWrite *write;

    /* The publisher's guard has judged a replicated row. */
    if (IsLogicalWorker())
        return;
    if (raw_of_jsonb(PointerGetDatum(prefixes)).type != RAW_OBJECT)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("only ckpt.table_guard can make a guard"));
    write = palloc(size);
    write->target = guard.target;
    memcpy(write->prefixes, prefixes, VARSIZE(prefixes));
    commit_demand(require_guard_met, span_of(write, size), NULL);
    pfree(write);
}

void
table_guards_note_write(Relation table)
{
    TableGuard guard;

    for (int i = 0; table->trigdesc && i < table->trigdesc->numtriggers; i++)
        if (table->trigdesc->triggers[i].tgenabled != TRIGGER_DISABLED &&
            table_guard_of(&table->trigdesc->triggers[i], &guard))
            note_write(guard);
}

/* This runs for every row. Its call site remembers that the demand stands, until a rollback or a commit. */
SQL_FUNCTION(ckpt_note_write)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a number, and never followed */
    void *era = (void *) demands_era;

    if (unlikely(fcinfo->flinfo->fn_extra != era))
    {
        note_write((TableGuard){PG_GETARG_OID(0), PG_GETARG_DATUM(1)});
        fcinfo->flinfo->fn_extra = era;
    }
    PG_RETURN_BOOL(false);
}

/* Only TRUNCATE gets here. It goes by the row triggers, so a partition that was detached is free. */
SQL_FUNCTION(ckpt_table_guarded)
{
    if (!CALLED_AS_TRIGGER(fcinfo))
        elog(ERROR, "table_guarded called outside a trigger");
    table_guards_note_write(((TriggerData *) fcinfo->context)->tg_relation);
    return PointerGetDatum(NULL);
}

SQL_FUNCTION(ckpt_guard_definition)
{
    TableGuard guard;

    result_begin(fcinfo);
    if (read_condition(TextDatumGetCString(PG_GETARG_DATUM(0)), &guard))
        RESULT_ADD(some(ObjectIdGetDatum(guard.target)), some(guard.prefixes));
    PG_RETURN_VOID();
}
