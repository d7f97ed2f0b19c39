/* The calls files_expire and files_forget. file_list.h explains their tables and their lock. */
#include "postgres.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "gate/subscriber.h"
#include "state/backup/file_list.h"
#include "state/backup/file_lock.h"
#include "state/backup/manifest.h"
#include "store/handle.h"
#include "store/scratch.h"
#include "value/grow.h"

/* A files_key need not be a key. Where it is none, this only has its name. */
static void
enter_files(Key *files, Call *call, Span name)
{
    Row row;

    gate_enter(files, call, name, ACCESS_ADMIN);
    call_require_writable(call);
    /* Its copy may lack a manifest that names the file. */
    subscriber_refuse_worker(call);
    key_read(files);
    if (!files->exists && !store_find(call, &(Range){&file_list_table, 1, {files->datum}}, &row) &&
        !store_find(call, &(Range){&condemned_file_table, 1, {files->datum}}, &row) &&
        !store_find(call, &(Range){&file_sharer_table, 1, {handle_of(name)}, .index = SHARERS_BY_FILES_KEY},
                    &row))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("no manifest has the files_key %s", text_quoted(name)),
                errhint("Pass the files_key that ckpt.manifest_put was given, or else the manifests' key."));
}

/* A manifest that does not say which files it needs may need any. */
static void
require_files_named(const Key *key, Span files_key)
{
    for (Standing standing = STANDING_PROVEN; standing < STANDING_RETIRED; standing++)
    {
        Range range = manifests_of_standing(key, standing);
        RowScan scan;
        Row manifest;

        scan_begin(key->call, &scan, &range);
        while (scan_next(&scan, &manifest))
            if (!row_has(&manifest, MANIFEST_FILE_LIST))
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("the files of %s cannot expire, because %s does not name its files",
                               text_quoted(files_key),
                               access_to(key->name) < ACCESS_READ
                                   ? "a manifest of another key that uses them"
                                   : psprintf("manifest %s of key %s", text_quoted(manifest_id(&manifest)),
                                              text_quoted(key->name))),
                        errhint("Repeat its ckpt.manifest_put with the argument files, or retire it."));
        scan_end(&scan);
    }
}

static void
require_all_files_named(const Key *files)
{
    Range range = {&file_sharer_table, 1, {handle_of(files->name)}, .index = SHARERS_BY_FILES_KEY};
    RowScan scan;
    Row sharer;
    Key key;

    require_files_named(files, files->name);
    scan_begin(files->call, &scan, &range);
    while (scan_next(&scan, &sharer))
    {
        key_init(&key, files->call, row_span(&sharer, SHARER_KEY));
        require_files_named(&key, files->name);
    }
    scan_end(&scan);
}

static int
ascending(const void *a, const void *b, void *unused pg_attribute_unused())
{
    return (*(const int64 *) a > *(const int64 *) b) - (*(const int64 *) a < *(const int64 *) b);
}

/* Their ids, lowest first. The lists that are not released come last in the index. */
static int64 *
lists_released_by(const Key *files, TimestampTz until, uint32 *count)
{
    Range range = {&file_list_table,
                   1,
                   {files->datum, TimestampTzGetDatum(until)},
                   .index = LISTS_BY_RELEASE,
                   .until = true};
    int64 *ids = NULL;
    RowScan scan;
    Row list;

    scan_begin(files->call, &scan, &range);
    for (*count = 0; scan_next(&scan, &list); ++*count)
    {
        ids = grow_array(ids, *count, sizeof *ids);
        ids[*count] = row_i64(&list, LIST_ID);
    }
    scan_end(&scan);
    if (ids)
        qsort_interruptible(ids, *count, sizeof *ids, ascending, NULL);
    return ids;
}

/*
 * True if that was the file's last use. Lists are removed in the order of their ids, so a later use either
 * stays or gets its own turn. Only the last looks back, past the uses that this call has deleted.
 */
static bool
remove_use(const Key *files, Datum handle, int64 list)
{
    Range range = {&file_use_table, 2, {files->datum, handle, Int64GetDatum(list)}, .at_least = 1};
    bool has_later;
    RowScan scan;
    Row use;

    scan_begin(files->call, &scan, &range);
    if (!scan_next(&scan, &use) || row_i64(&use, USE_LIST) != list)
        row_raise_damaged(&(Row){&file_use_table}, USE_LIST);
    store_delete(files->call, &use, WAIT_IF_BUSY);
    has_later = scan_next(&scan, &use);
    scan_end(&scan);

    range.at_least = 0;
    return !has_later && !store_find(files->call, &range, &use);
}

