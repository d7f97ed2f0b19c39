/* Checking and showing the times that callers report. */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/json.h"

#include "state/backup/times.h"

#define MAX_MINUTES_AHEAD 5

TimestampTz
latest_plausible_time(void)
{
    return GetCurrentTimestamp() + MAX_MINUTES_AHEAD * USECS_PER_MINUTE;
}

void
raise_future_time(const char *name, const char *found)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s must be at most %d minutes ahead of the server's clock, found %s", name,
                   MAX_MINUTES_AHEAD, found),
            errhint("Check the caller's clock and time zone."));
}

TimestampTz
past_time(Datum timestamp, const char *name)
{
    TimestampTz time = DatumGetTimestampTz(timestamp);

    if (TIMESTAMP_NOT_FINITE(time))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must be finite", name));
    if (time > latest_plausible_time())
        raise_future_time(name, time_text(time));
    return time;
}

char *
time_text(TimestampTz time)
{
    return pstrdup(timestamptz_to_str(time));
}

JsonbValue
json_time(TimestampTz time)
{
    const int utc = 0;

    return json_string(
        span_of_cstring(JsonEncodeDateTime(NULL, TimestampTzGetDatum(time), TIMESTAMPTZOID, &utc)));
}
