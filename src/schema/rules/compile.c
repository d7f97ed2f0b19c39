/* From a rule's text to its tree. PostgreSQL parses the text, so the language is exactly the server's. */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "schema/rules/catching.h"
#include "schema/rules/expr.h"
#include "value/text.h"

/* name_of and raw_number_key read up to this many bytes before a value. */
#define LEAD_BYTES 8

typedef struct Compiler
{
    SchemaProgram *program;
    Rule *rule;
    bool lax;
    bool closes; /* comparisons outside filters open no array unasked */
    const char *fault;
} Compiler;

/* Where an expression stands. */
typedef struct Place
{
    bool repeats; /* in a filter or a subscript */
    bool lenient;
    bool closed;
} Place;

/* What an expression reads, as bits. */
typedef enum Reads
{
    READS_VALUE = 1,
    READS_CURRENT = 2,
    READS_LAST = 4
} Reads;

static RuleExpr *compile_path(Compiler *compiler, JsonPathItem *item, Place place, int *reads);

static const char *
kept_bytes(Compiler *compiler, const void *data, size_t len)
{
    return memcpy((char *) program_alloc(compiler->program, LEAD_BYTES + len) + LEAD_BYTES, data, len);
}

static Span
string_of(JsonPathItem *item)
{
    int32 len;
    const char *data = jspGetString(item, &len);

    return span_of(data, len);
}

static RawValue
literal_of(Compiler *compiler, JsonPathItem *item)
{
    RawValue value;

    if (item->type == jpiNull || item->type == jpiBool)
        return (RawValue){NULL, item->type == jpiBool && jspGetBool(item),
                          item->type == jpiBool ? RAW_BOOLEAN : RAW_NULL};
    value = item->type == jpiNumeric ? raw_of_numeric(NumericGetDatum(jspGetNumeric(item)))
                                     : (RawValue){string_of(item).data, string_of(item).len, RAW_STRING};
    value.data = kept_bytes(compiler, value.data, value.len);
    return value;
}

static Reuse
reuse_for(Compiler *compiler, int reads, Place place)
{
    Reach reach = reads & (READS_CURRENT | READS_LAST) ? REACH_ITEM : reads ? REACH_VALUE : REACH_DOCUMENT;
    bool is_repeated = reach < (place.repeats ? REACH_ITEM : REACH_VALUE);

    return (Reuse){is_repeated ? ++compiler->program->rule_slots : 0, reach};
}

/* Whether the steps from this one up to end are keys, or with wildcards also [*] and .*. */
static bool
only_descends(const RuleExpr *step, const RuleExpr *end, bool wildcards)
{
    for (; step != end; step = step->next)
        if (step->type != jpiKey && !(wildcards && (step->type == jpiAnyArray || step->type == jpiAnyKey)))
            return false;
    return true;
}

static Operand
compile_operand(Compiler *compiler, JsonPathItem *item, Place place, Want want, int *reads)
{
    int own = 0;
    const RuleExpr *path = compile_path(compiler, item, place, &own);
    bool starts_plainly = path->type == jpiRoot || path->type == jpiVariable || path->type == jpiCurrent ||
                          jspIsScalar(path->type);

    *reads |= own;
    return (Operand){path, want, .only_keys = starts_plainly && only_descends(path->next, NULL, false),
                     .reuse = reuse_for(compiler, own, place)};
}

/* An operand of a comparison or of arithmetic. */
static Operand
compile_side(Compiler *compiler, JsonPathItem *item, Place place, Want want, int *reads)
{
    Operand operand;

    place.closed = compiler->closes && !place.repeats;
    operand = compile_operand(compiler, item, place, want, reads);
    operand.opens_arrays = compiler->lax && !place.closed;
    return operand;
}

static pg_noinline void
compile_sides(Compiler *compiler, RuleExpr *expr, JsonPathItem *item, Place place, Want want, int *reads)
{
    JsonPathItem side;

    jspGetLeftArg(item, &side);
    expr->left = compile_side(compiler, &side, place, want, reads);
    jspGetRightArg(item, &side);
    expr->right = compile_side(compiler, &side, place, want, reads);
    expr->right.opens_arrays &= item->type != jpiStartsWith;
}

