/* The refusal of a write that the planner would drop. */
#ifndef CKPT_GATE_UNRUN_H
#define CKPT_GATE_UNRUN_H

/* Installs the planner hook. */
void unrun_writes_init(void);

#endif
