/* kind_create, and the rows of the view user_kinds. */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"

#include "compat/parser.h"
#include "kind/domain.h"
#include "store/extension.h"
#include "value/json.h"
#include "value/sql_function.h"

/* A restore parses the schema from text, and PostgreSQL's default stack allows about this much. */
#define MAX_SCHEMA_DEPTH 10240

/* A dump holds the schema as text, in which a number such as 1e100000 is far longer than in jsonb. */
static void
require_restorable(SchemaSpec spec)
{
    JsonExtent schema = json_extent(raw_of_jsonb(spec.schema), SCHEMA_MAX_BYTES);
    JsonExtent refs = json_extent(raw_of_jsonb(spec.refs), SCHEMA_MAX_BYTES);

    if (schema.text_bytes + refs.text_bytes > SCHEMA_MAX_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a kind's schema with its refs must be at most %d bytes as text", SCHEMA_MAX_BYTES));
    if (Max(schema.depth, refs.depth) > MAX_SCHEMA_DEPTH)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a kind's schema must be nested at most %d levels deep, found %d", MAX_SCHEMA_DEPTH,
                       Max(schema.depth, refs.depth)));
}

/* False if the name is free. Raises 42710 if it is taken by anything but this very kind. */
static bool
exists_already(DomainName name, SchemaSpec spec)
{
    Oid type = domain_find(name);
    SchemaSpec stored = {0};
    const char *fault;

    /* CREATE DOMAIN moves an array type out of its way. */
    if (!OidIsValid(type) || OidIsValid(get_element_type(type)))
        return false;
    if (domain_has_spec(type, spec))
        return true;
    fault = domain_read(type, &stored);
    if (fault != NULL)
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("type %s already exists, and is not a kind", domain_name_text(name)),
                errdetail_internal("%s", fault), errhint("Give the kind another name."));
    ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
            errmsg("kind %s already exists with %s", domain_name_text(name),
                   !json_equal(stored.schema, spec.schema) ? "another schema"
                   : !json_equal(stored.refs, spec.refs)   ? "other refs"
                   : stored.draft != spec.draft            ? "another draft"
                                                           : "another setting of formats"),
            errhint("Give each version of a kind its own name."));
}

static Node *
typed_literal(const char *text, Oid type)
{
    A_Const *literal = makeNode(A_Const);
    TypeCast *cast = makeNode(TypeCast);

    literal->val.sval = *makeString(unconstify(char *, text));
    literal->location = cast->location = -1;
    cast->arg = (Node *) literal;
    cast->typeName = makeTypeNameFromOid(type, -1);
    return (Node *) cast;
}

static Node *
jsonb_literal(Datum jsonb)
{
    return typed_literal(DatumGetCString(DirectFunctionCall1(jsonb_out, jsonb)), JSONBOID);
}

/* As a parse tree, and not as SQL text: nothing needs quoting, and no error quotes the whole schema. */
static Node *
create_domain_statement(DomainName name, SchemaSpec spec)
{
    CreateDomainStmt *statement = makeNode(CreateDomainStmt);
    Constraint *check = makeNode(Constraint);
    ColumnRef *value = makeNode(ColumnRef);
    char *kind = domain_name_text(name);
    List *arguments = list_make5(jsonb_literal(spec.schema), value, jsonb_literal(spec.refs),
                                 typed_literal(schema_draft_name(spec.draft), TEXTOID),
                                 typed_literal(spec.formats ? "true" : "false", BOOLOID));

    value->fields = list_make1(makeString("value"));
    value->location = check->location = -1;
    check->contype = CONSTR_CHECK;
    check->conname = domain_constraint_name(kind);
    check->initially_valid = true;
    set_enforced(check);
    check->raw_expr =
        (Node *) makeFuncCall(list_make2(makeString("ckpt"), makeString("assert_kind")),
                              lappend(arguments, typed_literal(kind, TEXTOID)), COERCE_EXPLICIT_CALL, -1);
    statement->domainname = list_make2(makeString(name.schema), makeString(name.name));
    statement->typeName = makeTypeNameFromOid(JSONBOID, -1);
    statement->constraints = list_make1(check);
    return (Node *) statement;
}

