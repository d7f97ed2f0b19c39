/* Writing one row through the executor, so that its triggers and constraints apply. */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "executor/nodeModifyTable.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "compat/executor.h"
#include "store/executor.h"
#include "store/indexes.h"
#include "store/wait.h"

typedef struct Write
{
    CmdType command;
    const Row *row;
    Relation relation;
    LOCKMODE lock;
    ItemPointerData tid;
    EState *estate;
    ResultRelInfo *target;
    TupleTableSlot *slot;        /* the new row */
    const TriggerDesc *triggers; /* NULL if no row trigger fires */
    TransitionCaptureState *transition;
} Write;

static bool
differs_from_row(const Write *write, int column)
{
    int place = write->row->table->layout.attnums[column] - 1;
    Form_pg_attribute type = TupleDescAttr(RelationGetDescr(write->relation), place);

    if (write->slot->tts_isnull[place] || write->row->nulls[column])
        return write->slot->tts_isnull[place] != write->row->nulls[column];
    /* A tuple's reader extends an OID's sign, which older minor releases of datum_image_eq see as a
     * difference. */
    if (type->attbyval && type->attlen == sizeof(Oid))
        return DatumGetObjectId(write->slot->tts_values[place]) !=
               DatumGetObjectId(write->row->values[column]);
    return !datum_image_eq(write->slot->tts_values[place], write->row->values[column], type->attbyval,
                           type->attlen);
}

/* NULL where the column simply starts as NULL. A domain has a default and constraints of its own. */
static Node *
default_of(Relation relation, Form_pg_attribute column)
{
    Node *value;
    Oid base_type;

    if (column->attisdropped || column->attgenerated)
        return NULL;
    value = build_column_default(relation, column->attnum);
    base_type = getBaseType(column->atttypid);
    if (value || base_type == column->atttypid)
        return value;
    return coerce_to_domain((Node *) makeNullConst(base_type, -1, column->attcollation), InvalidOid, -1,
                            column->atttypid, COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1, false);
}

static void
fill_with_defaults(Write *write)
{
    TupleDesc columns = RelationGetDescr(write->relation);

    for (int i = 0; i < columns->natts; i++)
    {
        Node *value = default_of(write->relation, TupleDescAttr(columns, i));

        write->slot->tts_isnull[i] = true;
        if (value)
            write->slot->tts_values[i] =
                ExecEvalExpr(ExecPrepareExpr((Expr *) value, write->estate),
                             GetPerTupleExprContext(write->estate), &write->slot->tts_isnull[i]);
    }
}

/* Returns the columns that the update changes, which decide on triggers FOR UPDATE OF and on generated
 * columns. */
static Bitmapset *
fill_with_old_row(Write *write)
{
    const Layout *layout = &write->row->table->layout;
    TupleTableSlot *old = table_slot_create(write->relation, &write->estate->es_tupleTable);
    Bitmapset *changed = NULL;

    if (!table_tuple_fetch_row_version(write->relation, &write->tid, SnapshotAny, old))
        elog(ERROR, "a locked row of \"%s\" is gone", write->row->table->name);
    slot_getallattrs(old);
    memcpy(write->slot->tts_values, old->tts_values, old->tts_nvalid * sizeof(Datum));
    memcpy(write->slot->tts_isnull, old->tts_isnull, old->tts_nvalid * sizeof(bool));

    for (int i = 0; i < layout->column_count; i++)
        if (differs_from_row(write, i))
            changed = bms_add_member(changed, layout->attnums[i] - FirstLowInvalidHeapAttributeNumber);
    return changed;
}

static void
begin_write(Write *write)
{
    RangeTblEntry *entry = makeNode(RangeTblEntry);
    Bitmapset *changed = NULL;

    write->slot = table_slot_create(write->relation, &write->estate->es_tupleTable);
    if (write->command == CMD_INSERT)
        fill_with_defaults(write);
    else if (write->command == CMD_UPDATE)
        changed = fill_with_old_row(write);
    if (write->command != CMD_DELETE)
    {
        row_spread(write->row, write->slot->tts_values, write->slot->tts_isnull);
        ExecStoreVirtualTuple(write->slot);
    }

    entry->rtekind = RTE_RELATION;
    entry->relid = RelationGetRelid(write->relation);
    entry->relkind = RELKIND_RELATION;
    entry->rellockmode = write->lock;
    init_range_table(write->estate, entry, changed);
    write->estate->es_output_cid = GetCurrentCommandId(true);
    write->estate->es_snapshot = GetActiveSnapshot();
    write->target = makeNode(ResultRelInfo);
    ExecInitResultRelation(write->estate, write->target, 1);
    ExecOpenIndices(write->target, false);

    AfterTriggerBeginQuery();
    if (has_row_triggers(write->row->table))
        write->triggers = write->target->ri_TrigDesc;
    write->transition = MakeTransitionCaptureState(write->target->ri_TrigDesc, entry->relid, write->command);
}

static void
end_write(Write *write)
{
    AfterTriggerEndQuery(write->estate);
    ExecResetTupleTable(write->estate->es_tupleTable, false);
    ExecCloseResultRelations(write->estate);
    ExecCloseRangeTableRelations(write->estate);
}

