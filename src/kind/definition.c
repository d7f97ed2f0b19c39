/* From the arguments of kind_create and kind_alter to a domain's constraint, and the function schema_lint. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "tcop/utility.h"
#include "utils/fmgrprotos.h"
#include "utils/inval.h"

#include "compat/parser.h"
#include "kind/definition.h"
#include "store/extension.h"
#include "value/sql_function.h"

#define SHOWN_ERRORS 10

Span
definition_begin(FunctionCallInfo fcinfo, const char *call)
{
    static const char *const needed[] = {[DEFINE_KIND] = "kind",
                                         [DEFINE_SCHEMA] = "schema",
                                         [DEFINE_LINT] = "lint",
                                         [DEFINE_VALIDATE] = "validate"};

    extension_require_current();
    for (int i = 0; i < Min(PG_NARGS(), (int) lengthof(needed)); i++)
        if (needed[i] != NULL && PG_ARGISNULL(i))
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("the argument %s of %s must not be NULL", needed[i], call));
    PreventCommandIfReadOnly(call);
    AcceptInvalidationMessages();
    return span_of_datum(PG_GETARG_DATUM(DEFINE_KIND));
}

SchemaSpec
definition_defaults(void)
{
    return (SchemaSpec){.refs = DirectFunctionCall1(jsonb_in, CStringGetDatum("{}")),
                        .draft = DRAFT_2020_12,
                        .formats = true};
}

static SchemaSpec
spec_with(SchemaSpec spec, Datum schema, NullableDatum refs, NullableDatum draft, NullableDatum root)
{
    spec.packed = 0;
    spec.schema = JsonbPGetDatum(DatumGetJsonbP(schema));
    if (!refs.isnull)
        spec.refs = JsonbPGetDatum(DatumGetJsonbP(refs.value));
    if (!draft.isnull)
        spec.draft = schema_draft_named(span_of_datum(draft.value));
    if (!root.isnull)
    {
        Span text = span_of_datum(root.value);

        spec.root = text.len == 0 || span_is(text, "#") ? 0 : span_to_datum(text);
    }
    return spec;
}

SchemaSpec
definition_spec(FunctionCallInfo fcinfo, SchemaSpec otherwise)
{
    if (!PG_ARGISNULL(DEFINE_FORMATS))
        otherwise.formats = PG_GETARG_BOOL(DEFINE_FORMATS);
    return spec_with(otherwise, PG_GETARG_DATUM(DEFINE_SCHEMA), fcinfo->args[DEFINE_REFS],
                     fcinfo->args[DEFINE_DRAFT], fcinfo->args[DEFINE_ROOT]);
}

static List *
lint_rows(SchemaSpec spec)
{
    SchemaSource source = spec_source(spec);

    source.strict = source.formats = true;
    return schema_lint(&source);
}

static void
raise_lint_errors(const List *rows)
{
    const LintRow *first = linitial(rows);
    StringInfoData others;

    initStringInfo(&others);
    for (int i = 1; i < Min(list_length(rows), SHOWN_ERRORS); i++)
    {
        const LintRow *row = list_nth(rows, i);

        if (row->is_error)
            appendStringInfo(&others, "%sAlso at %s: %s", i > 1 ? "\n" : "", row->location, row->message);
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("mistake in the schema at %s: %s", first->location, first->message),
            others.len > 0 ? errdetail_internal("%s", others.data) : 0,
            errhint("ckpt.schema_lint lists all that would not be checked. To take the schema as it is, pass "
                    "lint => false."));
}

SchemaSpec
definition_checked(FunctionCallInfo fcinfo, SchemaSpec spec)
{
    ListCell *cell;
    List *rows;

    spec = spec_pack(spec);
    program_for(spec);
    rows = PG_GETARG_BOOL(DEFINE_LINT) ? lint_rows(spec) : NIL;
    foreach (cell, rows)
    {
        const LintRow *row = lfirst(cell);

        if (row->is_error)
            raise_lint_errors(rows);
        ereport(WARNING, errmsg("unchecked in the schema at %s: %s", row->location, row->message));
    }
    return spec;
}

static Node *
typed_literal(char *text, char *schema, char *type)
{
    A_Const *literal = makeNode(A_Const);
    TypeCast *cast = makeNode(TypeCast);

    literal->val.sval = *makeString(text);
    literal->location = cast->location = -1;
    cast->arg = (Node *) literal;
    cast->typeName = makeTypeNameFromNameList(list_make2(makeString(schema), makeString(type)));
    return (Node *) cast;
}

/* As a parse tree, and not as SQL text: nothing needs quoting, and no error quotes the whole schema. */
Constraint *
definition_constraint(DomainName name, SchemaSpec spec)
{
    Constraint *check = makeNode(Constraint);
    ColumnRef *value = makeNode(ColumnRef);
    char *kind = domain_name_text(name);
    List *arguments = list_make3(typed_literal(spec_text(spec.packed), "ckpt", "kind_spec"), value,
                                 typed_literal(kind, "pg_catalog", "text"));

    value->fields = list_make1(makeString("value"));
    value->location = check->location = -1;
    check->contype = CONSTR_CHECK;
    check->conname = domain_constraint_name(kind);
    check->initially_valid = true;
    set_enforced(check);
    check->raw_expr = (Node *) makeFuncCall(list_make2(makeString("ckpt"), makeString("assert_spec")),
                                            arguments, COERCE_EXPLICIT_CALL, -1);
    return check;
}

void
definition_run(Node *statement, DomainName name)
{
    PlannedStmt *plan = makeNode(PlannedStmt);

    plan->commandType = CMD_UTILITY;
    plan->utilityStmt = statement;
    plan->stmt_location = -1;
    ProcessUtility(plan, psprintf("%s %s", CreateCommandName(statement), domain_name_text(name)), false,
                   PROCESS_UTILITY_QUERY, NULL, NULL, None_Receiver, NULL);
    CommandCounterIncrement();
}

SQL_FUNCTION(ckpt_schema_lint)
{
    const NullableDatum *given = fcinfo->args;
    List *rows =
        given[0].isnull
            ? NIL
            : lint_rows(spec_with(definition_defaults(), given[0].value, given[1], given[2], given[3]));
    ListCell *cell;

    result_begin(fcinfo);
    foreach (cell, rows)
    {
        const LintRow *row = lfirst(cell);

        RESULT_ADD(some_text(row->location), some_text(row->is_error ? "error" : "warning"),
                   some_text(row->code), some_text(row->message));
    }
    PG_RETURN_VOID();
}
