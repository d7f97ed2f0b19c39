/* Reading kinds from pg_type and pg_constraint. */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_type.h"
#include "parser/scansup.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "kind/domain.h"
#include "kind/schema_call.h"
#include "store/extension.h"
#include "value/text.h"

#define KINDS_HINT "The view ckpt.user_kinds lists the kinds that ckpt.kind_create has made."

DomainName
domain_name_parse(Span written)
{
    Datum parsed = DirectFunctionCall2(parse_ident, span_to_datum(written), BoolGetDatum(true));
    Datum *parts;
    int count;
    DomainName name;

    deconstruct_array(DatumGetArrayTypeP(parsed), TEXTOID, -1, false, TYPALIGN_INT, &parts, NULL, &count);
    if (count != 2)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a kind of your own is named schema.name, found %s", text_quoted(written)),
                errhint("Name it as you would a table in an SQL schema, such as public.manifest."));
    name = (DomainName){TextDatumGetCString(parts[0]), TextDatumGetCString(parts[1])};

    /* SQL would cut it short, and two versions that differ in their last letters would be one kind. */
    if (strlen(name.schema) >= NAMEDATALEN || strlen(name.name) >= NAMEDATALEN)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("each part of a kind's name must be at most %d bytes, found %s", NAMEDATALEN - 1,
                       text_quoted(written)));
    return name;
}

char *
domain_name_text(DomainName name)
{
    bool quotes_all = quote_all_identifiers;
    char *volatile text = NULL;

    quote_all_identifiers = false;
    PG_TRY();
    {
        text = quote_qualified_identifier(name.schema, name.name);
    }
    PG_FINALLY();
    {
        quote_all_identifiers = quotes_all;
    }
    PG_END_TRY();
    return text;
}

Oid
domain_find(DomainName name)
{
    Oid schema = LookupNamespaceNoError(name.schema);

    return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name.name),
                           ObjectIdGetDatum(schema));
}

/* The system cache would keep a copy of each schema for good, so constraints are read from their table. */
typedef struct CheckScan
{
    Relation table;
    SysScanDesc scan;
    HeapTuple row;
    Form_pg_constraint check;
} CheckScan;

static CheckScan
begin_checks(Oid index, AttrNumber column, RegProcedure equals, Datum value)
{
    Relation table = table_open(ConstraintRelationId, AccessShareLock);
    ScanKeyData key;

    ScanKeyInit(&key, column, BTEqualStrategyNumber, equals, value);
    return (CheckScan){table, systable_beginscan(table, index, true, NULL, 1, &key)};
}

static CheckScan
begin_checks_of(Oid type)
{
    return begin_checks(ConstraintTypidIndexId, Anum_pg_constraint_contypid, F_OIDEQ, ObjectIdGetDatum(type));
}

/* Goes to the next CHECK of a domain, or ends the scan. */
static bool
next_check(CheckScan *checks)
{
    while ((checks->row = systable_getnext(checks->scan)) != NULL)
    {
        checks->check = (Form_pg_constraint) GETSTRUCT(checks->row);
        if (checks->check->contype == CONSTRAINT_CHECK && OidIsValid(checks->check->contypid))
            return true;
    }
    systable_endscan(checks->scan);
    table_close(checks->table, AccessShareLock);
    return false;
}

Span
domain_stamp(Oid type)
{
    StringInfoData stamp;

    initStringInfo(&stamp);
    for (CheckScan checks = begin_checks_of(type); next_check(&checks);)
    {
        uint32 version[] = {checks.check->oid, HeapTupleHeaderGetRawXmin(checks.row->t_data),
                            ItemPointerGetBlockNumber(&checks.row->t_self),
                            ItemPointerGetOffsetNumber(&checks.row->t_self)};

        appendBinaryStringInfo(&stamp, (const char *) version, sizeof version);
    }
    return span_of(stamp.data, (size_t) stamp.len);
}

/* Whether the whole expression is this function of ckpt's, on VALUE and literals that are not NULL. */
static bool
is_call_of(const FuncExpr *call, const char *function, const Oid *types, int count)
{
    if (call == NULL || !IsA(call, FuncExpr) || list_length(call->args) != count ||
        call->funcid != function_in_schema(get_namespace_oid("ckpt", true), function, types, count))
        return false;
    for (int i = 0; i < count; i++)
    {
        const Const *argument = list_nth(call->args, i);

        if (i == DOC_ARG ? !IsA(argument, CoerceToDomainValue)
                         : !IsA(argument, Const) || argument->constisnull || argument->consttype != types[i])
            return false;
    }
    return true;
}

/* The arguments, if the constraint holds a schema. */
static List *
schema_arguments(const CheckScan *checks)
{
    static const Oid kind_types[] = {JSONBOID, JSONBOID, JSONBOID, TEXTOID, BOOLOID, TEXTOID};
    Oid spec_types[] = {domain_find((DomainName){"ckpt", "kind_spec"}), JSONBOID, TEXTOID};
    bool is_null;
    Datum tree =
        heap_getattr(checks->row, Anum_pg_constraint_conbin, RelationGetDescr(checks->table), &is_null);
    FuncExpr *call = is_null ? NULL : stringToNode(TextDatumGetCString(tree));

    return is_call_of(call, "assert_spec", spec_types, lengthof(spec_types)) ||
                   is_call_of(call, "assert_kind", kind_types, lengthof(kind_types))
               ? call->args
               : NIL;
}

