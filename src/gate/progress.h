/* What this transaction has done to which keys, and what it must have done by its commit. A savepoint that is
 * rolled back takes its notes and its demands with it. Nothing here needs a lock. */
#ifndef CKPT_GATE_PROGRESS_H
#define CKPT_GATE_PROGRESS_H

#include "gate/prefix.h"

typedef enum Deed
{
    HELD_KEY = 1,
    PASSED_FENCE = 2, /* with a token */
    MADE_PROGRESS = 4,
    REPAIRED_CURSOR = 8,
    WAIVED_GUARD = 16, /* noted under a name that stands for the table */
    NOTED_CLAIM = 32,
    REPORTED_ERROR = 64
} Deed;

/* Registers the callbacks for commits and rollbacks. */
void progress_init(void);

/* deeds is a set of Deed. */
void deeds_note(Span key, int deeds);

/* Whether the transaction has done one of these deeds to this key, or to one that the prefix covers. */
bool deeds_on_key(Span key, int deeds);
bool deeds_under(Prefix prefix, int deeds);

/* Whether it has done one of them to this key, and nothing to another since. */
bool deeds_just_done(Span key, int deeds);

static inline void
progress_note(Span key)
{
    deeds_note(key, MADE_PROGRESS);
}

/* A check runs at COMMIT or PREPARE, and raises if the transaction must not end so. */
typedef void CommitCheck(Span subject, const void *detail);

/* Copies subject. detail must be a constant. A demand that has been made already is not added again. */
void commit_demand(CommitCheck *check, Span subject, const void *detail);

/* Never 0, and changes whenever demands may have been dropped. */
extern uintptr_t demands_era;

/* The commit raises KP010 without progress on a key that the prefix covers. call_name must be a constant. */
void progress_demand(Span prefix, const char *call_name);

/* For the error of such a check. */
int errhint_progress(void);

#endif
