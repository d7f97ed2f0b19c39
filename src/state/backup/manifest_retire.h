/* What the drop of a key means for its manifests. */
#ifndef CKPT_STATE_BACKUP_MANIFEST_RETIRE_H
#define CKPT_STATE_BACKUP_MANIFEST_RETIRE_H

#include "gate/key.h"

/* For key_drop, before it deletes the rows. Raises 22023 for a hold, and leaves the files to files_expire. */
void manifests_prepare_drop(const Key *key);

#endif
