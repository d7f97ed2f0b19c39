/* Writing bookmarks. Each write adds a revision, and none changes an earlier one. */
#include "postgres.h"

#include "miscadmin.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "state/bookmark/bookmark.h"
#include "state/bookmark/migration.h"
#include "value/json.h"

Revision
revision_to_put(const Put *put)
{
    bool wrap = put->writer.owner.data && !put->legacy;
    Datum value = fetch_storable(put->data, "bookmark", put->key);
    Revision next = {0, .bookmark = {wrap, wrap ? ENVELOPE_FORMAT : 0, put->writer}};

    if (wrap)
        value = envelope_wrap(put->writer, raw_of_jsonb(value));
    next.stored = some(storable_argument(value, "bookmark", put->key));
    if (put->writer.owner.data == NULL)
        next.bookmark = envelope_parse(raw_of_jsonb(value));
    return next;
}

static void
check_replaceable(const Put *put, const Revision *current, const Revision *next)
{
    const Bookmark *stored = &current->bookmark;
    const char *objection = NULL;

    if (put->writer.owner.data)
        objection = envelope_unusable_by(stored, put->writer);
    else if (next->bookmark.enveloped)
        objection = envelope_not_replaceable_by(stored, &next->bookmark);
    else if (stored->shape.version > 0)
        objection = psprintf("has version " INT64_FORMAT ", and a bare value would be read as version 0",
                             stored->shape.version);

    if (objection && span_is(stored->shape.owner, WATERMARK_OWNER))
        ereport(ERROR, errcode(ERRCODE_INCOMPATIBLE), errkey(put->key),
                errmsg("the bookmark of key %s %s", text_quoted(put->key), objection),
                errhint("It is a watermark. Move it with ckpt.watermark_advance, or use another key."));
    if (objection)
        raise_incompatible(put->key, objection);
}

static char *
describe_revision(int64 number)
{
    return number > 0 ? psprintf("revision " INT64_FORMAT, number) : "no bookmark";
}

static void
check_revision(Span key, const Revision *current, int64 expected)
{
    if (expected != ANY_REVISION && expected != current->number)
        ereport(ERROR, errcode(ERRCODE_CONFLICT), errkey(key),
                errmsg("key %s has %s, expected %s", text_quoted(key), describe_revision(current->number),
                       describe_revision(expected)),
                errhint("Read it again with ckpt.bookmark_get."));
}

int64
revision_add(Key *key, const Revision *current, const Revision *next)
{
    const Bookmark *bookmark = &next->bookmark;
    int64 number = row_i64(&key->row, KEY_BOOKMARK_REVISION) + 1;
    Row row;

    ROW_BUILD(&row, &bookmark_table, some(key->datum), some(Int64GetDatum(number)),
              some(Int64GetDatum(bookmark->format)), some_span(bookmark->shape.owner),
              some(Int64GetDatum(bookmark->shape.version)), some(BoolGetDatum(bookmark->enveloped)),
              next->stored, some_text(GetUserNameFromId(GetUserId(), false)), some_now());
    store_insert(key->call, &row);

    row_set(&key->row, KEY_BOOKMARK_REVISION, some(Int64GetDatum(number)));
    row_set(&key->row, KEY_BOOKMARK_TID, some_pointer(&row.tid));
    row_set(&key->row, KEY_HAS_BOOKMARK, some(BoolGetDatum(!next->stored.isnull)));
    key_save(key, revisions_agree(current, next) ? KEY_WRITTEN : KEY_MOVED);
    return number;
}

/* The check still guards the transaction. A key that has never been used is not made just for that. */
static void
keep_unchanged(Key *key, uint64 token)
{
    if (key->exists || token != NO_TOKEN)
        key_save(key, KEY_HELD);
    else
        key_leave(key);
}

static bool
holds(const Revision *current, NullableDatum value)
{
    if (current->stored.isnull || value.isnull)
        return current->stored.isnull == value.isnull;
    return json_equal(current->stored.value, value.value);
}

/* Returns 0, and stores nothing, if expected is given and is not the stored value. */
static int64
put_if(Call *call, const Put *put, const NullableDatum *expected)
{
    Revision next = revision_to_put(put);
    Revision current;
    Key key;

    gate_guard(&key, call, put->key, ACCESS_WRITE, put->token);

    /* One lock then serves the read and the write. */
    store_open(call, &bookmark_table, RowExclusiveLock);
    revision_current(&key, &current);
    if (expected && !holds(&current, *expected))
    {
        keep_unchanged(&key, put->token);
        return 0;
    }
    check_replaceable(put, &current, &next);
    check_revision(put->key, &current, put->expected_revision);
    if (expected || put->expected_revision != ANY_REVISION)
        progress_note(put->key);
    return revision_add(&key, &current, &next);
}

