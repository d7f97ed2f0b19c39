/* A set of names that came as a text[]: the files of a manifest, or the ids to retire. */
#ifndef CKPT_STATE_BACKUP_NAMES_H
#define CKPT_STATE_BACKUP_NAMES_H

#include "store/call.h"

/* In byte order, and each once. They point into the array, or into its detoasted copy. */
typedef struct Names
{
    Span *items;
    int count;
} Names;

/* Empty for NULL. Each name has the limits of a key. "what" is what a message calls one. */
Names names_argument(const Call *call, int number, const char *what);

Names names_of_array(Datum array);
Datum names_to_array(Names names);

bool names_equal(Names a, Names b);

#endif
