/* The tables of files, and what a manifest does to them when it is stored and retired. */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "state/backup/file_list.h"
#include "state/backup/file_lock.h"
#include "state/backup/manifest.h"
#include "store/handle.h"

Table file_list_table = {
    "file_list_data",
    {
        [LIST_FILES_KEY] = {"files_key", TEXTOID},
        [LIST_ID] = {"list", INT8OID},
        [LIST_RELEASED_AT] = {"released_at", TIMESTAMPTZOID},
        [LIST_FILES] = {"files", TEXTARRAYOID},
    },
    {{2, {LIST_FILES_KEY, LIST_ID}}, [LISTS_BY_RELEASE] = {2, {LIST_FILES_KEY, LIST_RELEASED_AT}}},
};

Table file_use_table = {
    "file_use_data",
    {
        [USE_FILES_KEY] = {"files_key", TEXTOID},
        [USE_HANDLE] = {"handle", TEXTOID},
        [USE_LIST] = {"list", INT8OID},
    },
    {{3, {USE_FILES_KEY, USE_HANDLE, USE_LIST}}},
};

Table condemned_file_table = {
    "condemned_file_data",
    {
        [CONDEMNED_FILES_KEY] = {"files_key", TEXTOID},
        [CONDEMNED_HANDLE] = {"handle", TEXTOID},
        [CONDEMNED_IS_FORGOTTEN] = {"is_forgotten", BOOLOID},
        [CONDEMNED_LONG_NAME] = {"long_name", TEXTOID},
    },
    {
        [PRIMARY_KEY] = {2, {CONDEMNED_FILES_KEY, CONDEMNED_HANDLE}},
        [CONDEMNED_BY_FORGETTING] = {3, {CONDEMNED_FILES_KEY, CONDEMNED_IS_FORGOTTEN, CONDEMNED_HANDLE}},
    },
};

Table file_sharer_table = {
    "file_sharer_data",
    {[SHARER_KEY] = {"key", TEXTOID}, [SHARER_FILES_HANDLE] = {"files_handle", TEXTOID}},
    {{2, {SHARER_KEY, SHARER_FILES_HANDLE}}, [SHARERS_BY_FILES_KEY] = {2, {SHARER_FILES_HANDLE, SHARER_KEY}}},
    .dropped_with_key = true,
    .written_under_key = true,
};

bool
file_find_condemned(Call *call, Datum files_key, Span file, Row *condemned)
{
    return store_find(call, &(Range){&condemned_file_table, 2, {files_key, handle_of(file)}}, condemned);
}

Span
manifest_files_key(const Row *manifest)
{
    return row_span(manifest, row_has(manifest, MANIFEST_FILES_KEY) ? MANIFEST_FILES_KEY : MANIFEST_KEY);
}

void
file_sharer_note(const Key *key, Span files_key)
{
    Row sharer;
    Row known;
    Range range;

    if (span_equal(files_key, key->name))
        return;
    ROW_BUILD(&sharer, &file_sharer_table, some(key->datum), some(handle_of(files_key)));
    range = range_of_row(&sharer, PRIMARY_KEY);
    if (!store_find(key->call, &range, &known))
        store_insert(key->call, &sharer);
}

static void
require_not_condemned(Call *call, const Row *manifest, Datum files_key, Names files)
{
    Row condemned;

    if (!store_find(call, &(Range){&condemned_file_table, 1, {files_key}}, &condemned))
        return;
    for (int i = 0; i < files.count; i++)
        if (file_find_condemned(call, files_key, files.items[i], &condemned))
            ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(call->key),
                    errmsg("manifest %s of key %s names the file %s, which is condemned",
                           text_quoted(manifest_id(manifest)), text_quoted(call->key),
                           text_quoted(files.items[i])),
                    errhint("ckpt.files_expire has listed it, so it may be deleted at any time. "
                            "Write the file again under a new name."));
}

/* Keys that share files do not wait for each other, so they cannot count. The primary key refuses a repeat.
 */
static Datum
new_list_id(void)
{
    int64 id;

    if (!pg_strong_random(&id, sizeof id))
        elog(ERROR, "could not generate a random number");
    return Int64GetDatum(id);
}

void
file_list_add(Call *call, Row *manifest, Names files)
{
    Datum files_key = span_to_datum(manifest_files_key(manifest));
    Datum id = new_list_id();
    BulkInsert uses = {call, &file_use_table};
    Row row;

    files_lock(call, manifest_files_key(manifest), NAMING_FILES);
    require_not_condemned(call, manifest, files_key, files);

    ROW_BUILD(&row, &file_list_table, some(files_key), some(id), NONE, some(names_to_array(files)));
    store_insert(call, &row);
    for (int i = 0; i < files.count; i++)
    {
        ROW_BUILD(&row, &file_use_table, some(files_key), some(handle_of(files.items[i])), some(id));
        bulk_add(&uses, &row);
    }
    bulk_end(&uses);
    row_set(manifest, MANIFEST_FILE_LIST, some(id));
}

/* Only the holder of the manifest's key changes its list, so the read needs no snapshot or predicate lock. */
static void
find_list(Call *call, const Row *manifest, Row *list)
{
    Range range = {&file_list_table,
                   2,
                   {span_to_datum(manifest_files_key(manifest)), row_get(manifest, MANIFEST_FILE_LIST)},
                   .snapshot = SnapshotSelf};

    if (!store_find(call, &range, list))
        row_raise_damaged(manifest, MANIFEST_FILE_LIST);
}

Names
file_list_read(Call *call, const Row *manifest)
{
    Row list;

    find_list(call, manifest, &list);
    return names_of_array(row_get(&list, LIST_FILES));
}

void
file_list_release(Call *call, const Row *manifest, TimestampTz now)
{
    Row list;

    if (!row_has(manifest, MANIFEST_FILE_LIST))
        return;
    find_list(call, manifest, &list);
    row_set(&list, LIST_RELEASED_AT, some(TimestampTzGetDatum(now)));
    store_update(call, &list);
}
