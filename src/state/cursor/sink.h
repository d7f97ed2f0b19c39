/* One sink has one key at a time: another canonical_version gives it another key, with no cursor. */
#ifndef CKPT_STATE_CURSOR_SINK_H
#define CKPT_STATE_CURSOR_SINK_H

#include "storage/lock.h"

#include "gate/key.h"

/* For the first batch on a locked key. Raises KP005 if the sink has a key under another version. The caller
 * releases the lock that it returns once it has saved the key. */
LOCKTAG sink_require_one_version(Key *key, Datum namespace);

#endif
