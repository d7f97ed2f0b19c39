/* The other transactions that are open in this database, prepared ones too. Vacuum does not count. */
#ifndef CKPT_KIND_OTHERS_H
#define CKPT_KIND_OTHERS_H

#define WAIT_FOREVER (-1)

/* Whether those that are open now end within so many milliseconds. Needs an active snapshot. */
bool others_end_within(int milliseconds);

#endif
