/* Pausing, resuming and dropping a key. */
#include "postgres.h"

#include "admin/tables.h"
#include "gate/event.h"
#include "gate/gate.h"
#include "gate/prefix_pause.h"
#include "gate/share.h"
#include "state/backup/manifest_retire.h"
#include "state/cursor/cursor.h"
#include "state/cursor/ledger.h"
#include "state/health.h"
#include "state/ingest/reject.h"

/* Where the pipeline stands, for the event. */
static Datum
describe_key(const Key *key)
{
    bool has_bookmark = DatumGetBool(row_get(&key->row, KEY_HAS_BOOKMARK));

    return JSON_OBJECT_OF(
        {"holder", json_optional_string(row_optional_span(&key->row, KEY_HOLDER))},
        {"checkpoint_id", cursor_position(key) > 0 ? json_u64(cursor_position(key)) : json_null()},
        {"bookmark_revision",
         has_bookmark ? json_u64((uint64) row_i64(&key->row, KEY_BOOKMARK_REVISION)) : json_null()});
}

static void
change_mode(Key *key, KeyMode mode)
{
    if (key_mode(key) == mode)
    {
        key_save(key, KEY_HELD);
        return;
    }
    event_record(key->call, key->name, describe_key(key));
    key_set_mode(key, mode);
    key_save(key, KEY_WRITTEN);
}

SQL_FUNCTION(ckpt_key_pause)
{
    Call call;
    Key key;
    Span name;

    call_begin(&call, "key_pause", fcinfo);
    name = key_argument(&call, 0);
    optional_timeout_argument(&call, 1);
    gate_admin_alone(&key, &call, name);
    change_mode(&key, KEY_PAUSED);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_key_resume)
{
    Call call;
    Key key;
    Span prefix;

    call_begin(&call, "key_resume", fcinfo);
    gate_lock(&key, &call, key_argument(&call, 0), ACCESS_ADMIN);
    call_require_durable_commit();
    if (!key.exists)
        gate_require_listed(&key);
    /* The drop did not wait for the reports that were open. */
    if (key_mode(&key) == KEY_DROPPED)
        store_delete_all(&call, &(Range){&health_table, 1, {key.datum}});
    change_mode(&key, KEY_RUNNING);
    prefix = prefix_pause_on(&call, key.name);
    if (prefix.data)
        ereport(WARNING,
                errmsg("key %s stays paused with its prefix %s", text_quoted(key.name), text_quoted(prefix)),
                errhint("ckpt.prefix_resume ends that pause."));
    call_end(&call);
    PG_RETURN_VOID();
}

/*
 * The key's row stays, with all that must not repeat or be forgotten: the fence, the cursor's peak, the last
 * revision and the chain's length. So does its row in lease_data, which leases_revoke reads on a subscriber.
 */
SQL_FUNCTION(ckpt_key_drop)
{
    Call call;
    Key key;

    call_begin(&call, "key_drop", fcinfo);
    gate_enter(&key, &call, key_argument(&call, 0), ACCESS_ADMIN);
    call_require_writable(&call);
    key_read(&key);
    if (!key_is_listed(&key) && rejects_drop(&call, key.name))
        return call_return(&call, some(0));
    gate_admin_alone(&key, &call, key.name);
    /* The caller may go on to delete what the key has loaded, and must see all of it. */
    key_require_claims_seen(&key);
    manifests_prepare_drop(&key);
    event_record(&call, key.name, describe_key(&key));

    fence_void(&key);
    for (int i = 0; i < private_table_count; i++)
        if (private_tables[i]->dropped_with_key)
            store_delete_all(&call, &(Range){private_tables[i], 1, {key.datum}});
    ledger_record_forgetting(&key, 0);
    deeds_note(key.name, MADE_PROGRESS | REPAIRED_CURSOR);
    cursor_set(&key, 0, NO_TOKEN);
    row_set(&key.row, KEY_NAMESPACE, NONE);
    row_set(&key.row, KEY_HAS_BOOKMARK, some(BoolGetDatum(false)));
    row_set(&key.row, KEY_BOOKMARK_TID, NONE);
    row_set(&key.row, KEY_LAST_MOVED_AT, NONE);
    key_set_mode(&key, KEY_DROPPED);
    key_save(&key, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}
