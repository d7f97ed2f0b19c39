/* The private tables as C sees them. The columns are those of the install script, in its order. */
#ifndef CKPT_STORE_TABLES_H
#define CKPT_STORE_TABLES_H

#define MAX_COLUMNS 17
#define MAX_INDEX_COLUMNS 4

typedef enum TableId
{
    GRANT_TABLE,
    KEY_TABLE,
    LEASE_TABLE,
    COMMIT_TABLE,
    ENTRY_TABLE,
    ABORT_TABLE,
    BOOKMARK_TABLE,
    MIGRATION_TABLE,
    CHAIN_TABLE,
    SET_TABLE,
    MEMBER_TABLE,
    CUT_TABLE,
    LEASE_SERIAL, /* a sequence */
    TABLE_COUNT
} TableId;

/* clang-format off */
enum { GRANT_PREFIX, GRANT_GRANTEE, GRANT_LEVEL };
enum { KEY_NAME, KEY_FENCE_SOURCE, KEY_FENCE, KEY_HOLDER, KEY_CURSOR_ID, KEY_CURSOR_TOKEN, KEY_CURSOR_FROM,
       KEY_CURSOR_DIGEST, KEY_CURSOR_PEAK, KEY_CURSOR_UPDATED_AT, KEY_NAMESPACE, KEY_BOOKMARK_REVISION,
       KEY_HAS_BOOKMARK, KEY_BOOKMARK_TID, KEY_CHAIN_LENGTH, KEY_LAST_WRITE_AT, KEY_LAST_MOVED_AT };
enum { LEASE_KEY, LEASE_SLOT, LEASE_TOKEN, LEASE_EXPIRES_AT };
enum { COMMIT_KEY, COMMIT_ID, COMMIT_PREDECESSOR, COMMIT_FINGERPRINT, COMMIT_ENTRY_COUNT, COMMIT_PAYLOAD_BYTES,
       COMMIT_AT };
enum { ENTRY_KEY, ENTRY_CHECKPOINT, ENTRY_FIRST_PARTICIPANT, ENTRY_PARTICIPANTS, ENTRY_PAYLOADS };
enum { ABORT_KEY, ABORT_ID, ABORT_DIGEST, ABORT_ENTRY_COUNT, ABORT_AT };
enum { BOOKMARK_KEY, BOOKMARK_REVISION, BOOKMARK_FORMAT, BOOKMARK_OWNER, BOOKMARK_VERSION, BOOKMARK_ENVELOPED,
       BOOKMARK_STORED, BOOKMARK_WRITTEN_BY, BOOKMARK_WRITTEN_AT };
enum { MIGRATION_OWNER, MIGRATION_FROM, MIGRATION_SCHEMA, MIGRATION_NAME, MIGRATION_PINNED_OID,
       MIGRATION_PINNED_OWNER };
enum { CHAIN_KEY, CHAIN_SEQ, CHAIN_EPOCH, CHAIN_PREV_HEAD, CHAIN_HEAD, CHAIN_BODY, CHAIN_APPENDED_AT };
enum { SET_KEY, SET_ID, SET_RELEASE, SET_GENERATION, SET_CREATED_AT, SET_STORE_COUNT, SET_TOTAL_BYTES,
       SET_VERIFIED_COUNT, SET_RESTORABLE, SET_TOKEN, SET_MANIFEST };
enum { MEMBER_KEY, MEMBER_CHECKPOINT, MEMBER_SET, MEMBER_GENERATION, MEMBER_ID, MEMBER_URI, MEMBER_SHA256,
       MEMBER_LENGTH, MEMBER_VERIFIED_MILLIS, MEMBER_VERIFIED_AT };
enum { CUT_KEY, CUT_GROUP_HASH, CUT_EPOCH, CUT_COMPLETE, CUT_GROUP, CUT_TRIGGERED_AT, CUT_COMPLETED_AT,
       CUT_STORED_AT, CUT_DOCUMENT };
/* clang-format on */

typedef struct TableSpec
{
    const char *name;
    Oid types[MAX_COLUMNS + 1]; /* ends in InvalidOid */
} TableSpec;

extern const TableSpec table_specs[TABLE_COUNT];

/* An index is known by its columns, so that it may be rebuilt or renamed. */
typedef struct IndexSpec
{
    TableId table;
    int count;
    int columns[MAX_INDEX_COLUMNS];
} IndexSpec;

extern const IndexSpec grants_by_prefix, keys_by_name, leases_by_key, commits_by_id, entries_by_id,
    aborts_by_id, bookmarks_by_revision, migrations_by_version, chain_by_seq, chain_by_prev_head, sets_by_id,
    sets_by_age, members_by_checkpoint, cuts_by_epoch, cuts_by_status;

/* Registers the callback that keeps table_oid current. */
void tables_init(void);

/* May go stale until the table is locked: ask again then. */
Oid table_oid(TableId table);

/* A function that belongs to the extension, in whichever schema that now is. */
Oid extension_function(const char *extension, const char *name, const Oid *argument_types, int count);

/* InvalidOid if there is none with exactly these argument types. */
Oid function_in_schema(Oid schema, const char *name, const Oid *argument_types, int count);

#endif
