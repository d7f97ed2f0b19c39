#include "postgres.h"

#include "schema/base/draft.h"
#include "value/text.h"

static const char *const names[] = {
    [DRAFT_04] = "04",           [DRAFT_06] = "06",           [DRAFT_07] = "07",
    [DRAFT_2019_09] = "2019-09", [DRAFT_2020_12] = "2020-12",
};

SchemaDraft
schema_draft_named(Span name)
{
    for (SchemaDraft draft = DRAFT_04; draft <= DRAFT_2020_12; draft++)
        if (span_is(name, names[draft]))
            return draft;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("unknown draft %s", text_quoted(name)),
            errhint("The drafts are 2020-12, 2019-09, 07, 06 and 04."));
}

const char *
schema_draft_name(SchemaDraft draft)
{
    return names[draft];
}
