/* A retention policy: the rules that say which manifests are kept. */
#ifndef CKPT_STATE_BACKUP_POLICY_H
#define CKPT_STATE_BACKUP_POLICY_H

#include "pgtime.h"
#include "utils/timestamp.h"

#include "value/raw.h"

/* Why a manifest is kept. Those up to KEEP_BEST are rules, and the others apply under every policy. */
typedef enum KeepReason
{
    KEEP_LAST,
    KEEP_WITHIN,
    KEEP_HOURLY,
    KEEP_DAILY,
    KEEP_WEEKLY,
    KEEP_MONTHLY,
    KEEP_YEARLY,
    KEEP_BEST,
    KEEP_LATEST,
    KEEP_HELD,
    KEEP_NEEDED,
    KEEP_UNREPLACED,
    KEEP_REASONS
} KeepReason;

extern const char *const keep_reason_names[KEEP_REASONS];

/* A pointer is NULL, and a count 0, where the policy does not have it. */
typedef struct Policy
{
    uint64 counts[KEEP_BEST + 1]; /* by rule */
    const Interval *within;
    pg_tz *timezone; /* never NULL with a calendar rule */
    Span best_tag;
    bool best_is_lowest;
    const Interval *best_wait;
} Policy;

/* Raises 22023 for any fault. */
Policy policy_parse(Datum jsonb);

/* The time that long ago. Months count by the calendar or as 30 days, whichever reaches further back. */
TimestampTz age_start(const Interval *age, TimestampTz now);

#endif
