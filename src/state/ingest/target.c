/* Reading the definition of the table that a call loads. */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "gate/table_guard.h"
#include "state/ingest/target.h"
#include "value/text.h"

static bool
may_insert_all_columns(Relation relation)
{
    return pg_class_aclcheck(RelationGetRelid(relation), GetUserId(), ACL_INSERT) == ACLCHECK_OK;
}

static void
raise_no_table(Oid table)
{
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE), errmsg("no table has the OID %u", table));
}

/* The rights come first, so that nobody without them can make others queue behind the lock. */
static Relation
open_for_insert(Oid table)
{
    char kind = get_rel_relkind(table);
    const char *schema = get_namespace_name(get_rel_namespace(table));
    Relation relation;

    if (schema == NULL)
        raise_no_table(table);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_VIEW)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("cannot load \"%s\": it is no table or view of this database", get_rel_name(table)));
    LookupExplicitNamespace(schema, false);
    if (pg_class_aclcheck(table, GetUserId(), ACL_INSERT) != ACLCHECK_OK &&
        pg_attribute_aclcheck_all(table, GetUserId(), ACL_INSERT, ACLMASK_ANY) != ACLCHECK_OK)
        aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(kind), get_rel_name(table));
    if ((relation = try_relation_open(table, RowExclusiveLock)) == NULL)
        raise_no_table(table);
    return relation;
}

static int
compare_columns(const void *a, const void *b)
{
    return raw_key_order(((const Column *) a)->name, ((const Column *) b)->name);
}

/* Whether PostgreSQL itself turns an INSERT on the view into one on the relation behind it. */
static bool
passes_inserts_on(Relation view)
{
    for (int i = 0; i < view->rd_rules->numLocks; i++)
        if (view->rd_rules->rules[i]->event == CMD_INSERT && view->rd_rules->rules[i]->isInstead)
            return false;
    return (view->trigdesc == NULL || !view->trigdesc->trig_insert_instead_row) &&
           view_query_is_auto_updatable(get_view_query(view), true) == NULL;
}

static bool
takes_no_value(Relation relation, AttrNumber number)
{
    Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), number - 1);
    const Query *query;
    const Var *source;
    Relation behind;
    bool result;

    if (relation->rd_rel->relkind != RELKIND_VIEW || !passes_inserts_on(relation))
        return attribute->attgenerated || attribute->attidentity == ATTRIBUTE_IDENTITY_ALWAYS;
    query = get_view_query(relation);
    source = (const Var *) get_tle_by_resno(query->targetList, number)->expr;
    if (!IsA(source, Var) || source->varattno <= 0)
        return true;
    /* Views can be made to refer to each other. */
    check_stack_depth();
    number = source->varattno;
    behind = relation_open(rt_fetch(source->varno, query->rtable)->relid, RowExclusiveLock);
    result = takes_no_value(behind, number);
    relation_close(behind, NoLock);
    return result;
}

static void
read_columns(Target *target)
{
    int count = target->row_type->natts;
    Bitmapset *key = target->on_conflict == CONFLICT_UPDATE
                         ? RelationGetIndexAttrBitmap(target->relation, INDEX_ATTR_BITMAP_PRIMARY_KEY)
                         : NULL;
    bool may_write_nulls = target->on_conflict != CONFLICT_UPDATE &&
                           target->relation->rd_rel->relkind != RELKIND_VIEW &&
                           may_insert_all_columns(target->relation);

    if (target->on_conflict == CONFLICT_UPDATE && key == NULL)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("on_conflict => 'update' needs a primary key that is not deferrable, and \"%s\" has none",
                   RelationGetRelationName(target->relation)));
    target->columns = palloc(count * sizeof(Column));
    target->null_is_default = palloc0(count);
    for (int place = 0; place < count; place++)
    {
        Form_pg_attribute attribute = TupleDescAttr(target->row_type, place);
        Column *column = &target->columns[target->column_count];

        if (attribute->attisdropped)
            continue;
        *column = (Column){
            span_of_cstring(NameStr(attribute->attname)),
            place,
            attribute->atttypid,
            .base_typmod = attribute->atttypmod,
            .takes_no_value = takes_no_value(target->relation, attribute->attnum),
            .is_in_key = bms_is_member(attribute->attnum - FirstLowInvalidHeapAttributeNumber, key),
        };
        column->base_type = getBaseTypeAndTypmod(column->type, &column->base_typmod);
        if (!attribute->attgenerated)
            column->default_value = (Expr *) build_column_default(target->relation, attribute->attnum);
        target->null_is_default[place] = may_write_nulls && column->default_value == NULL &&
                                         !column->takes_no_value && column->type == column->base_type;
        target->column_count++;
    }
    qsort(target->columns, (size_t) target->column_count, sizeof(Column), compare_columns);
}

static const Column *
find_doc_column(const Target *target, Span name)
{
    const Column *column = bsearch(&(Column){name}, target->columns, (size_t) target->column_count,
                                   sizeof(Column), compare_columns);

    if (column == NULL)
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("\"%s\" has no column %s", RelationGetRelationName(target->relation), text_quoted(name)));
    if (column->base_type != JSONBOID)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("doc_column must be of jsonb or of a kind, and %s is not", text_quoted(name)));
    return column;
}

static bool
may_read_tables(Oid function, void *unused pg_attribute_unused())
{
    return function >= FirstUnpinnedObjectId && func_volatile(function) != PROVOLATILE_IMMUTABLE;
}

