/* The canonical text of a jsonb document, and its fingerprint. */
#include "postgres.h"

#include "miscadmin.h"

#include "codec/jcs.h"
#include "value/canonical.h"
#include "value/raw_scan.h"
#include "value/sql_function.h"

typedef struct Member
{
    Span key; /* in UTF-8 */
    RawValue value;
} Member;

#define ST_SORT sort_members
#define ST_ELEMENT_TYPE Member
#define ST_COMPARE(a, b) jcs_key_order((a)->key, (b)->key)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static pg_noinline
#define ST_DEFINE
#include "lib/sort_template.h"

/* Not inlined, so that a level of nesting takes less stack here than it took to parse. */
static pg_noinline Member *
sorted_members(const CanonicalWriter *writer, RawValue object)
{
    uint32 count = raw_count(object);
    Member *members = palloc_extended(count * sizeof(Member), MCXT_ALLOC_HUGE);
    RawCursor keys = raw_children(object);
    RawCursor values = raw_values(object);

    for (uint32 i = 0; i < count; i++)
    {
        Span key = raw_next_key(&keys);

        CHECK_FOR_INTERRUPTS();
        members[i] = (Member){writer->converts ? text_to_utf8(key) : key, raw_next(&values)};
    }
    sort_members(members, count);
    return members;
}

static void
write_object(CanonicalWriter *writer, RawValue object)
{
    Member *members = sorted_members(writer, object);

    canonical_char(writer, '{');
    for (uint32 i = 0; i < raw_count(object); i++)
    {
        if (i > 0)
            canonical_char(writer, ',');
        canonical_utf8_string(writer, members[i].key);
        canonical_char(writer, ':');
        canonical_value(writer, members[i].value);
    }
    canonical_char(writer, '}');
    pfree(members);
}

static void
write_array(CanonicalWriter *writer, RawValue array)
{
    RawCursor items = raw_children(array);

    canonical_char(writer, '[');
    for (uint32 i = 0; i < raw_count(array); i++)
    {
        if (i > 0)
            canonical_char(writer, ',');
        canonical_value(writer, raw_next(&items));
    }
    canonical_char(writer, ']');
}

void
canonical_value(CanonicalWriter *writer, RawValue value)
{
    CHECK_FOR_INTERRUPTS();
    switch (value.type)
    {
        case RAW_STRING:
            canonical_string(writer, raw_text(value));
            break;
        case RAW_NUMBER:
            canonical_number(writer, value);
            break;
        case RAW_BOOLEAN:
            canonical_boolean(writer, value.len != 0);
            break;
        case RAW_ARRAY:
            check_stack_depth();
            write_array(writer, value);
            break;
        case RAW_OBJECT:
            check_stack_depth();
            write_object(writer, value);
            break;
        default:
            canonical_null(writer);
    }
}

void
json_fingerprint(Datum jsonb, uint8 digest[SHA256_BYTES])
{
    CanonicalWriter writer;

    canonical_begin_hash(&writer);
    canonical_value(&writer, raw_of_jsonb(jsonb));
    canonical_end_hash(&writer, digest);
    pfree(writer.text.data);
}

SQL_FUNCTION(ckpt_fingerprint)
{
    uint8 digest[SHA256_BYTES];

    json_fingerprint(PG_GETARG_DATUM(0), digest);
    return span_to_datum(span_of(digest, sizeof digest));
}

SQL_FUNCTION(ckpt_canonical_json)
{
    CanonicalWriter writer;

    canonical_begin_text(&writer);
    canonical_value(&writer, raw_of_jsonb(PG_GETARG_DATUM(0)));
    return span_to_datum(text_from_utf8(span_of(writer.text.data, writer.text.len)));
}
