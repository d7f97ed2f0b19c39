/* bookmark_put_batch: many puts, given as a jsonb array. */
#include "postgres.h"

#include "utils/memutils.h"

#include "gate/access.h"
#include "state/bookmark/bookmark.h"
#include "value/grow.h"
#include "value/json.h"

enum
{
    FIELD_KEY,
    FIELD_OWNER,
    FIELD_VERSION,
    FIELD_DATA,
    FIELD_TOKEN,
    FIELD_EXPECTED_REVISION,
    FIELD_LEGACY,
    FIELD_COUNT
};

static const struct
{
    const char *name;
    RawType type; /* RAW_ABSENT for any */
} fields[FIELD_COUNT] = {
    {"key", RAW_STRING},     {"owner", RAW_STRING},         {"schema_version", RAW_NUMBER},
    {"data", RAW_ABSENT},    {"fencing_token", RAW_NUMBER}, {"expected_revision", RAW_NUMBER},
    {"legacy", RAW_BOOLEAN},
};

typedef struct Entry
{
    Put put; /* without its data, which is copied out only for its turn */
    RawValue data;
    uint32 index;
} Entry;

static void
require_type(RawValue value, RawType type, const char *name)
{
    if (value.type != type)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must be %s, found %s", name, describe_type(type), describe_type(value.type)));
}

static void
read_fields(RawValue object, RawValue *found)
{
    RawCursor keys = raw_children(object);
    RawCursor values = raw_values(object);

    for (uint32 left = raw_count(object); left > 0; left--)
    {
        Span name = raw_text(raw_next(&keys));
        int field = 0;

        while (field < FIELD_COUNT && !span_is(name, fields[field].name))
            field++;
        if (field == FIELD_COUNT)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("unknown field %s", text_quoted(name)),
                    errhint("The fields are key, owner, schema_version, data, fencing_token, "
                            "expected_revision and legacy."));
        found[field] = raw_next(&values);
        if (fields[field].type != RAW_ABSENT && found[field].type != RAW_NULL)
            require_type(found[field], fields[field].type, fields[field].name);
    }
}

static NullableDatum
bigint_field(const RawValue *found, int field)
{
    RawInteger integer;

    if (found[field].type != RAW_NUMBER)
        return NONE;
    if (raw_integer(found[field], &integer) != RAW_WHOLE || integer.magnitude > PG_INT64_MAX)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must be a bigint, found %s", fields[field].name, describe_value(found[field])));
    return some(Int64GetDatum(integer.negative ? -(int64) integer.magnitude : (int64) integer.magnitude));
}

static void
read_entry(const Call *call, RawValue object, Entry *entry)
{
    RawValue found[FIELD_COUNT] = {0};
    Put *put = &entry->put;
    NullableDatum expected;

    require_type(object, RAW_OBJECT, "an entry");
    read_fields(object, found);
    if (found[FIELD_KEY].type <= RAW_NULL)
        raise_null_argument(call, "key");
    if (found[FIELD_DATA].type == RAW_ABSENT)
        raise_null_argument(call, "data");
    if (found[FIELD_EXPECTED_REVISION].type == RAW_NULL)
        raise_null_argument(call, "expected_revision");
    if (found[FIELD_LEGACY].type == RAW_NULL)
        raise_null_argument(call, "legacy");

    put->key = checked_key(raw_text(found[FIELD_KEY]));
    put->writer = optional_shape(
        call, found[FIELD_OWNER].type == RAW_STRING ? some_span(raw_text(found[FIELD_OWNER])) : NONE,
        bigint_field(found, FIELD_VERSION));
    put->token = found[FIELD_TOKEN].type == RAW_NUMBER ? checked_token(found[FIELD_TOKEN]) : NO_TOKEN;
    expected = bigint_field(found, FIELD_EXPECTED_REVISION);
    put->expected_revision =
        expected.isnull ? ANY_REVISION : checked_expected_revision(DatumGetInt64(expected.value));
    put->legacy = found[FIELD_LEGACY].len != 0;
    entry->data = found[FIELD_DATA];
}

static int
compare_entries(const void *a, const void *b, void *unused pg_attribute_unused())
{
    return span_compare(((const Entry *) a)->put.key, ((const Entry *) b)->put.key);
}

static void
name_entry(void *index)
{
    errcontext("entries[%u] of ckpt.bookmark_put_batch", *(const uint32 *) index);
}

/* Every batch takes its keys in the same order, so that no two wait for each other. */
static Entry *
read_sorted_entries(const Call *call, RawValue array, uint32 *current)
{
    uint32 count = raw_count(array);
    RawCursor items = raw_children(array);
    Entry *entries = NULL;

    for (*current = 0; *current < count; ++*current)
    {
        entries = grow_array(entries, *current, sizeof(Entry));
        read_entry(call, raw_next(&items), &entries[*current]);
        entries[*current].index = *current;
    }
    qsort_interruptible(entries, count, sizeof(Entry), compare_entries, NULL);

    for (uint32 i = 0; i < count; i++)
    {
        *current = entries[i].index;
        if (i > 0 && span_equal(entries[i].put.key, entries[i - 1].put.key))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("key %s is in the batch twice", text_quoted(entries[i].put.key)),
                    errhint("Keep only its last value."));
        access_require(call, entries[i].put.key, ACCESS_WRITE);
    }
    return entries;
}

static void
put_entries(Call *call, RawValue array)
{
    uint32 current = 0;
    ErrorContextCallback context = {error_context_stack, name_entry, &current};
    MemoryContext turn = AllocSetContextCreate(CurrentMemoryContext, "ckpt bookmark", ALLOCSET_DEFAULT_SIZES);
    Entry *entries;

    error_context_stack = &context;
    entries = read_sorted_entries(call, array, &current);
    MemoryContextSwitchTo(turn);
    for (uint32 i = 0; i < raw_count(array); i++)
    {
        current = entries[i].index;
        entries[i].put.data = json_datum_of(entries[i].data);
        bookmark_put(call, &entries[i].put);
        MemoryContextReset(turn);
    }
    MemoryContextSwitchTo(call->memory);
    MemoryContextDelete(turn);
    error_context_stack = context.previous;
}

SQL_FUNCTION(ckpt_bookmark_put_batch)
{
    Call call;
    RawValue array;

    call_begin(&call, "bookmark_put_batch", fcinfo);
    array = raw_of_jsonb(required_argument(&call, 0, "entries"));
    require_type(array, RAW_ARRAY, "entries");
    if (raw_count(array) > 0)
        put_entries(&call, array);
    call_end(&call);
    PG_RETURN_VOID();
}
