/* The canonical JSON of dates and times. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/json.h"

#include "codec/ascii.h"
#include "value/canonical_time.h"

/* The years 1 to 9999, in days from 2000-01-01. PostgreSQL's slower code writes the others, and infinity. */
#define FIRST_PLAIN_DAY (-730119)
#define LAST_PLAIN_DAY 2921939

static void
write_any_time(CanonicalWriter *writer, Datum value, Oid type)
{
    const int utc = 0;
    char text[MAXDATELEN + 1];

    canonical_utf8_string(writer, span_of_cstring(JsonEncodeDateTime(text, value, type, &utc)));
}

static bool
has_plain_year(int64 days)
{
    return days >= FIRST_PLAIN_DAY && days <= LAST_PLAIN_DAY;
}

static char *
put_field(char *out, char separator, uint32 number)
{
    *out = separator;
    return ascii_two_digits(out + 1, number);
}

/* The opening quote and YYYY-MM-DD. */
static char *
begin_plain_date(CanonicalWriter *writer, int days)
{
    char *out = canonical_room(writer, MAXDATELEN);
    int year;
    int month;
    int day;

    j2date(days + POSTGRES_EPOCH_JDATE, &year, &month, &day);
    out = ascii_two_digits(put_field(out, '"', (uint32) year / 100), (uint32) year % 100);
    return put_field(put_field(out, '-', month), '-', day);
}

void
canonical_date(CanonicalWriter *writer, Datum value)
{
    if (has_plain_year(DatumGetDateADT(value)))
    {
        canonical_advance(writer, begin_plain_date(writer, DatumGetDateADT(value)));
        canonical_char(writer, '"');
    }
    else
        write_any_time(writer, value, DATEOID);
}

static char *
put_time_of_day(char *out, uint64 microseconds)
{
    uint32 seconds = (uint32) (microseconds / USECS_PER_SEC);
    uint32 fraction = (uint32) (microseconds % USECS_PER_SEC);

    out =
        put_field(put_field(put_field(out, 'T', seconds / 3600), ':', seconds / 60 % 60), ':', seconds % 60);
    if (fraction == 0)
        return out;
    out = put_field(out, '.', fraction / 10000);
    out = ascii_two_digits(ascii_two_digits(out, fraction / 100 % 100), fraction % 100);
    while (out[-1] == '0')
        out--;
    return out;
}

static inline void
write_instant(CanonicalWriter *writer, Datum value, Oid type, Span ending)
{
    Timestamp instant = DatumGetTimestamp(value);
    int64 days = instant / USECS_PER_DAY - (instant % USECS_PER_DAY < 0);

    if (has_plain_year(days))
    {
        char *out = begin_plain_date(writer, (int) days);

        canonical_advance(writer, put_time_of_day(out, instant - days * USECS_PER_DAY));
        canonical_bytes(writer, ending);
    }
    else
        write_any_time(writer, value, type);
}

void
canonical_timestamp(CanonicalWriter *writer, Datum value)
{
    write_instant(writer, value, TIMESTAMPOID, span_of_cstring("\""));
}

void
canonical_timestamptz(CanonicalWriter *writer, Datum value)
{
    write_instant(writer, value, TIMESTAMPTZOID, span_of_cstring("+00:00\""));
}