static pg_noinline void
compile_subscripts(Compiler *compiler, RuleExpr *expr, JsonPathItem *item, Place place, int *reads)
{
    Subscript *subscripts = PROGRAM_ARRAY(compiler->program, Subscript, item->content.array.nelems);
    int own = 0;

    place.repeats = true;
    for (int i = 0; i < item->content.array.nelems; i++)
    {
        JsonPathItem from;
        JsonPathItem to;

        if (jspGetArraySubscript(item, &from, &to, i))
            subscripts[i].to = compile_operand(compiler, &to, place, WANT_ONE, &own);
        subscripts[i].from = compile_operand(compiler, &from, place, WANT_ONE, &own);
    }
    expr->subscripts = subscripts;
    expr->subscript_count = item->content.array.nelems;
    *reads |= own & ~READS_LAST;
}

static bool
descends_from(const Operand *operand, JsonPathItemType start)
{
    return operand->path->type == start && only_descends(operand->path->next, NULL, true);
}

/*
 * exists($root.files[*] ? (@.name == $.file)) would read all files for each value. It asks whether
 * $root.files[*].name == $.file is true, and in that form the names are read once, into a hash.
 */
static void
make_look_up(RuleExpr *exists)
{
    RuleExpr *filter = unconstify(RuleExpr *, exists->left.path);
    RuleExpr *equal;

    while (filter->next != NULL)
        filter = unconstify(RuleExpr *, filter->next);
    if (!exists->lax || exists->left.path->type != jpiVariable || filter->type != jpiFilter ||
        !only_descends(exists->left.path->next, filter, true) || filter->tests[0]->type != jpiEqual)
        return;
    equal = unconstify(RuleExpr *, filter->tests[0]);
    for (int side = 0; side < 2; side++)
    {
        Operand *listed = side == 0 ? &equal->left : &equal->right;
        const Operand *sought = side == 0 ? &equal->right : &equal->left;

        if (!descends_from(listed, jpiCurrent) || !descends_from(sought, jpiRoot))
            continue;
        filter->tests[0] = NULL;
        filter->next = listed->path->next;
        *listed = (Operand){exists->left.path, WANT_ALL, .opens_arrays = true,
                            .reuse = {sought->reuse.slot, REACH_DOCUMENT}};
        unconstify(Operand *, sought)->reuse.slot = 0;
        exists->tests[0] = equal;
        return;
    }
}

static void
note_fault(Compiler *compiler, const char *fault)
{
    if (compiler->fault == NULL)
        compiler->fault = fault;
}

static void
compile_predicate(Compiler *compiler, RuleExpr *expr, JsonPathItem *item, Place place, int *reads)
{
    JsonPathItem inner;
    int own = 0;

    place.closed = false;
    switch (item->type)
    {
        case jpiAnd:
        case jpiOr:
            jspGetLeftArg(item, &inner);
            expr->tests[0] = compile_path(compiler, &inner, place, &own);
            jspGetRightArg(item, &inner);
            expr->tests[1] = compile_path(compiler, &inner, place, &own);
            break;
        case jpiNot:
        case jpiIsUnknown:
            jspGetArg(item, &inner);
            expr->tests[0] = compile_path(compiler, &inner, place, &own);
            break;
        case jpiExists:
            jspGetArg(item, &inner);
            expr->left = compile_operand(compiler, &inner, place, compiler->lax ? WANT_ANY : WANT_ONE, &own);
            make_look_up(expr);
            break;
        case jpiLikeRegex:
            jspInitByBuffer(&inner, item->base, item->content.like_regex.expr);
            expr->left = compile_side(compiler, &inner, place, WANT_ALL, &own);
            note_fault(compiler, call_compile(compiler->program, expr, item));
            break;
        default:
            compile_sides(compiler, expr, item, place, WANT_ALL, &own);
    }
    expr->reuse = reuse_for(compiler, own, place);
    *reads |= own;
}

