/* Looking up and converting jsonb values where they are stored. */
#include "postgres.h"

#include "fmgr.h"

#include "value/raw_scan.h"

RawValue
raw_of_numeric(Datum numeric)
{
    struct varlena *flat = PG_DETOAST_DATUM_PACKED(numeric);

    return (RawValue){(const char *) flat, VARSIZE_ANY(flat), RAW_NUMBER};
}

RawValue
raw_of_jsonb(Datum jsonb)
{
    struct varlena *flat = PG_DETOAST_DATUM_PACKED(jsonb);
    uint32 header = raw_load32(VARDATA_ANY(flat));
    RawValue root = {VARDATA_ANY(flat), VARSIZE_ANY_EXHDR(flat),
                     header & JB_FOBJECT ? RAW_OBJECT : RAW_ARRAY};

    /* A scalar is stored as an array of one. */
    if (header & JB_FSCALAR)
    {
        RawCursor only = raw_children(root);

        return raw_next(&only);
    }
    return root;
}

static RawCursor
seek_child(RawValue container, uint32 index)
{
    RawCursor cursor = raw_children(container);

    raw_skip(&cursor, index);
    return cursor;
}

RawCursor
raw_values(RawValue object)
{
    return seek_child(object, raw_count(object));
}

RawValue
raw_item(RawValue array, uint32 index)
{
    RawCursor cursor = seek_child(array, index);

    return raw_next(&cursor);
}

uint32
raw_key_index(RawValue object, Span key)
{
    uint32 low = 0;
    uint32 high = object.type == RAW_OBJECT ? raw_count(object) : 0;

    while (low < high)
    {
        uint32 middle = low + (high - low) / 2;
        RawCursor cursor = seek_child(object, middle);
        int order = raw_key_order(raw_text(raw_next(&cursor)), key);

        if (order == 0)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return RAW_NO_KEY;
}

RawValue
raw_member(RawValue object, Span key)
{
    uint32 index = raw_key_index(object, key);
    RawCursor cursor;

    if (index == RAW_NO_KEY)
        return (RawValue){NULL, 0, RAW_ABSENT};
    cursor = seek_child(object, raw_count(object) + index);
    return raw_next(&cursor);
}

void
raw_key_set_add(RawKeySet *set, Span key)
{
    if (set->count == RAW_MAX_KEYS || key.len > sizeof set->text - set->text_len)
        elog(ERROR, "an object type has too many fields");

    /* The first entry holds its end as an offset, the others their lengths. */
    set->entries[set->count] = JENTRY_ISSTRING | (uint32) key.len | (set->count == 0 ? JENTRY_HAS_OFF : 0);
    memcpy(set->text + set->text_len, key.data, key.len);
    set->text_len += (uint32) key.len;
    set->count++;
}

static void *
aligned_data(RawValue value)
{
    if ((uintptr_t) value.data % ALIGNOF_INT == 0)
        return unconstify(char *, value.data);
    return memcpy(palloc(value.len), value.data, value.len);
}

JsonbValue
raw_to_jsonb_value(RawValue value)
{
    switch (value.type)
    {
        case RAW_BOOLEAN:
            return (JsonbValue){jbvBool, .val.boolean = value.len != 0};
        case RAW_NUMBER:
            return (JsonbValue){jbvNumeric,
                                .val.numeric = DatumGetNumeric(PointerGetDatum(aligned_data(value)))};
        case RAW_STRING:
            return (JsonbValue){jbvString, .val.string = {(int) value.len, unconstify(char *, value.data)}};
        case RAW_ARRAY:
        case RAW_OBJECT:
            return (JsonbValue){jbvBinary, .val.binary = {(int) value.len, aligned_data(value)}};
        default:
            return (JsonbValue){.type = jbvNull};
    }
}
