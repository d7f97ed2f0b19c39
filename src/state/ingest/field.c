/* Converting fields. The usual pairs of types take a short cut, and the rest go the way that PostgreSQL's do.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat/values.h"
#include "state/ingest/dates.h"
#include "state/ingest/field.h"
#include "value/json.h"
#include "value/sql_function.h"

/* A whole number with a point, such as 1.0, was a float. Above this it may have lost digits. */
#define MAX_EXACT_FLOAT ((UINT64CONST(1) << 53) - 1)

void
field_check_domain(FieldReader *reader, NullableDatum value)
{
    if (reader->column->type != reader->column->base_type)
        domain_check(value.value, value.isnull, reader->column->type, &reader->domain, reader->memory);
}

/* A row with one column, of the type under the domains. */
static void
prepare_populate(FieldReader *reader)
{
    TupleDesc row_type = CreateTemplateTupleDesc(1);

    TupleDescInitEntry(row_type, 1, pnstrdup(reader->column->name.data, reader->column->name.len),
                       reader->column->base_type, reader->column->base_typmod, 0);
    finish_row_type(row_type);
    reader->empty_row =
        HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(row_type), &(Datum){0}, &(bool){true}));
    fmgr_info(F_JSONB_POPULATE_RECORD, &reader->convert);
    fmgr_info_set_expr((Node *) makeFuncExpr(F_JSONB_POPULATE_RECORD, RECORDOID,
                                             list_make2(makeNullConst(RECORDOID, -1, InvalidOid),
                                                        makeNullConst(JSONBOID, -1, InvalidOid)),
                                             InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL),
                       &reader->convert);
}

static void
prepare(FieldReader *reader)
{
    MemoryContext outer = MemoryContextSwitchTo(reader->memory);
    Oid type = reader->column->base_type;
    Oid input;

    if (type_is_array(type) || type_is_rowtype(type))
        prepare_populate(reader);
    else
    {
        getTypeInputInfo(type, &input, &reader->input_parameter);
        fmgr_info(input, &reader->convert);
    }
    reader->checks_date_order = type_holds_dates(type) && !date_order_is_chosen();
    MemoryContextSwitchTo(outer);
}

static NullableDatum
populate(FieldReader *reader, RawValue value)
{
    JsonMember member = {reader->column->name.data, raw_to_jsonb_value(value)};
    Datum row = FunctionCall2(&reader->convert, reader->empty_row, json_object_of(&member, 1));
    NullableDatum result;

    result.value = GetAttributeByNum(DatumGetHeapTupleHeader(row), 1, &result.isnull);
    return result;
}

/* What a type's input function is given. Only json keeps a string's quotes. */
static char *
text_of(RawValue value, Oid type)
{
    if (value.type == RAW_STRING && type != JSONOID)
        return pnstrdup(value.data, value.len);
    if (value.type == RAW_NUMBER)
        return DatumGetCString(DirectFunctionCall1(numeric_out, PointerGetDatum(value.data)));
    return JsonbToCString(NULL, &DatumGetJsonbP(json_datum_of(value))->root, (int) value.len);
}

static NullableDatum
convert_as_postgres(FieldReader *reader, RawValue value)
{
    const Column *column = reader->column;

    if (reader->empty_row != 0)
        return populate(reader, value);
    return some(InputFunctionCall(&reader->convert, text_of(value, column->base_type),
                                  reader->input_parameter, column->base_typmod));
}

static void
raise_date_order(RawValue value)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
            errmsg("the order of day, month and year in %s depends on DateStyle",
                   text_quoted(span_of_cstring(text_of(value, TEXTOID)))),
            errhint("Write dates as YYYY-MM-DD, or name the order first, as in SET DateStyle = 'ISO, DMY'."));
}

/* An order that refuses the value counts too, or a feed that passed on 12/31 would fail on 01/02. */
static void
require_same_in_every_date_order(FieldReader *reader, RawValue value, Datum converted)
{
    static const int orders[] = {DATEORDER_YMD, DATEORDER_DMY, DATEORDER_MDY};
    const int own_order = DateOrder;
    MemoryContext memory = CurrentMemoryContext;
    volatile bool is_same = true;
    int16 length;
    bool by_value;

    get_typlenbyval(reader->column->base_type, &length, &by_value);
    PG_TRY();
    {
        for (size_t i = 0; is_same && i < lengthof(orders); i++)
        {
            DateOrder = orders[i];
            is_same = DateOrder == own_order ||
                      datum_image_eq(converted, convert_as_postgres(reader, value).value, by_value, length);
        }
    }
    PG_CATCH();
    {
        int class = ERRCODE_TO_CATEGORY(geterrcode());

        DateOrder = own_order;
        if (class != ERRCODE_DATA_EXCEPTION && class != ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION)
            PG_RE_THROW();
        /* Only to raise another error in its place, so no subtransaction is needed. */
        MemoryContextSwitchTo(memory);
        FlushErrorState();
        is_same = false;
    }
    PG_END_TRY();
    DateOrder = own_order;
    if (!is_same)
        raise_date_order(value);
}

static bool
is_integer_up_to(RawValue value, int64 most, int64 *out)
{
    RawInteger integer;

    if (value.type != RAW_NUMBER || raw_integer(value, &integer) != RAW_WHOLE ||
        (integer.has_point && integer.magnitude > MAX_EXACT_FLOAT) ||
        integer.magnitude > (uint64) most + integer.negative)
        return false;
    *out = (int64) (integer.negative ? 0 - integer.magnitude : integer.magnitude);
    return true;
}

static NullableDatum
convert(FieldReader *reader, RawValue value)
{
    Oid type = reader->column->base_type;
    int32 typmod = reader->column->base_typmod;
    int64 integer;
    NullableDatum result;

    if (value.type == RAW_NULL)
        return NONE;
    if (value.type == RAW_STRING && (type == TEXTOID || (type == VARCHAROID && typmod < 0)))
        return some_span(raw_text(value));
    if (type == INT8OID && is_integer_up_to(value, PG_INT64_MAX, &integer))
        return some(Int64GetDatum(integer));
    if (type == INT4OID && is_integer_up_to(value, PG_INT32_MAX, &integer))
        return some(Int32GetDatum((int32) integer));
    if (type == INT2OID && is_integer_up_to(value, PG_INT16_MAX, &integer))
        return some(Int16GetDatum((int16) integer));
    if (type == BOOLOID && value.type == RAW_BOOLEAN)
        return some(BoolGetDatum(value.len != 0));
    if (type == NUMERICOID && value.type == RAW_NUMBER)
        return some(DirectFunctionCall2(numeric, PointerGetDatum(value.data), Int32GetDatum(typmod)));
    if (type == JSONBOID)
        return some(json_datum_of(value));

    if (!OidIsValid(reader->convert.fn_oid))
        prepare(reader);
    result = convert_as_postgres(reader, value);
    if (reader->checks_date_order && !result.isnull && may_depend_on_date_order(value, type))
        require_same_in_every_date_order(reader, value, result.value);
    return result;
}

NullableDatum
field_convert(FieldReader *reader, RawValue value)
{
    NullableDatum result = convert(reader, value);

    field_check_domain(reader, result);
    return result;
}