static Datum
literal(const List *arguments, int number)
{
    return list_nth_node(Const, arguments, number)->constvalue;
}

const char *
domain_read_constraint(Oid type, KindConstraint *constraint)
{
    Oid base = GetSysCacheOid1(TYPEOID, Anum_pg_type_typbasetype, ObjectIdGetDatum(type));
    List *arguments = NIL;
    int found = 0;

    *constraint = (KindConstraint){0};
    if (base != JSONBOID)
        return OidIsValid(base) ? psprintf("It is a domain over %s, not over jsonb.", format_type_be(base))
                                : "It is not a domain.";
    for (CheckScan checks = begin_checks_of(type); next_check(&checks);)
    {
        List *candidate = schema_arguments(&checks);

        if (candidate == NIL)
            continue;
        found++;
        arguments = candidate;
        *constraint = (KindConstraint){checks.check->oid, pstrdup(NameStr(checks.check->conname)),
                                       checks.check->convalidated,
                                       .written_by = HeapTupleHeaderGetXmin(checks.row->t_data)};
    }
    if (found == 0)
        return "It has no constraint as ckpt.kind_create makes it.";
    if (found > 1)
        return "More than one of its constraints holds a schema.";
    if (list_length(arguments) == SPEC_ARG_COUNT)
    {
        constraint->spec = spec_unpack(literal(arguments, SCHEMA_ARG));
        return NULL;
    }
    if (!constraint->is_validated)
        return "The constraint that holds its schema is NOT VALID.";
    constraint->spec = (SchemaSpec){literal(arguments, SCHEMA_ARG), literal(arguments, REFS_ARG),
                                    .formats = DatumGetBool(literal(arguments, FORMATS_ARG))};

    /* Nothing is raised, or one user's odd domain would break the view user_kinds for all. */
    return schema_draft_find(span_of_datum(literal(arguments, DRAFT_ARG)), &constraint->spec.draft)
               ? NULL
               : "Its constraint names an unknown draft.";
}

const char *
domain_read(Oid type, SchemaSpec *spec)
{
    KindConstraint constraint;
    const char *fault = domain_read_constraint(type, &constraint);

    *spec = constraint.spec;
    return fault;
}

Oid
domain_require(Span written)
{
    Oid type = domain_find(domain_name_parse(written));

    if (!OidIsValid(type))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("unknown kind %s", text_quoted(written)), errhint(KINDS_HINT));
    return type;
}

KindConstraint
domain_require_constraint(Oid type, Span written)
{
    KindConstraint constraint;
    const char *fault = domain_read_constraint(type, &constraint);

    if (fault != NULL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("type %s is not a kind", text_quoted(written)), errdetail_internal("%s", fault),
                errhint(KINDS_HINT));
    return constraint;
}

char *
domain_constraint_name(const char *created_as)
{
    char *name = pstrdup(created_as);

    truncate_identifier(name, (int) strlen(name), false);
    return name;
}

/* NULL for a type that was dropped just now. */
static char *
present_name(Oid type)
{
    HeapTuple row = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type));
    Form_pg_type form = row != NULL ? (Form_pg_type) GETSTRUCT(row) : NULL;
    char *schema = form != NULL ? get_namespace_name(form->typnamespace) : NULL;

    return schema != NULL ? domain_name_text((DomainName){schema, NameStr(form->typname)}) : NULL;
}

/* Remembers its last yes, so that a load with many bad rows does not read the schema for each of them. */
static bool
has_program(Oid type, const CachedProgram *program)
{
    static Oid last_type;
    static uint64 last_serial;
    SchemaSpec stored;

    if ((type != last_type || program->serial != last_serial) &&
        (domain_read(type, &stored) != NULL || spec_difference(stored, program->spec) != NULL))
        return false;
    last_type = type;
    last_serial = program->serial;
    return true;
}

bool
domain_created_as(const char *created_as, const CachedProgram *program, Oid *type, const char **name)
{
    CheckScan checks = begin_checks(ConstraintNameNspIndexId, Anum_pg_constraint_conname, F_NAMEEQ,
                                    CStringGetDatum(domain_constraint_name(created_as)));
    List *types = NIL;
    ListCell *each;
    bool found = false;

    while (next_check(&checks))
        types = lappend_oid(types, checks.check->contypid);

    /* There are several once a kind was renamed and its first name used again. */
    foreach (each, types)
    {
        char *present = present_name(lfirst_oid(each));

        if (present == NULL || (found && strcmp(present, created_as) != 0) ||
            !has_program(lfirst_oid(each), program))
            continue;
        *type = lfirst_oid(each);
        *name = present;
        found = true;
    }
    return found;
}
