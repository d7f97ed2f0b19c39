/* The refusal of a write through one of ckpt's views. */
#ifndef CKPT_GATE_VIEW_GUARD_H
#define CKPT_GATE_VIEW_GUARD_H

#include "nodes/pathnodes.h"

/* Raises 42501 if the statement being planned writes through one, in a session where its triggers would not
 * say so. */
void refuse_planned_view_write(const PlannerInfo *planner);

#endif
