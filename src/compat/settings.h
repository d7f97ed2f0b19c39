/* What differs between versions of PostgreSQL in finding a setting. */
#ifndef CKPT_COMPAT_SETTINGS_H
#define CKPT_COMPAT_SETTINGS_H

#include "utils/guc.h"
#include "utils/guc_tables.h"

/* Where the value of one of PostgreSQL's own settings came from. */
static inline GucSource
setting_source(const char *name)
{
#if PG_VERSION_NUM >= 160000
    return find_option(name, false, false, ERROR)->source;
#else
    struct config_generic **settings = get_guc_variables();

    for (int i = 0; i < GetNumConfigOptions(); i++)
        if (strcmp(settings[i]->name, name) == 0)
            return settings[i]->source;
    elog(ERROR, "there is no setting \"%s\"", name);
#endif
}

#endif
