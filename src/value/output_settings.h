/* Printing values as PostgreSQL does in UTC and with its built-in settings, whatever the session's are. */
#ifndef CKPT_VALUE_OUTPUT_SETTINGS_H
#define CKPT_VALUE_OUTPUT_SETTINGS_H

#include "fmgr.h"

/* Whether the type's output function is PostgreSQL's own, and reads neither search_path nor a locale. */
bool output_is_simple(Oid type);

/* Calls the output function of such a type. */
char *output_simply(FmgrInfo *function, Datum value);

/*
 * For any other code: changes the settings as a function's SET clause does, which is also allowed in a
 * parallel query. Pass the result, which is never 0, to output_settings_end. After an error the rollback
 * restores them.
 */
int output_settings_begin(void);
void output_settings_end(int level);

#endif
