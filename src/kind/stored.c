/* The scan of all tables that hold a kind, under one snapshot. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/bufmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "compat/heap.h"
#include "kind/stored.h"

typedef struct Scan
{
    const Holders *holders;
    const SchemaProgram *program;
    Snapshot now;
    Snapshot since;
    const char *hint;
    MemoryContext row_memory;
} Scan;

static bool value_obeys(const Scan *scan, Datum value, Oid type);

static char *
table_name(Relation table)
{
    return quote_qualified_identifier(get_namespace_name(RelationGetNamespace(table)),
                                      RelationGetRelationName(table));
}

static bool
items_obey(const Scan *scan, Datum array, Oid item_type)
{
    ArrayIterator items = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
    Datum item;
    bool is_null;

    while (array_iterate(items, &item, &is_null))
        if (!is_null && !value_obeys(scan, item, item_type))
            return false;
    return true;
}

static bool
fields_obey(const Scan *scan, Datum record, Oid type)
{
    HeapTupleHeader header = DatumGetHeapTupleHeader(record);
    HeapTupleData row = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
    TupleDesc fields = lookup_rowtype_tupdesc(type, -1);
    bool obey = true;

    for (int i = 0; i < fields->natts && obey; i++)
    {
        bool is_null;
        Datum field = heap_getattr(&row, i + 1, fields, &is_null);

        obey = is_null || value_obeys(scan, field, TupleDescAttr(fields, i)->atttypid);
    }
    ReleaseTupleDesc(fields);
    return obey;
}

static bool
value_obeys(const Scan *scan, Datum value, Oid type)
{
    const HolderType *holder;

    CHECK_FOR_INTERRUPTS();
    if (type == scan->holders->kind)
        return schema_matches(scan->program, raw_of_jsonb(value));
    holder = holder_type(scan->holders, type);
    if (holder == NULL)
        return true;
    check_stack_depth();
    if (holder->sort == TYPTYPE_DOMAIN)
        return value_obeys(scan, value, holder->inner);
    if (holder->sort == TYPTYPE_COMPOSITE)
        return fields_obey(scan, value, type);
    if (holder->sort != TYPTYPE_BASE || !OidIsValid(holder->inner))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the values of kind %s inside type %s cannot be checked",
                       format_type_be_qualified(scan->holders->kind), format_type_be_qualified(type)));
    return items_obey(scan, value, holder->inner);
}

static void
raise_bad_value(const Scan *scan, Relation table, const char *where)
{
    ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
            errmsg("%s of %s breaks the schema of kind %s", where, table_name(table),
                   format_type_be_qualified(scan->holders->kind)),
            errhint("%s", scan->hint), errtable(table));
}

/* A literal array or record was checked when it was parsed, and is not checked again when a row gets it. */
static bool
has_bad_literal(Node *expression, void *scan)
{
    const Const *literal = (const Const *) expression;

    if (expression != NULL && IsA(expression, Const))
        return !literal->constisnull && !value_obeys(scan, literal->constvalue, literal->consttype);
    return expression_tree_walker(expression, has_bad_literal, scan);
}

static void
check_defaults(Scan *scan, Relation table)
{
    const TupleConstr *constraints = RelationGetDescr(table)->constr;

    for (int i = 0; constraints != NULL && i < constraints->num_defval; i++)
        if (has_bad_literal(stringToNode(constraints->defval[i].adbin), scan))
            raise_bad_value(scan, table, "a default");
}

/* Holding the snapshot since keeps such a row and its TOAST values from being removed. */
static bool
was_stored_since(const Scan *scan, Relation table, TupleTableSlot *slot)
{
    TransactionId writer = HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(slot, false, NULL)->t_data);

    return table_tuple_satisfies_snapshot(table, slot, scan->since) ||
           (XidInMVCCSnapshot(writer, scan->since) && TransactionIdDidCommit(writer));
}

