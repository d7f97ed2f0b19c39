/* Times as the items of a rule: from RFC 3339, which jsonpath reads only in part, and from what it prints. */
#include "postgres.h"

#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgrprotos.h"

#include "schema/formats/checks.h"
#include "schema/rules/eval.h"

#define NANOS_PER_MICRO 1000
#define DATE_LENGTH (sizeof "2000-01-01T" - 1)
#define CLOCK_LENGTH (sizeof "00:00:00" - 1)

static Item
time_item(ItemType type, Moment moment, Span text)
{
    char *data = palloc(sizeof moment + text.len);

    memcpy(data, &moment, sizeof moment);
    memcpy(data + sizeof moment, text.data, text.len);
    return (Item){data, sizeof moment + text.len, type};
}

/* The day, and the nanoseconds into it. A date can lie beyond the last timestamp. */
static Moment
moment_of_timestamp(Timestamp micros, int nanos)
{
    int64 day = micros / USECS_PER_DAY - (micros % USECS_PER_DAY < 0);

    return (Moment){day, (micros - day * USECS_PER_DAY) * NANOS_PER_MICRO + nanos};
}

/* As timetz sorts: by the time in UTC, and then by the zone. */
static Moment
moment_of_zoned_time(TimeADT micros, int nanos, int seconds_west)
{
    return (Moment){(micros + seconds_west * USECS_PER_SEC) * NANOS_PER_MICRO + nanos, seconds_west};
}

static int
two_digits(const char *at)
{
    return 10 * (at[0] - '0') + (at[1] - '0');
}

bool
time_of_rfc3339(Span text, Item *time)
{
    bool has_date = format_date_time(text);
    const char *clock = text.data + (has_date ? DATE_LENGTH : 0);
    const char *at;
    int64 micros;
    int nanos = 0;
    int seconds_west = 0;
    int64 day;

    if (!has_date && !format_time(text))
        return false;
    at = clock + CLOCK_LENGTH;
    if (*at == '.')
        for (int unit = 100000000; is_digit(*++at); unit /= 10)
            nanos += unit * (*at - '0');
    if (*at == '+' || *at == '-')
        seconds_west = (*at == '-' ? 1 : -1) * (3600 * two_digits(at + 1) + 60 * two_digits(at + 4));
    micros = (3600 * two_digits(clock) + 60 * two_digits(clock + 3) + two_digits(clock + 6)) * USECS_PER_SEC +
             nanos / NANOS_PER_MICRO;
    nanos %= NANOS_PER_MICRO;
    if (!has_date)
    {
        *time = time_item(ITEM_ZONED_TIME, moment_of_zoned_time(micros, nanos, seconds_west), text);
        return true;
    }
    day = date2j(100 * two_digits(text.data) + two_digits(text.data + 2), two_digits(text.data + 5),
                 two_digits(text.data + 8)) -
          POSTGRES_EPOCH_JDATE;
    micros += day * USECS_PER_DAY + seconds_west * USECS_PER_SEC;
    *time = time_item(ITEM_ZONED_TIMESTAMP, moment_of_timestamp(micros, nanos), text);
    return true;
}

static Datum
read_as(PGFunction input, const char *text)
{
    return DirectFunctionCall3(input, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

/* The text is in ISO 8601's order, which PostgreSQL reads alike under every DateStyle. */
Item
time_of_printed(Span printed)
{
    const char *text = pnstrdup(printed.data, printed.len);
    const char *clock = strchr(text, ':');
    bool has_zone = clock != NULL && strpbrk(clock, "+-") != NULL;
    const TimeTzADT *zoned;

    if (clock == NULL)
        return time_item(ITEM_DATE, (Moment){DatumGetDateADT(read_as(date_in, text)), 0}, printed);
    if (strchr(text, 'T') != NULL)
        return time_item(has_zone ? ITEM_ZONED_TIMESTAMP : ITEM_TIMESTAMP,
                         moment_of_timestamp(
                             DatumGetTimestamp(read_as(has_zone ? timestamptz_in : timestamp_in, text)), 0),
                         printed);
    if (!has_zone)
        return time_item(ITEM_TIME, (Moment){DatumGetTimeADT(read_as(time_in, text)), 0}, printed);
    zoned = DatumGetTimeTzADTP(read_as(timetz_in, text));
    return time_item(ITEM_ZONED_TIME, moment_of_zoned_time(zoned->time, 0, zoned->zone), printed);
}
