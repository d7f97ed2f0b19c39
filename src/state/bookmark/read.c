/* Reading bookmarks. Nothing here writes. */
#include "postgres.h"

#include "gate/gate.h"
#include "state/bookmark/bookmark.h"
#include "state/bookmark/migration.h"
#include "store/subtransaction.h"

Shape
optional_shape(const Call *call, NullableDatum owner, NullableDatum version)
{
    if (owner.isnull && version.isnull)
        return (Shape){0};
    if (owner.isnull || version.isnull)
        raise_null_argument(call, owner.isnull ? "owner" : "schema_version");
    return shape_arguments(span_of_datum(owner.value), DatumGetInt64(version.value));
}

static Shape
required_shape(const Call *call, int first)
{
    return optional_shape(call, some(required_argument(call, first, "owner")), call->fcinfo->args[first + 1]);
}

SQL_FUNCTION(ckpt_bookmark_resolve)
{
    Call call;
    Shape reader;

    call_begin(&call, "bookmark_resolve", fcinfo);
    reader = required_shape(&call, 1);
    access_require_any_grant(&call);

    result_begin(fcinfo);
    if (!PG_ARGISNULL(0))
    {
        Bookmark stored = envelope_parse(raw_of_jsonb(PG_GETARG_DATUM(0)));
        Resolved resolved = migration_resolve(&stored, reader, NO_KEY);

        RESULT_ADD(resolved.data, resolved.migrated_from, resolved.legacy);
    }
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_bookmark_get)
{
    Call call;
    Key key;
    Span name;
    Shape reader;
    Revision current;

    call_begin(&call, "bookmark_get", fcinfo);
    name = key_argument(&call, 0);
    reader = optional_shape(&call, fcinfo->args[1], fcinfo->args[2]);
    gate_enter(&key, &call, name, ACCESS_READ);
    /* In the snapshot of the key's row, no prune has removed the revision that it names. */
    store_open(&call, &bookmark_table, AccessShareLock);
    key_read_for_statement(&key);

    result_begin(fcinfo);
    if (revision_current(&key, &current))
    {
        Resolved resolved = {some_pointer(PG_DETOAST_DATUM(current.stored.value)), NONE,
                             some(BoolGetDatum(current.bookmark.format == 0))};

        current.stored = resolved.data;
        if (reader.owner.data)
            resolved = migration_resolve(revision_content(&current), reader, name);
        RESULT_ADD(resolved.data, some(Int64GetDatum(current.number)), resolved.migrated_from,
                   resolved.legacy);
    }
    call_end(&call);
    PG_RETURN_VOID();
}

/* Steps to the next key with this prefix that has a bookmark, and that the caller may read. */
static bool
next_bookmark_key(KeyWalk *walk, Span prefix, Key *key)
{
    while (key_walk_next(walk, key) && span_starts_with(key->name, prefix))
        if (DatumGetBool(row_get(&key->row, KEY_HAS_BOOKMARK)) && access_to(key->name) >= ACCESS_READ)
            return true;
    return false;
}

SQL_FUNCTION(ckpt_bookmark_list)
{
    Call call;
    Span prefix;
    KeyWalk walk;
    Key key;

    call_begin(&call, "bookmark_list", fcinfo);
    prefix = prefix_argument(&call, 0);

    result_begin(fcinfo);
    key_walk_begin(&walk, &call, prefix);
    while (next_bookmark_key(&walk, prefix, &key))
        RESULT_ADD(some(key.datum));
    key_walk_end(&walk);
    call_end(&call);
    PG_RETURN_VOID();
}

typedef struct Resolving
{
    const Bookmark *stored;
    Shape reader;
    Span key;
    NullableDatum *data;
} Resolving;

static void
resolve(void *argument)
{
    const Resolving *resolving = argument;

    *resolving->data = migration_resolve(resolving->stored, resolving->reader, resolving->key).data;
}

/* Returns the message of a KP005, or NULL with data filled in. */
static const char *
try_resolve(const Bookmark *stored, Shape reader, Span key, NullableDatum *data)
{
    ErrorData *error =
        subtransaction_try(resolve, &(Resolving){stored, reader, key, data}, UNDO_WORK, CurrentMemoryContext);

    if (error && error->sqlerrcode != ERRCODE_INCOMPATIBLE)
        ReThrowError(error);
    return error ? error->message : NULL;
}

SQL_FUNCTION(ckpt_bookmark_plan)
{
    Call call;
    Shape reader;
    Span prefix;
    KeyWalk walk;
    Key key;

    call_begin(&call, "bookmark_plan", fcinfo);
    reader = required_shape(&call, 0);
    prefix = prefix_argument(&call, 2);

    result_begin(fcinfo);
    store_open(&call, &bookmark_table, AccessShareLock);
    key_walk_begin(&walk, &call, prefix);
    while (next_bookmark_key(&walk, prefix, &key))
    {
        Revision current;
        NullableDatum data = NONE;
        const char *failure;

        revision_current(&key, &current);
        if (current.bookmark.shape.owner.data && !span_equal(current.bookmark.shape.owner, reader.owner))
            continue;
        failure = try_resolve(revision_content(&current), reader, key.name, &data);
        RESULT_ADD(some(key.datum),
                   some_text(compatibility_names[envelope_compatibility(&current.bookmark, reader)]), data,
                   some_text(failure));
    }
    key_walk_end(&walk);
    call_end(&call);
    PG_RETURN_VOID();
}
