/* What a policy keeps of a key's manifests, and why. */
#ifndef CKPT_STATE_BACKUP_PLAN_H
#define CKPT_STATE_BACKUP_PLAN_H

#include "state/backup/manifest.h"
#include "state/backup/policy.h"

typedef struct Planned
{
    Span id;
    int64 seq;
    int64 parent_seq;
    TimestampTz taken_at;
    Numeric score; /* in the tag of the rule "best", or NULL */
    Standing standing;
    uint32 reasons; /* a bit for each KeepReason; it goes if there is none */
} Planned;

/* The manifests that are not retired. */
typedef struct ManifestPlan
{
    Planned *items;   /* newest first */
    Planned **by_seq; /* last stored first, so children come before their parent */
    uint32 count;
} ManifestPlan;

/* The caller holds the key, or has opened the tables of manifests and holds together. */
ManifestPlan plan_make(const Key *key, const Policy *policy);

/* For a seq that another row names, or that the caller has read under the key's lock. */
Planned *plan_find(const ManifestPlan *plan, int64 seq);

/* Their names, as a text[]. */
Datum plan_reasons(uint32 reasons);

#endif
