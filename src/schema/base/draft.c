/* The names of the drafts, as SQL gives them. */
#include "postgres.h"

#include "schema/base/draft.h"
#include "value/text.h"

static const char *const names[] = {
    [DRAFT_04] = "04",
    [DRAFT_06] = "06",
    [DRAFT_07] = "07",
    [DRAFT_2019_09] = "2019-09",
    [DRAFT_2020_12] = "2020-12",
    [DRAFT_OPENAPI_3_0] = "openapi-3.0",
    [DRAFT_OPENAPI_3_1] = "openapi-3.1",
};

bool
schema_draft_find(Span name, SchemaDraft *draft)
{
    for (*draft = DRAFT_04; *draft < lengthof(names); (*draft)++)
        if (span_is(name, names[*draft]))
            return true;
    return false;
}

SchemaDraft
schema_draft_named(Span name)
{
    SchemaDraft draft;

    if (!schema_draft_find(name, &draft))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("unknown draft %s", text_quoted(name)),
                errhint("The drafts are 2020-12, 2019-09, 07, 06, 04, openapi-3.1 and openapi-3.0."));
    return draft;
}

const char *
schema_draft_name(SchemaDraft draft)
{
    return names[draft];
}