/* False if one of them returned NULL. */
static bool
run_before_triggers(Write *write)
{
    EPQState recheck;
    bool goes_on = true;

    /* Never used, as no one else can change a locked row. */
    init_recheck(&recheck, write->estate);
    if (write->command == CMD_INSERT && write->triggers->trig_insert_before_row)
        goes_on = ExecBRInsertTriggers(write->estate, write->target, write->slot);
    else if (write->command == CMD_UPDATE && write->triggers->trig_update_before_row)
        goes_on = before_update(write->estate, &recheck, write->target, &write->tid, write->slot);
    else if (write->command == CMD_DELETE && write->triggers->trig_delete_before_row)
        goes_on = before_delete(write->estate, &recheck, write->target, &write->tid);
    EvalPlanQualEnd(&recheck);
    return goes_on;
}

/* The call goes on to tell its caller that the row was written, so a trigger may only fill the added columns.
 */
static void
fire_before_triggers(Write *write)
{
    const Table *table = write->row->table;

    if (!run_before_triggers(write))
        table_raise_altered(table, "has a BEFORE trigger that skipped a write");
    if (write->command == CMD_DELETE)
        return;
    slot_getallattrs(write->slot);
    for (int i = 0; i < table->layout.column_count; i++)
        if (differs_from_row(write, i))
            table_raise_altered(table, psprintf("has a BEFORE trigger that changed the column \"%s\"",
                                                table->columns[i].name));
}

static void
complete_row(Write *write)
{
    const TupleConstr *constraints = RelationGetDescr(write->relation)->constr;

    if (constraints && constraints->has_generated_stored)
        ExecComputeStoredGenerated(write->target, write->estate, write->slot, write->command);
    if (constraints)
        ExecConstraints(write->target, write->slot, write->estate);
}

static void
insert_row(Write *write)
{
    List *deferred;

    complete_row(write);
    simple_table_tuple_insert(write->relation, write->slot);
    deferred = insert_index_entries(write->target, write->slot, write->estate, false, false);
    if (write->triggers)
        ExecARInsertTriggers(write->estate, write->target, write->slot, deferred, write->transition);
}

/* Takes the primary key out of the executor's hands, which would check its uniqueness: see index_add. */
static void
add_to_primary_key(Write *write)
{
    slot_getallattrs(write->slot);
    for (int i = 0; i < write->target->ri_NumIndices; i++)
    {
        Relation index = write->target->ri_IndexRelationDescs[i];

        if (!table_is_keyed_by(write->row->table, RelationGetRelid(index)))
            continue;
        index_add(index, write->relation, write->slot->tts_values, write->slot->tts_isnull,
                  &write->slot->tts_tid, false);
        write->target->ri_IndexRelationInfo[i]->ii_ReadyForInserts = false;
    }
}

static void
update_row(Write *write)
{
    List *deferred = NIL;
    StaleIndexes stale;

    complete_row(write);
    stale = update_table_row(write->relation, &write->tid, write->slot, write->estate->es_snapshot);
    if (stale == STALE_ALL)
        add_to_primary_key(write);
    if (stale != STALE_NONE)
        deferred =
            insert_index_entries(write->target, write->slot, write->estate, true, stale == STALE_SUMMARIES);
    if (write->triggers)
        ExecARUpdateTriggers(write->estate, write->target, NULL, NULL, &write->tid, NULL, write->slot,
                             deferred, write->transition, false);
}

static void
delete_row(Write *write)
{
    simple_table_tuple_delete(write->relation, &write->tid, write->estate->es_snapshot);
    if (write->triggers)
        ExecARDeleteTriggers(write->estate, write->target, &write->tid, NULL, write->transition, false);
}

static void
run_write(void *argument)
{
    Write *write = argument;

    begin_write(write);
    if (write->triggers)
        fire_before_triggers(write);
    if (write->command == CMD_INSERT)
        insert_row(write);
    else if (write->command == CMD_UPDATE)
        update_row(write);
    else
        delete_row(write);
    write->tid = write->slot->tts_tid;
    end_write(write);
}

static void
name_call(void *call)
{
    errcontext("a write by ckpt.%s", ((const Call *) call)->name);
}

/* The stack of error contexts is the list of the writes under way, and an error unwinds it for us. */
const Call *
executor_call_on(Span key)
{
    for (const ErrorContextCallback *context = error_context_stack; context; context = context->previous)
        if (context->callback == name_call && span_equal_or_absent(((const Call *) context->arg)->key, key))
            return context->arg;
    return NULL;
}

ItemPointerData
executor_write(Call *call, OpenTable *open, CmdType command, const Row *row)
{
    Write write = {command, row, open->relation, open->lock, row->tid, CreateExecutorState()};
    MemoryContext outer = MemoryContextSwitchTo(write.estate->es_query_cxt);
    ErrorContextCallback context = {error_context_stack, name_call, call};

    AssertHeld(store_holds(open, RowExclusiveLock));
    error_context_stack = &context;
    wait_within(call, run_write, &write);
    error_context_stack = context.previous;
    MemoryContextSwitchTo(outer);
    FreeExecutorState(write.estate);
    return write.tid;
}