int64
bookmark_put(Call *call, const Put *put)
{
    return put_if(call, put, NULL);
}

/* The key, then owner, schema_version, data and fencing_token from the argument "first" on. */
static Put
put_arguments(Call *call, int first)
{
    Put put = {key_argument(call, 0), .expected_revision = ANY_REVISION};

    put.writer = optional_shape(call, call->fcinfo->args[first], call->fcinfo->args[first + 1]);
    put.data = required_argument(call, first + 2, "data");
    put.token = optional_token_argument(call, first + 3);
    return put;
}

static int64
expected_revision_argument(const Call *call, int number)
{
    return checked_expected_revision(DatumGetInt64(required_argument(call, number, "expected_revision")));
}

static int64
call_put(const char *name, FunctionCallInfo fcinfo)
{
    Call call;
    Put put;
    int64 revision;

    call_begin(&call, name, fcinfo);
    put = put_arguments(&call, 1);
    put.expected_revision = expected_revision_argument(&call, 5);
    put.legacy = DatumGetBool(required_argument(&call, 6, "legacy"));
    revision = bookmark_put(&call, &put);
    call_end(&call);
    return revision;
}

SQL_FUNCTION(ckpt_bookmark_put)
{
    call_put("bookmark_put", fcinfo);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_bookmark_put_returning)
{
    PG_RETURN_INT64(call_put("bookmark_put_returning", fcinfo));
}

SQL_FUNCTION(ckpt_bookmark_compare_and_put)
{
    Call call;
    Put put;
    NullableDatum expected;
    int64 revision;

    call_begin(&call, "bookmark_compare_and_put", fcinfo);
    expected = fcinfo->args[1];
    put = put_arguments(&call, 2);
    revision = put_if(&call, &put, &expected);
    call_end(&call);
    PG_RETURN_BOOL(revision > 0);
}

SQL_FUNCTION(ckpt_bookmark_delete)
{
    Call call;
    Key key;
    Span name;
    uint64 token;
    int64 expected;
    Revision current;

    call_begin(&call, "bookmark_delete", fcinfo);
    name = key_argument(&call, 0);
    token = optional_token_argument(&call, 1);
    expected = expected_revision_argument(&call, 2);
    gate_guard(&key, &call, name, ACCESS_WRITE, token);

    revision_current(&key, &current);
    check_revision(name, &current, expected);
    if (current.number > 0 && expected != ANY_REVISION)
        progress_note(name);
    if (current.number > 0)
        revision_add(&key, &current, &(Revision){0, NONE});
    else
        keep_unchanged(&key, token);
    call_end(&call);
    PG_RETURN_VOID();
}

static void
raise_not_kept(const Key *key, int64 number)
{
    Row oldest;
    bool has_any = store_find(key->call, &(Range){&bookmark_table, 1, {key->datum}}, &oldest);

    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("key %s has no kept revision " INT64_FORMAT, text_quoted(key->name), number),
            has_any
                ? errhint("Its oldest kept revision is " INT64_FORMAT ", and its newest is " INT64_FORMAT ".",
                          row_i64(&oldest, BOOKMARK_REVISION), row_i64(&key->row, KEY_BOOKMARK_REVISION))
                : errhint("It has no bookmark history."));
}

SQL_FUNCTION(ckpt_bookmark_rewind)
{
    Call call;
    Key key;
    Span name;
    int64 number;
    Revision current;
    Revision earlier;

    call_begin(&call, "bookmark_rewind", fcinfo);
    name = key_argument(&call, 0);
    number = DatumGetInt64(required_argument(&call, 1, "revision"));
    gate_rewind(&key, &call, name, optional_token_argument(&call, 2));

    if (!revision_find(&key, number, &earlier))
        raise_not_kept(&key, number);
    revision_current(&key, &current);
    event_record(&call, name,
                 JSON_OBJECT_OF({"from", json_u64((uint64) row_i64(&key.row, KEY_BOOKMARK_REVISION))},
                                {"to", json_u64((uint64) number)}));
    if (!revisions_agree(&current, &earlier))
        progress_note(name);
    revision_add(&key, &current, &earlier);
    call_end(&call);
    PG_RETURN_VOID();
}
