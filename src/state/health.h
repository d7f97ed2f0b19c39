/* What workers say of their pipelines. It is kept apart from the key's row, so that it waits for no writer.
 */
#ifndef CKPT_STATE_HEALTH_H
#define CKPT_STATE_HEALTH_H

#include "gate/key.h"

extern Table health_table;

/* Registers the callback that notices a reported error. */
void health_init(void);

/* For a claim that shares its key, and so cannot set last_moved_at there. */
void health_note_claim(const Key *key);

void health_forget_source_end(const Key *key);

#endif
