/*
 * kind_alter and kind_validate. A kind's constraint is marked valid only once no bad value can still be
 * stored, because a dump restores a valid constraint before the rows, and one that is NOT VALID after them.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_type.h"
#include "commands/typecmds.h"
#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "kind/definition.h"
#include "kind/others.h"
#include "kind/stored.h"
#include "value/sql_function.h"

/* Keeps out another change, a validation and a DROP, and nobody who uses the kind. */
#define KIND_LOCK ShareUpdateExclusiveLock

/* How long kind_alter waits for transactions that may have nothing to do with the kind. */
#define ALTER_PATIENCE_MILLISECONDS 3000

typedef struct LockedKind
{
    Oid type;
    KindConstraint constraint;
    TransactionId created_by;
} LockedKind;

/* The constraints that kind_alter has marked valid in this transaction. */
static List *marked;

static void
unlock_kind(Oid type)
{
    UnlockDatabaseObject(TypeRelationId, type, 0, KIND_LOCK);
}

static LockedKind
lock_kind(Span written)
{
    for (;;)
    {
        LockedKind kind = {.type = domain_require(written)};
        HeapTuple row = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(kind.type));

        if (row == NULL)
            continue;
        if (((Form_pg_type) GETSTRUCT(row))->typtype == TYPTYPE_DOMAIN)
            checkDomainOwner(row);
        kind.created_by = HeapTupleHeaderGetXmin(row->t_data);
        LockDatabaseObject(TypeRelationId, kind.type, 0, KIND_LOCK);
        if (domain_require(written) == kind.type)
        {
            kind.constraint = domain_require_constraint(kind.type, written);
            return kind;
        }
        unlock_kind(kind.type);
    }
}

/* PostgreSQL's own VALIDATE CONSTRAINT blocks writers, and refuses a domain that is used in an array. */
static void
set_validated(Oid constraint, bool is_validated)
{
    Relation table = table_open(ConstraintRelationId, RowExclusiveLock);
    HeapTuple row = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(constraint));

    if (row != NULL && ((Form_pg_constraint) GETSTRUCT(row))->convalidated != is_validated)
    {
        ((Form_pg_constraint) GETSTRUCT(row))->convalidated = is_validated;
        CatalogTupleUpdate(table, &row->t_self, row);
        CommandCounterIncrement();
    }
    table_close(table, RowExclusiveLock);
}

/* The text of a kind's name, as an SQL literal. */
static char *
literal_name(Span written)
{
    return quote_literal_cstr(pnstrdup(written.data, written.len));
}

/*
 * A transaction can hold a bad value only if it began under the old schema, or has read one from a table. So
 * this waits out those that are open, and then demands that no table has held a bad value since the wait
 * began. False if the others did not end in time.
 */
static bool
validate(Span written, int patience)
{
    for (bool is_proven = false; !is_proven;)
    {
        LockedKind before = lock_kind(written);
        Snapshot since = RegisterSnapshot(GetLatestSnapshot());
        LockedKind kind;

        /* One of the others may be waiting for this lock. */
        unlock_kind(before.type);
        if (!others_end_within(patience))
        {
            UnregisterSnapshot(since);
            return false;
        }
        kind = lock_kind(written);
        if (kind.constraint.oid == before.constraint.oid)
        {
            Holders holders = holders_lock(kind.type, AccessShareLock);

            is_proven = stored_values_check(
                &holders, kind.constraint.spec, since,
                psprintf(
                    "The kind has its new schema. Mend the values that ckpt.is_valid(%1$s, ...) refuses, and "
                    "call ckpt.kind_validate(%1$s).",
                    literal_name(written)));
        }
        UnregisterSnapshot(since);
        if (is_proven)
            set_validated(kind.constraint.oid, true);
        else
            unlock_kind(kind.type);
    }
    return true;
}

SQL_FUNCTION(ckpt_kind_validate)
{
    Span written = definition_begin(fcinfo, "ckpt.kind_validate");
    LockedKind kind = lock_kind(written);

    if (TransactionIdIsCurrentTransactionId(kind.constraint.written_by) &&
        !TransactionIdIsCurrentTransactionId(kind.created_by))
        ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
                errmsg("kind %s cannot be validated in the transaction that has changed it",
                       text_quoted(written)),
                errdetail("Until that commits, others go on writing under the old schema."),
                errhint("Commit, and then call ckpt.kind_validate."));
    unlock_kind(kind.type);
    validate(written, WAIT_FOREVER);
    PG_RETURN_VOID();
}

static void
warn_unvalidated(Oid type)
{
    char *name = format_type_be_qualified(type);

    ereport(WARNING,
            errmsg("kind %s has its new schema and its rows passed, but it is not validated yet", name),
            errdetail(
                "Other transactions are open, and may still store what they checked against the old schema."),
            errhint("Once this transaction has committed, call ckpt.kind_validate(%s).",
                    quote_literal_cstr(name)));
}

