/* The hours, days, weeks, months and years of a policy's calendar rules. */
#ifndef CKPT_STATE_BACKUP_CALENDAR_H
#define CKPT_STATE_BACKUP_CALENDAR_H

#include "state/backup/policy.h"

/* The number of the rule's period that a time falls in. A later period has a higher one. */
int64 calendar_period(KeepReason rule, TimestampTz time, pg_tz *timezone);

#endif
