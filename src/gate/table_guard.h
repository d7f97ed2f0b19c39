/* The guard of a user's table. It is stored in the table's triggers, so it goes wherever the table's
 * definition does. A row trigger's WHEN notes each write and is always false, so no event is ever queued. */
#ifndef CKPT_GATE_TABLE_GUARD_H
#define CKPT_GATE_TABLE_GUARD_H

#include "utils/rel.h"

typedef struct TableGuard
{
    Oid target;     /* the table that table_guard was called on: this one, or an ancestor */
    Datum prefixes; /* a jsonb object from each prefix to "progress" or "fence" */
} TableGuard;

/* False for a trigger that is no guard. The caller has locked its table. */
bool table_guard_of(const Trigger *trigger, TableGuard *guard);

/* For a write that fires no row trigger: makes the demands of all guards on a table that the caller has
 * locked. */
void table_guards_note_write(Relation table);

/* Lifts the guard's demand from this transaction. */
void table_guard_waive(Oid target);

#endif