static bool
row_obeys(const Scan *scan, TupleTableSlot *slot, const List *columns)
{
    MemoryContext outer = MemoryContextSwitchTo(scan->row_memory);
    bool obeys = true;

    for (int i = 0; i < list_length(columns) && obeys; i++)
    {
        int column = list_nth_int(columns, i);
        bool is_null;
        Datum value = slot_getattr(slot, column + 1, &is_null);

        obeys =
            is_null || value_obeys(scan, value, TupleDescAttr(slot->tts_tupleDescriptor, column)->atttypid);
    }
    MemoryContextSwitchTo(outer);
    MemoryContextReset(scan->row_memory);
    return obeys;
}

static bool
check_rows(const Scan *scan, Relation table)
{
    bool sees_history = scan->since != NULL && table->rd_tableam == GetHeapamTableAmRoutine();
    TupleTableSlot *slot = table_slot_create(table, NULL);
    TableScanDesc rows = begin_table_scan(table, sees_history ? SnapshotAny : scan->now);
    List *columns = NIL;
    bool was_clean = true;

    for (int i = 0; i < RelationGetNumberOfAttributes(table); i++)
        if (holder_type(scan->holders, TupleDescAttr(RelationGetDescr(table), i)->atttypid) != NULL)
            columns = lappend_int(columns, i);
    while (table_scan_getnextslot(rows, ForwardScanDirection, slot))
    {
        bool is_stored = !sees_history || table_tuple_satisfies_snapshot(table, slot, scan->now);

        CHECK_FOR_INTERRUPTS();
        if (!(is_stored || was_stored_since(scan, table, slot)) || row_obeys(scan, slot, columns))
            continue;
        if (is_stored)
            raise_bad_value(scan, table, "a row");
        was_clean = false;
    }
    table_endscan(rows);
    ExecDropSingleTupleTableSlot(slot);
    return was_clean;
}

static BlockNumber
blocks_of(Relation table)
{
    return RELKIND_HAS_STORAGE(table->rd_rel->relkind) ? RelationGetNumberOfBlocks(table) : 0;
}

static bool
check_table(Scan *scan, Relation table)
{
    check_defaults(scan, table);
    if (blocks_of(table) == 0)
        return true;
    if (RELATION_IS_OTHER_TEMP(table))
        ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
                errmsg("kind %s cannot be checked in %s, a temporary table of another connection",
                       format_type_be_qualified(scan->holders->kind), table_name(table)),
                errhint("Have that connection truncate the table, or end."), errtable(table));
    return check_rows(scan, table);
}

typedef struct SizedTable
{
    Oid oid;
    BlockNumber blocks;
} SizedTable;

static int
compare_sizes(const ListCell *left, const ListCell *right)
{
    const SizedTable *a = lfirst(left);
    const SizedTable *b = lfirst(right);

    return a->blocks != b->blocks ? (a->blocks > b->blocks ? 1 : -1) : (a->oid > b->oid) - (a->oid < b->oid);
}

/* So that a loader's TRUNCATE of its staging table does not wait for the scan of a large one. */
static List *
smallest_first(const List *tables)
{
    List *sized = NIL;
    ListCell *cell;

    foreach (cell, tables)
    {
        Relation table = relation_open(lfirst_oid(cell), NoLock);
        SizedTable *entry = palloc(sizeof *entry);

        *entry = (SizedTable){lfirst_oid(cell), blocks_of(table)};
        sized = lappend(sized, entry);
        relation_close(table, NoLock);
    }
    list_sort(sized, compare_sizes);
    return sized;
}

bool
stored_values_check(const Holders *holders, SchemaSpec spec, Snapshot since, const char *hint)
{
    Scan scan = {holders, program_for(spec).cached->program, .since = since, .hint = hint};
    List *tables = smallest_first(holders->tables);
    bool was_clean = true;
    ListCell *cell;

    scan.row_memory = AllocSetContextCreate(CurrentMemoryContext, "ckpt stored row", ALLOCSET_DEFAULT_SIZES);
    scan.now = RegisterSnapshot(GetLatestSnapshot());
    foreach (cell, tables)
    {
        Relation table = relation_open(((SizedTable *) lfirst(cell))->oid, NoLock);

        was_clean &= check_table(&scan, table);
        relation_close(table, since != NULL ? AccessShareLock : NoLock);
    }
    UnregisterSnapshot(scan.now);
    MemoryContextDelete(scan.row_memory);
    return was_clean;
}
