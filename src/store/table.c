/* Finding a private table, and where its declared columns, indexes and triggers are. */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_index.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "parser/parse_relation.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "store/extension.h"
#include "store/table.h"

/* Those that this connection has used. */
static List *known_tables;

/* The layout is left as it is: a running call has the table locked, and goes on with it. */
static void
forget_table(Datum unused pg_attribute_unused(), Oid relation)
{
    ListCell *cell;

    foreach (cell, known_tables)
    {
        Table *table = lfirst(cell);

        if (relation == InvalidOid || relation == table->oid)
            table->oid = InvalidOid;
    }
}

void
tables_init(void)
{
    CacheRegisterRelcacheCallback(forget_table, 0);
}

Oid
table_oid(Table *table)
{
    if (table->oid == InvalidOid)
    {
        MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);

        known_tables = list_append_unique_ptr(known_tables, table);
        MemoryContextSwitchTo(outer);
        table->has_layout = false;
        table->oid = extension_relation(table->name);
    }
    return table->oid;
}

bool
table_is(const Table *table, Relation relation)
{
    return strcmp(RelationGetRelationName(relation), table->name) == 0;
}

void
table_raise_altered(const Table *table, const char *fault)
{
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("ckpt's private table \"%s\" %s", table->name, fault),
            errhint("Undo the change that was made to the table."));
}

static Oid
declared_type(const ColumnSpec *spec, Relation relation)
{
    return spec->own_type == NULL
               ? spec->type
               : GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(spec->own_type),
                                 ObjectIdGetDatum(RelationGetNamespace(relation)));
}

/* Returns a fault, or NULL. */
static const char *
find_columns(const Table *table, Relation relation, Layout *layout)
{
    TupleDesc columns = RelationGetDescr(relation);
    int live = 0;
    int count;

    if (relation->rd_rel->relam != HEAP_TABLE_AM_OID)
        return "does not use the access method heap";

    layout->in_order = true;
    for (count = 0; count < MAX_COLUMNS && table->columns[count].name; count++)
    {
        const ColumnSpec *spec = &table->columns[count];
        int attnum = attnameAttNum(relation, spec->name, false);
        Oid type = declared_type(spec, relation);

        if (attnum == InvalidAttrNumber || TupleDescAttr(columns, attnum - 1)->atttypid != type)
            return psprintf("has no column \"%s\" of type %s", spec->name, format_type_be(type));
        layout->attnums[count] = (AttrNumber) attnum;
        layout->not_null |= (uint32) TupleDescAttr(columns, attnum - 1)->attnotnull << count;
        layout->in_order &= attnum == count + 1;
    }
    for (int i = 0; i < columns->natts; i++)
        live += !TupleDescAttr(columns, i)->attisdropped;

    layout->column_count = count;
    layout->in_order &= columns->natts == count;
    layout->plain = live == count;
    return NULL;
}

/* These read an index's catalog rows and take no lock on it, so they never wait for a REINDEX. */
static HeapTuple
describe_index(Oid index)
{
    HeapTuple tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));

    if (tuple == NULL)
        elog(ERROR, "cache lookup failed for index %u", index);
    return tuple;
}

static const oidvector *
index_vector(HeapTuple index, AttrNumber column)
{
    bool is_null;

    return (oidvector *) DatumGetPointer(SysCacheGetAttr(INDEXRELID, index, column, &is_null));
}

static Oid
method_of(Oid operator_class)
{
    HeapTuple tuple = SearchSysCacheCopy1(CLAOID, ObjectIdGetDatum(operator_class));

    return tuple ? ((Form_pg_opclass) GETSTRUCT(tuple))->opcmethod : InvalidOid;
}

/* Whether it has every row, or at least all whose first indexed column is not NULL. */
static bool
omits_only_nulls(HeapTuple index)
{
    bool has_all;
    Datum predicate = SysCacheGetAttr(INDEXRELID, index, Anum_pg_index_indpred, &has_all);
    const NullTest *test = has_all ? NULL : stringToNode(TextDatumGetCString(predicate));

    return has_all || (IsA(test, NullTest) && test->nulltesttype == IS_NOT_NULL && !test->argisrow &&
                       IsA(test->arg, Var) &&
                       ((Var *) test->arg)->varattno == ((Form_pg_index) GETSTRUCT(index))->indkey.values[0]);
}

/* A B-tree over columns alone, that checks any uniqueness at once. */
static bool
is_plain_btree(HeapTuple index)
{
    Form_pg_index form = (Form_pg_index) GETSTRUCT(index);

    return method_of(index_vector(index, Anum_pg_index_indclass)->values[0]) == BTREE_AM_OID &&
           form->indimmediate && !form->indisexclusion &&
           heap_attisnull(index, Anum_pg_index_indexprs, NULL) && omits_only_nulls(index);
}

