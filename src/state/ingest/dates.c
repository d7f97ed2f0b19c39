/* PostgreSQL asks DateStyle only about a number of one or two digits that comes before the year. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat/settings.h"
#include "state/ingest/dates.h"

#define YEAR_DIGITS 4

static bool
is_date(Oid type)
{
    return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

static bool
row_holds_dates(Oid type)
{
    TupleDesc row = lookup_rowtype_tupdesc_copy(type, -1);

    for (int i = 0; i < row->natts; i++)
        if (!TupleDescAttr(row, i)->attisdropped && type_holds_dates(TupleDescAttr(row, i)->atttypid))
            return true;
    return false;
}

bool
type_holds_dates(Oid type)
{
    check_stack_depth();
    type = getBaseType(type);
    switch (get_typtype(type))
    {
        case TYPTYPE_COMPOSITE:
            return row_holds_dates(type);
        case TYPTYPE_RANGE:
            return type_holds_dates(get_range_subtype(type));
        case TYPTYPE_MULTIRANGE:
            return type_holds_dates(get_multirange_range(type));
        default:
            return is_date(type) || (type_is_array(type) && type_holds_dates(get_element_type(type)));
    }
}

bool
date_order_is_chosen(void)
{
    GucSource source = setting_source("DateStyle");

    return source == PGC_S_SESSION || source == PGC_S_USER || source == PGC_S_DATABASE_USER;
}

static size_t
digits_at(Span text, size_t at)
{
    size_t end = at;

    while (end < text.len && text.data[end] >= '0' && text.data[end] <= '9')
        end++;
    return end - at;
}

static bool
is_iso_year_at(Span text, size_t at)
{
    return digits_at(text, at) == YEAR_DIGITS && at + YEAR_DIGITS < text.len &&
           text.data[at + YEAR_DIGITS] == '-';
}

/* The text may be a range, an array or a row, whose commas part one date from the next. */
static bool
has_short_number_before_year(Span text)
{
    for (size_t at = 0; at < text.len; at++)
    {
        size_t digits = digits_at(text, at);

        if (digits == 1 || digits == 2)
            return true;
        if (is_iso_year_at(text, at))
            while (at < text.len && text.data[at] != ',')
                at++;
        else
            at += digits;
    }
    return false;
}

static bool
has_doubtful_string(RawValue value)
{
    RawCursor children;

    if (value.type == RAW_STRING)
        return has_short_number_before_year(raw_text(value));
    if (value.type != RAW_ARRAY && value.type != RAW_OBJECT)
        return false;
    check_stack_depth();
    children = raw_contents(value);
    for (uint32 left = raw_count(value); left > 0; left--)
        if (has_doubtful_string(raw_next(&children)))
            return true;
    return false;
}

bool
may_depend_on_date_order(RawValue value, Oid type)
{
    if (is_date(type))
        return value.type != RAW_STRING || !is_iso_year_at(raw_text(value), 0);
    return has_doubtful_string(value);
}
