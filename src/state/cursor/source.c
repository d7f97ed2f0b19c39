/* Recording a key's source, and replacing it. */
#include "postgres.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "state/cursor/source.h"
#include "state/health.h"
#include "state/position.h"

enum
{
    SOURCE_KEY,
    SOURCE_NAME
};

Table source_table = {
    "source_data",
    {
        [SOURCE_KEY] = {"key", TEXTOID},
        [SOURCE_NAME] = {"source", TEXTOID},
    },
    {{1, {SOURCE_KEY}}},
    .dropped_with_key = true,
    .written_under_key = true,
};

/* Its data is NULL for none. */
static Span
source_of(const Key *key)
{
    Row row;

    return store_find(key->call, &(Range){&source_table, 1, {key->datum}}, &row) ? row_span(&row, SOURCE_NAME)
                                                                                 : span_of(NULL, 0);
}

static void
source_set(const Key *key, Span source)
{
    Row row;

    ROW_BUILD(&row, &source_table, some(key->datum), some_span(source));
    if (source.data)
        store_put(key->call, &row);
    else
        store_delete_all(key->call, &(Range){&source_table, 1, {key->datum}});
}

SQL_FUNCTION(ckpt_source_check)
{
    Call call;
    Key key;
    Span name;
    Span source;
    Span recorded;

    call_begin(&call, "source_check", fcinfo);
    name = key_argument(&call, 0);
    source = name_argument(&call, 1, "source");
    gate_guard(&key, &call, name, ACCESS_WRITE, optional_token_argument(&call, 2));

    recorded = source_of(&key);
    if (recorded.data == NULL)
        source_set(&key, source);
    else if (!span_equal(recorded, source))
        ereport(ERROR, errcode(ERRCODE_OTHER_SOURCE), errkey(name),
                errmsg("the positions of key %s are in source %s, not in %s", text_quoted(name),
                       text_quoted(recorded), text_quoted(source)),
                errdetail("They say nothing of what has been loaded from this source."),
                errhint("Stop. If the source is the right one, an admin calls ckpt.source_reset and "
                        "ckpt.cursor_rewind in one "
                        "transaction, or starts the key anew with ckpt.key_drop and ckpt.key_resume."));
    key_save(&key, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_source_reset)
{
    Call call;
    Key key;
    Span name;
    Span source;
    Span recorded;
    bool keep_position;
    bool changed;

    call_begin(&call, "source_reset", fcinfo);
    name = key_argument(&call, 0);
    source = PG_ARGISNULL(1) ? span_of(NULL, 0) : name_argument(&call, 1, "source");
    keep_position = DatumGetBool(required_argument(&call, 2, "keep_position"));
    gate_admin(&key, &call, name);

    recorded = source_of(&key);
    if (recorded.data && !span_equal_or_absent(recorded, source) && !keep_position)
    {
        position_demand_change(&key);
        health_forget_source_end(&key);
    }
    changed = fence_void(&key) || !span_equal_or_absent(recorded, source);
    if (changed)
    {
        event_record(
            &call, name,
            JSON_OBJECT_OF({"from", json_optional_string(recorded)}, {"to", json_optional_string(source)}));
        source_set(&key, source);
    }
    key_save(&key, changed ? KEY_WRITTEN : KEY_HELD);
    call_end(&call);
    PG_RETURN_VOID();
}