/* Whether a default or a CHECK could depend on the rows that came before. */
static bool
may_see_rows(Node *expression, void *unused)
{
    return expression != NULL && (check_functions_in_node(expression, may_read_tables, unused) ||
                                  expression_tree_walker(expression, may_see_rows, unused));
}

static bool
has_expression_that_may_see_rows(const Target *target)
{
    const TupleConstr *constraints = target->row_type->constr;

    for (int i = 0; i < target->column_count; i++)
        if (may_see_rows((Node *) target->columns[i].default_value, NULL))
            return true;
    for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
        if (may_see_rows(stringToNode(constraints->check[i].ccbin), NULL))
            return true;
    return false;
}

static bool
is_guard(Relation relation, Oid trigger)
{
    const TriggerDesc *triggers = relation->trigdesc;

    for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
        if (triggers->triggers[i].tgoid == trigger)
            return table_guard_of(&triggers->triggers[i], &(TableGuard){0});
    return false;
}

/* family has the table, its partitions and its ancestors. AFTER triggers and foreign keys wait for the
 * statement's end. */
static WriteWay
way_past_trigger(Target *target, Form_pg_trigger trigger, const List *family)
{
    bool is_copy_in_partition =
        OidIsValid(trigger->tgparentid) && trigger->tgrelid != RelationGetRelid(target->relation);

    if (is_copy_in_partition || is_guard(target->relation, trigger->oid))
        return WRITE_DIRECTLY;
    if (!TRIGGER_FOR_INSERT(trigger->tgtype) &&
        !(TRIGGER_FOR_UPDATE(trigger->tgtype) && target->on_conflict == CONFLICT_UPDATE))
        return WRITE_DIRECTLY;
    if (trigger->tgisinternal && OidIsValid(trigger->tgconstrrelid))
        return list_member_oid(family, trigger->tgconstrrelid) ? WRITE_ONE_BY_ONE : WRITE_IN_GROUPS;
    if (TRIGGER_FOR_ROW(trigger->tgtype) && TRIGGER_FOR_BEFORE(trigger->tgtype) &&
        func_volatile(trigger->tgfoid) == PROVOLATILE_VOLATILE)
        return WRITE_IN_GROUPS;
    return WRITE_ONE_BY_ONE;
}

/* Reads the catalog, since opening every partition would lock them all. */
static WriteWay
way_past_triggers(Target *target)
{
    Oid table = RelationGetRelid(target->relation);
    List *written = target->relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE
                        ? find_all_inheritors(table, NoLock, NULL)
                        : list_make1_oid(table);
    List *family =
        list_concat(target->relation->rd_rel->relispartition ? get_partition_ancestors(table) : NIL, written);
    Relation triggers = table_open(TriggerRelationId, AccessShareLock);
    WriteWay way = WRITE_DIRECTLY;
    ListCell *member;

    foreach (member, written)
    {
        ScanKeyData key;
        SysScanDesc scan;

        ScanKeyInit(&key, Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ,
                    ObjectIdGetDatum(lfirst_oid(member)));
        scan = systable_beginscan(triggers, TriggerRelidNameIndexId, true, NULL, 1, &key);
        for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
        {
            WriteWay needed = way_past_trigger(target, (Form_pg_trigger) GETSTRUCT(row), family);

            way = Max(way, needed);
        }
        systable_endscan(scan);
    }
    table_close(triggers, AccessShareLock);
    return way;
}

static WriteWay
choose_way(Target *target)
{
    Relation relation = target->relation;
    WriteWay way;

    if (relation->rd_rel->relkind == RELKIND_VIEW || relation->rd_rules != NULL ||
        check_enable_rls(RelationGetRelid(relation), InvalidOid, false) == RLS_ENABLED ||
        has_expression_that_may_see_rows(target))
        return WRITE_ONE_BY_ONE;
    way = way_past_triggers(target);
    if (relation->rd_tableam != GetHeapamTableAmRoutine() || target->on_conflict != CONFLICT_REJECT ||
        !may_insert_all_columns(relation) || IsCatalogRelation(relation) || RELATION_IS_OTHER_TEMP(relation))
        return Max(way, WRITE_IN_GROUPS);
    return way;
}

Target
target_open(Oid table, Span doc_column, OnConflict on_conflict, bool ignores_extra_fields)
{
    Target target = {open_for_insert(table), .on_conflict = on_conflict,
                     .ignores_extra_fields = ignores_extra_fields};

    target.row_type = CreateTupleDescCopyConstr(RelationGetDescr(target.relation));
    read_columns(&target);
    if (doc_column.data != NULL)
        target.doc_column = find_doc_column(&target, doc_column);
    target.way = choose_way(&target);
    return target;
}

void
target_try_defaults(const Target *target, const bool *given)
{
    EState *executor = CreateExecutorState();

    for (int i = 0; i < target->column_count; i++)
    {
        Expr *value = target->columns[i].default_value;

        if (value != NULL && !given[target->columns[i].place] && !may_see_rows((Node *) value, NULL))
            ExecEvalExprSwitchContext(ExecPrepareExpr(value, executor), GetPerTupleExprContext(executor),
                                      &(bool){false});
    }
    FreeExecutorState(executor);
}

void
target_close(Target *target)
{
    relation_close(target->relation, NoLock);
}
