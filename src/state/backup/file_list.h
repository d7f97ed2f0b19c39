/*
 * The files that manifests name.
 *
 * A manifest with files has a list, and each name in the list has a row that says so: a use. Retiring the
 * manifest, or dropping its key, only marks the list as released. files_expire later removes the list and its
 * uses, and condemns each name that has no use left.
 *
 * So puts only insert, and those on different keys never wait for each other. They share a lock on their
 * files_key until they commit. files_expire takes it alone, and so sees every use before it condemns, while
 * each later put sees what was condemned. It takes no key's lock.
 */
#ifndef CKPT_STATE_BACKUP_FILE_LIST_H
#define CKPT_STATE_BACKUP_FILE_LIST_H

#include "gate/key.h"
#include "state/backup/names.h"

enum
{
    LIST_FILES_KEY,
    LIST_ID,
    LIST_RELEASED_AT,
    LIST_FILES
};

#define LISTS_BY_RELEASE 1

enum
{
    USE_FILES_KEY,
    USE_HANDLE,
    USE_LIST
};

enum
{
    CONDEMNED_FILES_KEY,
    CONDEMNED_HANDLE,
    CONDEMNED_IS_FORGOTTEN,
    CONDEMNED_LONG_NAME
};

#define CONDEMNED_BY_FORGETTING 1

enum
{
    SHARER_KEY,
    SHARER_FILES_HANDLE
};

#define SHARERS_BY_FILES_KEY 1

extern Table file_list_table;
extern Table file_use_table;
extern Table condemned_file_table;
extern Table file_sharer_table;

bool file_find_condemned(Call *call, Datum files_key, Span file, Row *condemned);

Span manifest_files_key(const Row *manifest);

/* Remembers, until the key is dropped, that it uses the files of another. */
void file_sharer_note(const Key *key, Span files_key);

/* Gives the manifest a list, and the caller writes its row. Raises KP004 for a condemned name. */
void file_list_add(Call *call, Row *manifest, Names files);

/* For an unretired manifest that has a list. */
Names file_list_read(Call *call, const Row *manifest);

/* For an unretired manifest, with or without a list. */
void file_list_release(Call *call, const Row *manifest, TimestampTz now);

#endif
