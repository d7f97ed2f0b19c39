/* The canonical JSON of an SQL value of any type, and its fingerprint. */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/arrayaccess.h"
#include "utils/builtins.h"

#include "compat/values.h"
#include "value/canonical_datum.h"
#include "value/canonical_type.h"
#include "value/output_settings.h"

struct DatumHasher
{
    CanonicalWriter writer;
    JsonTypes known;
    JsonType *type;
    int settings_level; /* 0 while the session's settings are in force */
};

static inline void write_datum(DatumHasher *hasher, JsonType *type, Datum value, bool is_null);

typedef struct ArrayWalk
{
    JsonType *element;
    array_iter items;
    int next;
} ArrayWalk;

static void
write_dimensions(DatumHasher *hasher, ArrayWalk *walk, const int *sizes, int count)
{
    JsonType *element = walk->element;

    canonical_char(&hasher->writer, '[');
    for (int i = 0; i < sizes[0]; i++)
    {
        CHECK_FOR_INTERRUPTS();
        if (i > 0)
            canonical_char(&hasher->writer, ',');
        if (count > 1)
            write_dimensions(hasher, walk, sizes + 1, count - 1);
        else
        {
            bool is_null;
            Datum item = NEXT_ITEM(&walk->items, &is_null, walk->next++, element->length, element->by_value,
                                   element->alignment);

            write_datum(hasher, element, item, is_null);
        }
    }
    canonical_char(&hasher->writer, ']');
}

static void
write_array(DatumHasher *hasher, JsonType *type, Datum value)
{
    AnyArrayType *array = DatumGetAnyArrayP(value);
    ArrayWalk walk = {0};

    if (ArrayGetNItems(AARR_NDIM(array), AARR_DIMS(array)) == 0)
    {
        canonical_bytes(&hasher->writer, span_of_cstring("[]"));
        return;
    }
    if (type->element == NULL || type->element->oid != AARR_ELEMTYPE(array))
        type->element = json_type_of(&hasher->known, AARR_ELEMTYPE(array));
    walk.element = type->element;
    BEGIN_ITEMS(&walk.items, array, walk.element->length, walk.element->by_value, walk.element->alignment);
    write_dimensions(hasher, &walk, AARR_DIMS(array), AARR_NDIM(array));
}

static void
write_row(DatumHasher *hasher, JsonType *type, Datum value)
{
    HeapTupleHeader header = DatumGetHeapTupleHeader(value);
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
    RowType row_type = {HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header)};
    RowShape shape;
    Datum *values;
    bool *nulls;

    if (!row_shape_fits(type->shape, row_type))
        type->shape = row_shape_of(&hasher->known, row_type);
    shape = *type->shape;
    values = palloc(shape.columns->natts * (sizeof(Datum) + sizeof(bool)));
    nulls = (bool *) (values + shape.columns->natts);
    heap_deform_tuple(&tuple, shape.columns, values, nulls);

    canonical_char(&hasher->writer, '{');
    for (const RowMember *member = shape.members; member < shape.members + shape.member_count; member++)
    {
        canonical_bytes(&hasher->writer, member->prefix);
        write_datum(hasher, member->type, values[member->column], nulls[member->column]);
    }
    canonical_char(&hasher->writer, '}');
    pfree(values);
}

static void
write_printed(DatumHasher *hasher, const char *printed)
{
    canonical_string(&hasher->writer, span_of_cstring(printed));
}

/* The first value that needs them changes the settings for the rest of the row. */
static void
fix_settings(DatumHasher *hasher)
{
    if (hasher->settings_level == 0)
        hasher->settings_level = output_settings_begin();
}

static Datum
cast_to_json(JsonType *type, Datum value)
{
    LOCAL_FCINFO(call, 3);
    Datum json;

    /* A cast's function may also take a type modifier, and whether the cast is explicit. */
    InitFunctionCallInfoData(*call, &type->function, type->function.fn_nargs, InvalidOid, NULL, NULL);
    call->args[0] = (NullableDatum){value, false};
    call->args[1] = (NullableDatum){Int32GetDatum(-1), false};
    call->args[2] = (NullableDatum){BoolGetDatum(true), false};
    json = FunctionCallInvoke(call);
    if (call->isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("the cast from %s to json returned NULL", format_type_be(type->oid)),
                errhint("Let it return 'null'::json."));
    return json;
}

static pg_noinline void
write_other(DatumHasher *hasher, JsonType *type, Datum value)
{
    /* All nesting passes here: rows in rows, and arrays in arrays by way of domains. */
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    switch (type->form)
    {
        case FORM_ARRAY:
            write_array(hasher, type, value);
            break;
        case FORM_ROW:
            write_row(hasher, type, value);
            break;
        case FORM_SIMPLE_OUTPUT:
            write_printed(hasher, output_simply(&type->function, value));
            break;
        case FORM_OUTPUT:
            fix_settings(hasher);
            write_printed(hasher, OutputFunctionCall(&type->function, value));
            break;
        default:
            fix_settings(hasher);
            type->write(&hasher->writer, cast_to_json(type, value));
    }
}

static inline void
write_datum(DatumHasher *hasher, JsonType *type, Datum value, bool is_null)
{
    if (is_null)
        canonical_null(&hasher->writer);
    else if (type->form == FORM_SCALAR)
        type->write(&hasher->writer, value);
    else
        write_other(hasher, type, value);
}

DatumHasher *
datum_hasher_new(Oid type, MemoryContext memory)
{
    MemoryContext caller = MemoryContextSwitchTo(memory);
    DatumHasher *hasher = palloc0(sizeof(DatumHasher));

    canonical_begin_hash(&hasher->writer);
    hasher->known = json_types_new(memory);
    hasher->type = json_type_of(&hasher->known, type);
    MemoryContextSwitchTo(caller);
    return hasher;
}

void
datum_fingerprint(DatumHasher *hasher, NullableDatum value, uint8 digest[SHA256_BYTES])
{
    write_datum(hasher, hasher->type, value.value, value.isnull);
    if (hasher->settings_level != 0)
        output_settings_end(hasher->settings_level);
    hasher->settings_level = 0;
    canonical_end_hash(&hasher->writer, digest);
}