/* A writer that waits for a table may have checked its parameters already, so the tables' locks are not
 * enough. */
static bool
is_alone_with(Oid type)
{
    return others_end_within(0) && holders_are_locked(type);
}

static void
review_marks(XactEvent event, void *unused pg_attribute_unused())
{
    List *constraints = marked;
    ListCell *cell;

    marked = NIL;
    if (constraints == NIL || (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE))
        return;
    PushActiveSnapshot(GetTransactionSnapshot());
    foreach (cell, constraints)
    {
        Oid type =
            GetSysCacheOid1(CONSTROID, Anum_pg_constraint_contypid, ObjectIdGetDatum(lfirst_oid(cell)));

        if (OidIsValid(type) && (event == XACT_EVENT_PRE_PREPARE || !is_alone_with(type)))
        {
            set_validated(lfirst_oid(cell), false);
            warn_unvalidated(type);
        }
    }
    PopActiveSnapshot();
}

/* The mark is taken back if others have come by the time of the commit. */
static void
mark_until_commit(Oid constraint)
{
    static bool is_registered;
    MemoryContext before;

    if (!is_registered)
        RegisterXactCallback(review_marks, NULL);
    is_registered = true;
    before = MemoryContextSwitchTo(TopTransactionContext);
    marked = lappend_oid(marked, constraint);
    MemoryContextSwitchTo(before);
    set_validated(constraint, true);
}

static bool
commit_and_validate(Span written)
{
    bool is_validated;

    SPI_connect_ext(SPI_OPT_NONATOMIC);
    written = span_of(pnstrdup(written.data, written.len), written.len);
    SPI_commit();
    PushActiveSnapshot(GetTransactionSnapshot());
    is_validated = validate(written, ALTER_PATIENCE_MILLISECONDS);
    PopActiveSnapshot();
    SPI_finish();
    return is_validated;
}

/* In a DO block or a procedure, a commit would also keep the caller's work so far. */
static bool
is_whole_transaction(FunctionCallInfo fcinfo)
{
    return fcinfo->context != NULL && IsA(fcinfo->context, CallContext) &&
           !((CallContext *) fcinfo->context)->atomic && !SPI_inside_nonatomic_context();
}

static void
alter_domain(DomainName name, AlterDomainStmt statement)
{
    statement.type = T_AlterDomainStmt;
    statement.typeName = list_make2(makeString(name.schema), makeString(name.name));
    definition_run((Node *) &statement, name);
}

/* The event trigger ckpt_kinds_after refuses this while something that is stored names the kind. */
static void
replace_constraint(const LockedKind *kind, DomainName name, SchemaSpec spec)
{
    Constraint *check = definition_constraint(name, spec);
    Holders holders;
    ListCell *cell;

    check->initially_valid = false;
    check->skip_validation = true;
    alter_domain(name,
                 (AlterDomainStmt){.subtype = 'X', .name = kind->constraint.name, .behavior = DROP_RESTRICT});
    alter_domain(name, (AlterDomainStmt){.subtype = 'C', .def = (Node *) check});

    /* A prepared statement's literal array or record was checked when it was parsed. */
    holders = holders_find(kind->type);
    foreach (cell, holders.tables)
    {
        HeapTuple table = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(lfirst_oid(cell)));

        if (table != NULL)
            CacheInvalidateRelcacheByTuple(table);
    }
    CommandCounterIncrement();
}

SQL_FUNCTION(ckpt_kind_alter)
{
    Span written = definition_begin(fcinfo, "ckpt.kind_alter");
    LockedKind kind = lock_kind(written);
    SchemaSpec spec = definition_checked(fcinfo, definition_spec(fcinfo, kind.constraint.spec));
    Holders holders;

    if (kind.constraint.spec.packed == 0 ||
        !span_equal(span_of_datum(kind.constraint.spec.packed), span_of_datum(spec.packed)))
    {
        replace_constraint(&kind, domain_name_parse(written), spec);
        kind.constraint = domain_require_constraint(kind.type, written);
    }
    if (kind.constraint.is_validated || !PG_GETARG_BOOL(DEFINE_VALIDATE))
        PG_RETURN_VOID();

    holders = holders_lock(kind.type, ShareLock);
    stored_values_check(
        &holders, spec, NULL,
        "Nothing has changed. Pass validate => false, mend the values that ckpt.is_valid then "
        "refuses, and call ckpt.kind_validate.");
    if (is_whole_transaction(fcinfo))
    {
        if (!commit_and_validate(written))
            warn_unvalidated(kind.type);
    }
    else if (is_alone_with(kind.type))
        mark_until_commit(kind.constraint.oid);
    else
        warn_unvalidated(kind.type);
    PG_RETURN_VOID();
}
