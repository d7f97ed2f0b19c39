/* The call manifest_tag. */
#include "postgres.h"

#include "miscadmin.h"

#include "compat/values.h"
#include "gate/gate.h"
#include "state/backup/manifest.h"
#include "value/json.h"

/* Adds the members of "object", but for nulls and for those that "newer" has too. */
static void
push_members(JsonbBuilder *state, RawValue object, RawValue newer)
{
    RawCursor names = raw_children(object);
    RawCursor values = raw_values(object);

    for (uint32 left = raw_count(object); left > 0; left--)
    {
        Span name = raw_text(raw_next(&names));
        RawValue value = raw_next(&values);
        JsonbValue item = json_string(name);

        CHECK_FOR_INTERRUPTS();
        if (value.type == RAW_NULL || raw_key_index(newer, name) != RAW_NO_KEY)
            continue;
        push_jsonb(state, WJB_KEY, &item);
        item = raw_to_jsonb_value(value);
        push_jsonb(state, WJB_VALUE, &item);
    }
}

static Datum
merged_tags(const Row *manifest, RawValue changes)
{
    JsonbBuilder state = {0};

    push_jsonb(&state, WJB_BEGIN_OBJECT, NULL);
    if (row_has(manifest, MANIFEST_TAGS))
    {
        RawValue stored = raw_of_jsonb(row_get(manifest, MANIFEST_TAGS));

        if (stored.type != RAW_OBJECT)
            row_raise_damaged(manifest, MANIFEST_TAGS);
        push_members(&state, stored, changes);
    }
    push_members(&state, changes, (RawValue){.type = RAW_ABSENT});
    return JsonbPGetDatum(JsonbValueToJsonb(push_jsonb(&state, WJB_END_OBJECT, NULL)));
}

SQL_FUNCTION(ckpt_manifest_tag)
{
    const char *what = "object of tags";
    Call call;
    Key key;
    Span name;
    Span id;
    RawValue changes;
    Row manifest;

    call_begin(&call, "manifest_tag", fcinfo);
    name = key_argument(&call, 0);
    id = name_argument(&call, 1, "manifest_id");
    changes = raw_of_jsonb(storable_argument(required_argument(&call, 2, "tags"), what, name));
    if (changes.type != RAW_OBJECT)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("tags must be an object, found %s", describe_value(changes)));
    gate_lock(&key, &call, name, ACCESS_WRITE);

    manifest_require(&key, id, "manifest", &manifest);
    row_set(&manifest, MANIFEST_TAGS, some(storable_argument(merged_tags(&manifest, changes), what, name)));
    store_update(&call, &manifest);
    key_save(&key, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}