/* Through ProcessUtility, so that privileges and event triggers apply as to the caller's own CREATE DOMAIN.
 */
static void
create_domain(DomainName name, SchemaSpec spec)
{
    PlannedStmt *plan = makeNode(PlannedStmt);

    plan->commandType = CMD_UTILITY;
    plan->utilityStmt = create_domain_statement(name, spec);
    plan->stmt_location = -1;
    ProcessUtility(plan, psprintf("CREATE DOMAIN %s", domain_name_text(name)), false, PROCESS_UTILITY_QUERY,
                   NULL, NULL, None_Receiver, NULL);
}

/* Returns the error, with the transaction as it was before. */
static ErrorData *
try_create_domain(const DomainName *name, const SchemaSpec *spec)
{
    MemoryContext memory = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    ErrorData *volatile error = NULL;

    BeginInternalSubTransaction(NULL);
    MemoryContextSwitchTo(memory);
    PG_TRY();
    {
        create_domain(*name, *spec);
        CommandCounterIncrement();
        ReleaseCurrentSubTransaction();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(memory);
        error = CopyErrorData();
        FlushErrorState();
        RollbackAndReleaseCurrentSubTransaction();
    }
    PG_END_TRY();
    MemoryContextSwitchTo(memory);
    CurrentResourceOwner = owner;
    return error;
}

/*
 * Of two sessions that create one name, the second waits on pg_type's index, and fails once the first has
 * committed. It then answers as if it had come later. A lock on the name would do too, but one transaction
 * can hold only some thousands.
 */
static void
create_unless_overtaken(DomainName name, SchemaSpec spec)
{
    ErrorData *error = try_create_domain(&name, &spec);

    if (error == NULL)
        return;
    if (error->sqlerrcode == ERRCODE_UNIQUE_VIOLATION || error->sqlerrcode == ERRCODE_DUPLICATE_OBJECT)
    {
        /* The other's commit can be seen a moment before its invalidation messages are sent. */
        InvalidateSystemCaches();
        if (exists_already(name, spec))
            return;
    }
    if (error->sqlerrcode == ERRCODE_UNDEFINED_SCHEMA)
        error->hint = psprintf("A kind lives in an SQL schema. Run CREATE SCHEMA %s first.",
                               quote_identifier(name.schema));
    ReThrowError(error);
}

SQL_FUNCTION(ckpt_kind_create)
{
    static const char *const argument_names[] = {"kind", "schema", "refs", "draft", "formats"};
    DomainName name;
    SchemaSpec spec;

    extension_require_current();
    for (size_t i = 0; i < lengthof(argument_names); i++)
        if (PG_ARGISNULL(i))
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("the argument %s of ckpt.kind_create must not be NULL", argument_names[i]));
    PreventCommandIfReadOnly("ckpt.kind_create");
    name = domain_name_parse(span_of_datum(PG_GETARG_DATUM(0)));
    spec = (SchemaSpec){JsonbPGetDatum(PG_GETARG_JSONB_P(1)), JsonbPGetDatum(PG_GETARG_JSONB_P(2)),
                        schema_draft_named(span_of_datum(PG_GETARG_DATUM(3))), PG_GETARG_BOOL(4)};
    require_restorable(spec);
    program_for(spec);

    AcceptInvalidationMessages();
    if (!exists_already(name, spec))
        create_unless_overtaken(name, spec);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_kind_definition)
{
    SchemaSpec spec;

    result_begin(fcinfo);
    if (domain_read(PG_GETARG_OID(0), &spec) == NULL)
        RESULT_ADD(some(spec.schema), some(spec.refs), some_text(schema_draft_name(spec.draft)),
                   some(BoolGetDatum(spec.formats)));
    PG_RETURN_VOID();
}
