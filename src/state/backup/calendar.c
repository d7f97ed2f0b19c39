/* Numbering the periods of the calendar in a time zone. */
#include "postgres.h"

#include "utils/datetime.h"

#include "state/backup/calendar.h"

int64
calendar_period(KeepReason rule, TimestampTz time, pg_tz *timezone)
{
    struct pg_tm local;
    fsec_t microseconds;
    int offset;

    if (timestamp2tm(time, &offset, &local, &microseconds, NULL, timezone) != 0)
        elog(ERROR, "taken_at is out of range");
    switch (rule)
    {
        case KEEP_HOURLY:
            /* The moment that it began, so the hour that a change of clocks repeats is two. */
            return time - microseconds - (local.tm_min * SECS_PER_MINUTE + local.tm_sec) * USECS_PER_SEC;
        case KEEP_DAILY:
            return date2j(local.tm_year, local.tm_mon, local.tm_mday);
        case KEEP_WEEKLY:
            /* Julian day 0 was a Monday, as is the first day of an ISO week. */
            return date2j(local.tm_year, local.tm_mon, local.tm_mday) / 7;
        case KEEP_MONTHLY:
            return (int64) local.tm_year * MONTHS_PER_YEAR + local.tm_mon;
        default:
            return local.tm_year;
    }
}
