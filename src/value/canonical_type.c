/* Working out once how each SQL type is written as JSON. */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "codec/jcs.h"
#include "value/canonical_type.h"
#include "value/output_settings.h"
#include "value/text.h"

static HTAB *
new_table(size_t key_size, size_t entry_size, MemoryContext memory)
{
    HASHCTL table = {.keysize = key_size, .entrysize = entry_size, .hcxt = memory};

    return hash_create("ckpt types", 16, &table, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

JsonTypes
json_types_new(MemoryContext memory)
{
    return (JsonTypes){memory, new_table(sizeof(Oid), sizeof(JsonType), memory),
                       new_table(sizeof(RowType), sizeof(RowShape), memory)};
}

/* The cases, and their order, are those of to_jsonb. It ignores casts to jsonb, and those of built-in types.
 */
static void
choose_form(JsonType *type, Oid base, MemoryContext memory)
{
    Oid function;
    bool is_varlena;

    type->write = scalar_writer_of(base);
    if (type->write != NULL)
        type->form = FORM_SCALAR;
    else if (type_is_array(base) || base == ANYARRAYOID || base == ANYCOMPATIBLEARRAYOID)
        type->form = FORM_ARRAY;
    else if (type_is_rowtype(base))
        type->form = FORM_ROW;
    else if (base >= FirstNormalObjectId &&
             find_coercion_pathway(JSONOID, base, COERCION_EXPLICIT, &function) == COERCION_PATH_FUNC)
    {
        fmgr_info_cxt(function, &type->function, memory);
        type->form = FORM_CAST;
        type->write = scalar_writer_of(JSONOID);
    }
    else
    {
        getTypeOutputInfo(base, &function, &is_varlena);
        fmgr_info_cxt(function, &type->function, memory);
        type->form = output_is_simple(base) ? FORM_SIMPLE_OUTPUT : FORM_OUTPUT;

        /* citext, for one, is text under another name. */
        if (type->function.fn_addr == textout)
        {
            type->form = FORM_SCALAR;
            type->write = scalar_writer_of(TEXTOID);
        }
    }
}

JsonType *
json_type_of(JsonTypes *known, Oid oid)
{
    JsonType *found = hash_search(known->types, &oid, HASH_FIND, NULL);
    JsonType type = {.oid = oid};

    if (found != NULL)
        return found;
    get_typlenbyvalalign(oid, &type.length, &type.by_value, &type.alignment);
    choose_form(&type, getBaseType(oid), known->memory);
    return memcpy(hash_search(known->types, &oid, HASH_ENTER, NULL), &type, sizeof type);
}

typedef struct NamedColumn
{
    Span name; /* in UTF-8 */
    int number;
} NamedColumn;

static int
compare_columns(const void *left, const void *right)
{
    const NamedColumn *a = left;
    const NamedColumn *b = right;
    int order = jcs_key_order(a->name, b->name);

    return order != 0 ? order : a->number - b->number;
}

static Span
member_prefix(Span name, bool is_first)
{
    char *start = palloc(name.len * JCS_ESCAPE_GROWTH + sizeof ",\"\":");
    char *end = stpcpy(jcs_escape(stpcpy(start, is_first ? "\"" : ",\""), name), "\":");

    return span_of(start, (size_t) (end - start));
}

static void
list_members(JsonTypes *known, RowShape *shape)
{
    NamedColumn *named = palloc(shape->columns->natts * sizeof(NamedColumn));
    int count = 0;

    for (int i = 0; i < shape->columns->natts; i++)
    {
        Form_pg_attribute column = TupleDescAttr(shape->columns, i);

        if (!column->attisdropped)
            named[count++] = (NamedColumn){text_to_utf8(span_of_cstring(NameStr(column->attname))), i};
    }
    qsort(named, count, sizeof(NamedColumn), compare_columns);

    shape->members = palloc(count * sizeof(RowMember));
    for (int i = 0; i < count; i++)
    {
        Span prefix;

        /* Two batches that differ only in one of them would get one digest, and the second would pass for a
         * retry. */
        if (i + 1 < count && span_equal(named[i].name, named[i + 1].name))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("fingerprint_agg was given two columns named \"%s\"",
                           NameStr(TupleDescAttr(shape->columns, named[i].number)->attname)),
                    errhint("Give each column a name of its own."));
        prefix = member_prefix(named[i].name, shape->member_count == 0);
        shape->members[shape->member_count++] =
            (RowMember){prefix, named[i].number,
                        json_type_of(known, TupleDescAttr(shape->columns, named[i].number)->atttypid)};
    }
    pfree(named);
}

RowShape *
row_shape_of(JsonTypes *known, RowType type)
{
    RowShape *found = hash_search(known->shapes, &type, HASH_FIND, NULL);
    RowShape shape = {.type = type};
    TupleDesc columns;
    MemoryContext caller;

    if (row_shape_fits(found, type))
        return found;

    if (type.oid != RECORDOID)
    {
        shape.named = lookup_type_cache(type.oid, TYPECACHE_TUPDESC);
        shape.version = shape.named->tupDesc_identifier;
    }
    columns = lookup_rowtype_tupdesc(type.oid, type.typmod);
    caller = MemoryContextSwitchTo(known->memory);
    /* The constraints hold the value of a column that was added after a row was written. */
    shape.columns = CreateTupleDescCopyConstr(columns);
    ReleaseTupleDesc(columns);
    list_members(known, &shape);
    MemoryContextSwitchTo(caller);
    return memcpy(hash_search(known->shapes, &type, HASH_ENTER, NULL), &shape, sizeof shape);
}