static pg_noinline void
compile_step(Compiler *compiler, RuleExpr *expr, JsonPathItem *item, Place place, int *reads)
{
    JsonPathItem inner;
    int own = 0;

    switch (item->type)
    {
        case jpiNull:
        case jpiString:
        case jpiNumeric:
        case jpiBool:
            expr->literal = literal_of(compiler, item);
            break;
        case jpiRoot:
        case jpiCurrent:
        case jpiLast:
            *reads |= item->type == jpiRoot   ? READS_VALUE
                      : item->type == jpiLast ? READS_LAST
                                              : READS_CURRENT;
            break;
        case jpiVariable:
            if (!span_is(string_of(item), "root"))
                note_fault(compiler, psprintf("unknown variable $%s: the only one is $root",
                                              text_clipped(string_of(item), 80)));
            compiler->program->rules_vary = true;
            break;
        case jpiKey:
            expr->key = name_of(raw_text(literal_of(compiler, item)));
            break;
        case jpiAny:
            expr->levels = (CountRange){item->content.anybounds.first, item->content.anybounds.last};
            break;
        case jpiIndexArray:
            compile_subscripts(compiler, expr, item, place, reads);
            break;
        case jpiFilter:
            jspGetArg(item, &inner);
            expr->tests[0] = compile_path(compiler, &inner, (Place){true, place.lenient}, &own);
            expr->closed = false;
            *reads |= own & ~READS_CURRENT;
            break;
        case jpiAdd:
        case jpiSub:
        case jpiMul:
        case jpiDiv:
        case jpiMod:
            compile_sides(compiler, expr, item, place, WANT_ONE, reads);
            break;
        case jpiPlus:
        case jpiMinus:
            jspGetArg(item, &inner);
            expr->left = compile_side(compiler, &inner, place, WANT_ALL, reads);
            break;
        case jpiAnyArray:
        case jpiAnyKey:
        case jpiType:
        case jpiSize:
        case jpiKeyValue:
            break;
        default:
            note_fault(compiler, call_compile(compiler->program, expr, item));
            compiler->program->rules_vary |= expr->reads_rfc3339 && !compiler->program->strict;
            compiler->rule->prints_times |= strcmp(jspOperationName(item->type), "string") == 0;
    }
}

/* Uses up the item. */
static RuleExpr *
compile_path(Compiler *compiler, JsonPathItem *item, Place place, int *reads)
{
    RuleExpr *first = NULL;
    RuleExpr *last = NULL;

    schema_check_depth();
    do
    {
        RuleExpr *expr = PROGRAM_NEW(compiler->program, RuleExpr);

        *expr = (RuleExpr){item->type, compiler->lax, place.closed, place.lenient};
        if (is_predicate(item->type))
            compile_predicate(compiler, expr, item, place, reads);
        else
            compile_step(compiler, expr, item, place, reads);
        if (item->type == jpiAny)
            place = (Place){place.repeats, .lenient = true};
        if (last == NULL)
            first = expr;
        else
            last->next = expr;
        last = expr;
    } while (jspGetNext(item, item));
    return first;
}

static JsonPath *
parse_path(const char *text, const char **fault)
{
    Catching catching = begin_catching();
    JsonPath *volatile path = NULL;

    PG_TRY();
    {
        path = DatumGetJsonPathP(DirectFunctionCall1(jsonpath_in, CStringGetDatum(text)));
    }
    PG_CATCH();
    {
        int category = ERRCODE_TO_CATEGORY(geterrcode());

        if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_FEATURE_NOT_SUPPORTED &&
            category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
            PG_RE_THROW();
        *fault = finish_catching(&catching);
    }
    PG_END_TRY();
    return path;
}

const char *
rule_compile(SchemaProgram *program, Rule *rule)
{
    Compiler compiler = {program, rule};
    JsonPath *path = parse_path(rule->check, &compiler.fault);
    bool asks_for_lax = pg_strncasecmp(rule->check + strspn(rule->check, " \t\r\n"), "lax", 3) == 0;
    JsonPathItem item;
    int reads = 0;

    if (path == NULL)
        return compiler.fault;
    compiler.lax = (path->header & JSONPATH_LAX) != 0;
    compiler.closes = program->strict && !asks_for_lax;
    jspInit(&item, path);
    rule->test = compile_path(&compiler, &item, (Place){.lenient = compiler.lax}, &reads);
    return compiler.fault;
}