/* Scans rely on ascending order by a built-in operator class, and on text in byte order. */
static bool
index_matches(HeapTuple index, const IndexSpec *spec, const Layout *layout)
{
    Form_pg_index form = (Form_pg_index) GETSTRUCT(index);
    const oidvector *classes = index_vector(index, Anum_pg_index_indclass);
    const oidvector *collations = index_vector(index, Anum_pg_index_indcollation);
    const int2vector *options = (const int2vector *) index_vector(index, Anum_pg_index_indoption);

    if (form->indnkeyatts != spec->count || !is_plain_btree(index))
        return false;
    for (int i = 0; i < spec->count; i++)
        if (form->indkey.values[i] != layout->attnums[spec->columns[i]] || options->values[i] != 0 ||
            classes->values[i] >= FirstNormalObjectId ||
            (OidIsValid(collations->values[i]) && collations->values[i] != C_COLLATION_OID))
            return false;
    return true;
}

bool
table_is_keyed_by(const Table *table, Oid index)
{
    return index_matches(describe_index(index), &table->indexes[PRIMARY_KEY], &table->layout);
}

static void
find_indexes(const Table *table, Relation relation, Layout *layout)
{
    ListCell *cell;

    foreach (cell, RelationGetIndexList(relation))
    {
        HeapTuple index = describe_index(lfirst_oid(cell));
        Form_pg_index form = (Form_pg_index) GETSTRUCT(index);

        layout->plain &= form->indisunique ? index_matches(index, &table->indexes[PRIMARY_KEY], layout)
                                           : is_plain_btree(index);
        for (int i = 0; i < MAX_INDEXES; i++)
            if (form->indisvalid && !OidIsValid(layout->indexes[i]) &&
                index_matches(index, &table->indexes[i], layout))
                layout->indexes[i] = form->indexrelid;
    }
}

static void
find_triggers(Relation relation, Layout *layout)
{
    for (int i = 0; relation->trigdesc && i < relation->trigdesc->numtriggers; i++)
    {
        const Trigger *trigger = &relation->trigdesc->triggers[i];
        bool always = trigger->tgenabled == TRIGGER_FIRES_ALWAYS;

        /* guard_version refuses only an older library. */
        if (!TRIGGER_FOR_ROW(trigger->tgtype) || strcmp(trigger->tgname, "guard_version") == 0)
            continue;
        layout->fires_on_origin |= always || trigger->tgenabled == TRIGGER_FIRES_ON_ORIGIN;
        layout->fires_on_replica |= always || trigger->tgenabled == TRIGGER_FIRES_ON_REPLICA;
    }
}

bool
has_row_triggers(const Table *table)
{
    return SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA ? table->layout.fires_on_replica
                                                                      : table->layout.fires_on_origin;
}

void
table_refresh_layout(Table *table, Relation relation)
{
    const TupleConstr *constraints;
    Layout layout = {0};
    const char *fault;

    AssertHeld(CheckRelationLockedByMe(relation, AccessShareLock, true));
    if (table->has_layout)
        return;
    fault = find_columns(table, relation, &layout);
    if (fault)
        table_raise_altered(table, fault);
    find_indexes(table, relation, &layout);
    find_triggers(relation, &layout);
    constraints = RelationGetDescr(relation)->constr;
    layout.plain &= constraints == NULL || constraints->num_check == 0;

    table->layout = layout;
    table->has_layout = true;
}

static const char *
describe_missing_index(const Table *table, int index)
{
    const IndexSpec *spec = &table->indexes[index];
    const char *names = table->columns[spec->columns[0]].name;

    for (int i = 1; i < spec->count; i++)
        names = psprintf("%s, %s", names, table->columns[spec->columns[i]].name);
    return psprintf("has no valid B-tree index on (%s)", names);
}

Oid
table_index(const Table *table, int index)
{
    if (!OidIsValid(table->layout.indexes[index]))
        table_raise_altered(table, describe_missing_index(table, index));
    return table->layout.indexes[index];
}

const char *
table_fault(const Table *table, Relation relation)
{
    Layout layout = {0};
    const char *fault = find_columns(table, relation, &layout);

    AssertHeld(CheckRelationLockedByMe(relation, AccessShareLock, true));
    if (fault)
        return fault;
    find_indexes(table, relation, &layout);
    for (int i = 0; i < MAX_INDEXES && table->indexes[i].count > 0; i++)
        if (!OidIsValid(layout.indexes[i]))
            return describe_missing_index(table, i);
    return NULL;
}
