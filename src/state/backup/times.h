/* The times that callers report, which must not be trusted to come from a right clock. */
#ifndef CKPT_STATE_BACKUP_TIMES_H
#define CKPT_STATE_BACKUP_TIMES_H

#include "utils/timestamp.h"

#include "value/json.h"

/* Now, and what a caller's clock may be ahead of the server's. */
TimestampTz latest_plausible_time(void);

void raise_future_time(const char *name, const char *found) __attribute__((noreturn));

/* Raises 22023 for a time that is infinite or not plausible. "name" is the argument's. */
TimestampTz past_time(Datum timestamp, const char *name);

/* For a message, in the session's time zone. */
char *time_text(TimestampTz time);

/* For an event, in UTC. */
JsonbValue json_time(TimestampTz time);

#endif
