/* Committing and aborting batches. */
#ifndef CKPT_STATE_CURSOR_COMMIT_H
#define CKPT_STATE_CURSOR_COMMIT_H

/* The setting ckpt.identity_version. 0 takes any. */
extern int required_identity_version;

#endif
