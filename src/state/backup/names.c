/* Between a text[] and a set of names. */
#include "postgres.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "utils/array.h"

#include "gate/arguments.h"
#include "state/backup/names.h"

/* A dump can make an array four times as long, and a line of COPY must stay below 1 GB. */
#define MAX_ARRAY_BYTES ((Size) 128 << 20)

static int
in_byte_order(const void *a, const void *b, void *unused pg_attribute_unused())
{
    return span_compare(*(const Span *) a, *(const Span *) b);
}

Names
names_of_array(Datum array)
{
    Datum *elements;
    int count;
    Names names = {0};

    deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &elements, NULL, &count);
    names.items = palloc(count * sizeof(Span));
    for (int i = 0; i < count; i++)
        names.items[i] = span_of_datum(elements[i]);
    pfree(elements);

    qsort_interruptible(names.items, (size_t) count, sizeof(Span), in_byte_order, NULL);
    for (int i = 0; i < count; i++)
        if (names.count == 0 || !span_equal(names.items[names.count - 1], names.items[i]))
            names.items[names.count++] = names.items[i];
    return names;
}

Names
names_argument(const Call *call, int number, const char *what)
{
    NullableDatum given = call->fcinfo->args[number];
    ArrayType *array;
    Names names;

    if (given.isnull)
        return (Names){0};
    if (toast_raw_datum_size(given.value) > MAX_ARRAY_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the array of names in ckpt.%s is larger than the limit of 128 MiB", call->name),
                errhint("Name a folder in place of its files, or make several calls."));
    array = DatumGetArrayTypeP(given.value);
    if (array_contains_nulls(array))
        raise_null_argument(call, what);

    names = names_of_array(PointerGetDatum(array));
    for (int i = 0; i < names.count; i++)
    {
        CHECK_FOR_INTERRUPTS();
        checked_name(names.items[i], what);
    }
    return names;
}

Datum
names_to_array(Names names)
{
    Datum *elements = palloc(names.count * sizeof(Datum));

    for (int i = 0; i < names.count; i++)
        elements[i] = span_to_datum(names.items[i]);
    return PointerGetDatum(construct_array(elements, names.count, TEXTOID, -1, false, TYPALIGN_INT));
}

bool
names_equal(Names a, Names b)
{
    if (a.count != b.count)
        return false;
    for (int i = 0; i < a.count; i++)
        if (!span_equal(a.items[i], b.items[i]))
            return false;
    return true;
}
