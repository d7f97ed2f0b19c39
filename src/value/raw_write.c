/* Writing jsonb in its stored form. */
#include "postgres.h"

#include "miscadmin.h"

#include "value/raw_write.h"

static inline char *
make_room(StringInfo out, size_t len)
{
    if (unlikely((size_t) out->len + len > JENTRY_OFFLENMASK))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the result would be larger than jsonb's limit of %d bytes", JENTRY_OFFLENMASK));
    if (unlikely(out->len + (int) len >= out->maxlen))
        enlargeStringInfo(out, (int) len);
    return out->data + out->len;
}

static inline void
append(StringInfo out, const void *data, size_t len)
{
    memcpy(make_room(out, len), data, len);
    out->len += (int) len;
}

/* Numbers and containers are aligned, and the padding counts as theirs. */
static inline void
align(StringInfo out)
{
    memset(make_room(out, ALIGNOF_INT), 0, ALIGNOF_INT);
    out->len = INTALIGN(out->len);
}

/* Records what was appended since the last child as the next one. */
static inline void
end_value(RawWriter *writer, JEntry type)
{
    JEntry *entries = (JEntry *) (writer->out->data + writer->entries);
    int end = writer->out->len;

    if (writer->written % JB_OFFSET_STRIDE == 0)
    {
        CHECK_FOR_INTERRUPTS();
        entries[writer->written] = type | JENTRY_HAS_OFF | (JEntry) (end - writer->base);
    }
    else
        entries[writer->written] = type | (JEntry) (end - writer->last_end);
    writer->written++;
    writer->last_end = end;
}

static RawWriter
begin_container(StringInfo out, RawWriter *parent, RawType type, uint32 count)
{
    uint32 header = count | (type == RAW_OBJECT ? JB_FOBJECT : JB_FARRAY);
    size_t entry_bytes = (size_t) count * (type == RAW_OBJECT ? 2 : 1) * sizeof(JEntry);

    align(out);
    append(out, &header, sizeof header);
    make_room(out, entry_bytes);
    out->len += (int) entry_bytes;
    return (RawWriter){out, parent, out->len - (int) entry_bytes, out->len, out->len, 0};
}

RawWriter
raw_begin_document(RawType type, uint32 count, size_t expected_bytes)
{
    StringInfo out = palloc(sizeof *out);
    size_t size = VARHDRSZ + Min(expected_bytes, JENTRY_OFFLENMASK) + 1;

    *out = (StringInfoData){.data = palloc(size), .len = VARHDRSZ, .maxlen = (int) size};
    return begin_container(out, NULL, type, count);
}

Datum
raw_end_document(const RawWriter *root)
{
    SET_VARSIZE(root->out->data, root->out->len);
    return PointerGetDatum(root->out->data);
}

RawWriter
raw_begin_child(RawWriter *parent, RawType type, uint32 count)
{
    return begin_container(parent->out, parent, type, count);
}

void
raw_end_child(const RawWriter *child)
{
    end_value(child->parent, JENTRY_ISCONTAINER);
}

void
raw_write_string(RawWriter *writer, Span text)
{
    append(writer->out, text.data, text.len);
    end_value(writer, JENTRY_ISSTRING);
}

void
raw_write_integer(RawWriter *writer, int64 value)
{
    StringInfo out = writer->out;
    uint64 magnitude = value < 0 ? 0 - (uint64) value : (uint64) value;

    align(out);
    out->len += (int) raw_store_integer(make_room(out, RAW_INTEGER_BYTES), magnitude, value < 0);
    end_value(writer, JENTRY_ISNUMERIC);
}

void
raw_write_value(RawWriter *writer, const JsonbValue *value)
{
    switch (value->type)
    {
        case jbvString:
            raw_write_string(writer, span_of(value->val.string.val, (size_t) value->val.string.len));
            break;
        case jbvNumeric:
            align(writer->out);
            append(writer->out, value->val.numeric, VARSIZE_ANY(value->val.numeric));
            end_value(writer, JENTRY_ISNUMERIC);
            break;
        case jbvBinary:
            align(writer->out);
            append(writer->out, value->val.binary.data, (size_t) value->val.binary.len);
            end_value(writer, JENTRY_ISCONTAINER);
            break;
        case jbvBool:
            end_value(writer, value->val.boolean ? JENTRY_ISBOOL_TRUE : JENTRY_ISBOOL_FALSE);
            break;
        default:
            end_value(writer, JENTRY_ISNULL);
    }
}
