/* Comparing two watermarks. */
#include "postgres.h"

#include "utils/datetime.h"

#include "codec/scan.h"
#include "state/bookmark/watermark_order.h"
#include "value/raw_number.h"
#include "value/text.h"

/* timestamptz would not do: it keeps six digits of a fraction, and its input takes many more forms. */
typedef struct Instant
{
    int64 seconds;
    Span fraction; /* its digits, without trailing zeros */
} Instant;

static bool
take_date(Span *text, int64 *seconds)
{
    int year;
    int month;
    int day;

    if (!(scan_take_number(text, 4, 9999, &year) && scan_take(text, '-') &&
          scan_take_number(text, 2, 12, &month) && month > 0 && scan_take(text, '-') &&
          scan_take_number(text, 2, day_tab[isleap(year)][month - 1], &day) && day > 0))
        return false;
    *seconds = (int64) date2j(year, month, day) * SECS_PER_DAY;
    return true;
}

/* HH, then at least this many of :MM and :SS. A leap second counts as the second after it, as in PostgreSQL.
 */
static bool
take_clock(Span *text, int least_parts, int *seconds)
{
    int parts[3] = {0};
    int count = 0;

    if (!scan_take_number(text, 2, 23, &parts[0]))
        return false;
    while (count < 2 && scan_take(text, ':'))
    {
        count++;
        if (!scan_take_number(text, 2, count == 2 ? 60 : 59, &parts[count]))
            return false;
    }
    *seconds = parts[0] * SECS_PER_HOUR + parts[1] * SECS_PER_MINUTE + parts[2];
    return count >= least_parts;
}

static bool
take_fraction(Span *text, Span *fraction)
{
    size_t digits = 0;

    *fraction = span_of("", 0);
    if (!scan_take(text, '.'))
        return true;
    while (digits < text->len && is_digit(text->data[digits]))
        digits++;
    *fraction = span_of(text->data, digits);
    while (fraction->len > 0 && fraction->data[fraction->len - 1] == '0')
        fraction->len--;
    *text = span_of(text->data + digits, text->len - digits);
    return digits > 0;
}

static bool
take_zone(Span *text, int *seconds_east)
{
    bool is_west = scan_take(text, '-');

    *seconds_east = 0;
    if (!is_west && !scan_take(text, '+'))
        return scan_take(text, 'Z');
    if (!take_clock(text, 0, seconds_east))
        return false;
    if (is_west)
        *seconds_east = -*seconds_east;
    return true;
}

static bool
read_instant(Span text, Instant *instant)
{
    int time;
    int zone;

    if (!(take_date(&text, &instant->seconds) && (scan_take(&text, 'T') || scan_take(&text, ' ')) &&
          take_clock(&text, 2, &time) && take_fraction(&text, &instant->fraction) && take_zone(&text, &zone)))
        return false;
    instant->seconds += time - zone;
    return text.len == 0;
}

static WatermarkOrder
order_of(int64 difference)
{
    return (difference > 0) - (difference < 0);
}

static WatermarkOrder
compare_strings(Span a, Span b)
{
    Instant first;
    Instant second;
    bool is_instant = read_instant(a, &first);

    if (is_instant != read_instant(b, &second))
        return WATERMARK_INCOMPARABLE;
    if (!is_instant)
        return order_of(span_compare(text_to_utf8(a), text_to_utf8(b)));
    return order_of(first.seconds != second.seconds ? first.seconds - second.seconds
                                                    : span_compare(first.fraction, second.fraction));
}

static WatermarkOrder
compare_scalars(RawValue a, RawValue b)
{
    if (a.type != b.type)
        return WATERMARK_INCOMPARABLE;
    return a.type == RAW_NUMBER ? order_of(raw_number_compare(a, b))
                                : compare_strings(raw_text(a), raw_text(b));
}

static bool
is_scalar_watermark(RawValue value)
{
    return value.type == RAW_NUMBER || value.type == RAW_STRING;
}

bool
is_watermark(RawValue value)
{
    RawCursor items;

    if (value.type != RAW_ARRAY)
        return is_scalar_watermark(value);
    if (raw_count(value) == 0 || raw_count(value) > MAX_WATERMARK_ITEMS)
        return false;
    items = raw_children(value);
    for (uint32 left = raw_count(value); left > 0; left--)
        if (!is_scalar_watermark(raw_next(&items)))
            return false;
    return true;
}

/* Every pair must be comparable, so that a changed shape is refused at once and not at the first tie. */
WatermarkOrder
watermark_compare(RawValue a, RawValue b)
{
    WatermarkOrder order = WATERMARK_EQUAL;
    RawCursor first;
    RawCursor second;

    if (a.type != RAW_ARRAY || b.type != RAW_ARRAY)
        return compare_scalars(a, b);
    if (raw_count(a) != raw_count(b))
        return WATERMARK_INCOMPARABLE;
    first = raw_children(a);
    second = raw_children(b);
    for (uint32 left = raw_count(a); left > 0; left--)
    {
        WatermarkOrder of_items = compare_scalars(raw_next(&first), raw_next(&second));

        if (order == WATERMARK_EQUAL || of_items == WATERMARK_INCOMPARABLE)
            order = of_items;
    }
    return order;
}
