/* Dates, times and durations, by RFC 3339. */
#include "schema/formats/checks.h"

#define MINUTES_PER_DAY (24 * 60)

static int
days_in_month(int year, int month)
{
    static const int days[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    return days[month] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static bool
take_date(Span *rest)
{
    int year;
    int month;
    int day;

    return scan_take_number(rest, 4, 9999, &year) && scan_take(rest, '-') &&
           scan_take_number(rest, 2, 12, &month) && scan_take(rest, '-') &&
           scan_take_number(rest, 2, days_in_month(year, month), &day) && day >= 1;
}

/* Takes HH:MM. */
static bool
take_minutes(Span *rest, int *minutes)
{
    int hours;

    if (!scan_take_number(rest, 2, 23, &hours) || !scan_take(rest, ':') ||
        !scan_take_number(rest, 2, 59, minutes))
        return false;
    *minutes += 60 * hours;
    return true;
}

bool
format_date(Span text)
{
    return take_date(&text) && text.len == 0;
}

bool
format_time(Span text)
{
    int minutes;
    int second;
    int offset = 0;

    if (!take_minutes(&text, &minutes) || !scan_take(&text, ':') || !scan_take_number(&text, 2, 60, &second))
        return false;
    if (scan_take(&text, '.') && scan_while(&text, is_digit).len == 0)
        return false;
    if (!scan_take_word(&text, "z"))
    {
        bool is_west = scan_take(&text, '-');

        if (!(is_west || scan_take(&text, '+')) || !take_minutes(&text, &offset))
            return false;
        offset = is_west ? -offset : offset;
    }
    /* A leap second is the last of a day in UTC. */
    return text.len == 0 && (second < 60 || (minutes - offset + 1) % MINUTES_PER_DAY == 0);
}

bool
format_date_time(Span text)
{
    return take_date(&text) && scan_take_word(&text, "t") && format_time(text);
}

/* Whether the text is one or more numbers, each with a unit. The units are in order, and none is skipped. */
static bool
is_amounts(Span text, const char *units)
{
    const char *unit = NULL;

    do
    {
        if (scan_while(&text, is_digit).len == 0 || !is_one_of(scan_peek(&text), units))
            return false;
        unit = unit ? unit + 1 : strchr(units, scan_peek(&text));
        if (!scan_take(&text, *unit))
            return false;
    } while (text.len > 0);
    return true;
}

bool
format_duration(Span text)
{
    Span days;

    if (!scan_take(&text, 'P'))
        return false;
    days = scan_until(&text, 'T');
    if (!scan_take(&text, 'T'))
        return is_amounts(days, "YMD") || is_amounts(days, "W");
    return (days.len == 0 || is_amounts(days, "YMD")) && is_amounts(text, "HMS");
}