static bool
condemn_if_unused(const Key *files, Span file, int64 list)
{
    Datum handle = handle_of(file);
    Row condemned;

    if (!remove_use(files, handle, list))
        return false;
    ROW_BUILD(&condemned, &condemned_file_table, some(files->datum), some(handle), some(BoolGetDatum(false)),
              handle_is_hash(handle) ? some_span(file) : NONE);
    store_insert(files->call, &condemned);
    return true;
}

/* Returns how many files that condemns. */
static uint64
remove_list(const Key *files, int64 id)
{
    uint64 condemned = 0;
    MemoryContext scratch;
    Names names;
    Row list;

    if (!store_find(files->call, &(Range){&file_list_table, 2, {files->datum, Int64GetDatum(id)}}, &list))
        row_raise_damaged(&(Row){&file_list_table}, LIST_ID);
    names = names_of_array(row_get(&list, LIST_FILES));
    scratch = scratch_begin();
    for (int i = 0; i < names.count; i++, MemoryContextReset(scratch))
        condemned += condemn_if_unused(files, names.items[i], id);
    scratch_end(scratch);
    store_delete(files->call, &list, WAIT_IF_BUSY);
    return condemned;
}

static uint64
remove_lists(const Key *files, TimestampTz released_by)
{
    uint32 count;
    const int64 *ids = lists_released_by(files, released_by, &count);
    MemoryContext scratch = scratch_begin();
    uint64 condemned = 0;

    for (uint32 i = 0; i < count; i++, MemoryContextReset(scratch))
        condemned += remove_list(files, ids[i]);
    scratch_end(scratch);
    return condemned;
}

static void
add_condemned(const Key *files)
{
    FunctionCallInfo fcinfo = files->call->fcinfo;
    Range range = {
        &condemned_file_table, 2, {files->datum, BoolGetDatum(false)}, .index = CONDEMNED_BY_FORGETTING};
    MemoryContext scratch;
    RowScan scan;
    Row row;

    result_begin(fcinfo);
    scan_begin(files->call, &scan, &range);
    scratch = scratch_begin();
    while (scratch_scan_next(scratch, &scan, &row))
        RESULT_ADD(some_span(
            row_span(&row, row_has(&row, CONDEMNED_LONG_NAME) ? CONDEMNED_LONG_NAME : CONDEMNED_HANDLE)));
    scratch_end(scratch);
    scan_end(&scan);
}

SQL_FUNCTION(ckpt_files_expire)
{
    Call call;
    Key files;
    Span name;
    int64 age;
    uint64 condemned;

    call_begin(&call, "files_expire", fcinfo);
    name = name_argument(&call, 0, "files_key");
    age = older_than_argument(&call, 1);
    enter_files(&files, &call, name);
    call_require_durable_commit();
    files_lock(&call, name, CONDEMNING_FILES);
    store_open(&call, &file_use_table, RowExclusiveLock);

    require_all_files_named(&files);
    condemned = remove_lists(&files, GetCurrentTimestamp() - age);
    if (condemned > 0)
    {
        event_record(&call, name, JSON_OBJECT_OF({"condemned", json_u64(condemned)}));
        call_notify(&call, name);
    }
    add_condemned(&files);
    call_end(&call);
    PG_RETURN_VOID();
}

/* False if it was forgotten before, perhaps by a cleaner that this one has waited for. */
static bool
forget(const Key *files, Span file)
{
    Row row;

    do
    {
        if (!file_find_condemned(files->call, files->datum, file, &row))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("file %s of %s is not condemned", text_quoted(file), text_quoted(files->name)),
                    errhint("Delete and forget only the files that ckpt.files_expire returns."));
        if (DatumGetBool(row_get(&row, CONDEMNED_IS_FORGOTTEN)))
            return false;
        row_set(&row, CONDEMNED_IS_FORGOTTEN, some(BoolGetDatum(true)));
    } while (!store_try_update(files->call, &row, WAIT_IF_BUSY));
    return true;
}

SQL_FUNCTION(ckpt_files_forget)
{
    Call call;
    Key files;
    Span name;
    Names names;
    MemoryContext scratch;
    int64 forgotten = 0;

    call_begin(&call, "files_forget", fcinfo);
    name = name_argument(&call, 0, "files_key");
    names = names_argument(&call, 1, "an element of files");
    enter_files(&files, &call, name);

    scratch = scratch_begin();
    for (int i = 0; i < names.count; i++, MemoryContextReset(scratch))
        forgotten += forget(&files, names.items[i]);
    scratch_end(scratch);
    if (forgotten > 0)
        call_notify(&call, name);
    return call_return(&call, some(Int64GetDatum(forgotten)));
}
