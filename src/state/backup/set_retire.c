/* The call set_retire. */
#include "postgres.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "state/backup/set.h"
#include "store/scratch.h"
#include "value/json.h"

static void
require_retirable(const Key *key, Span id, Row *set)
{
    Row latest;

    if (!set_find_row(key, &set_table, id, set))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("key %s has no set %s", text_quoted(key->name), text_quoted(id)),
                errhint("The view ckpt.checkpoint_sets lists the sets that are not retired."));
    if (set_find_latest_restorable(key, &latest) && span_equal(row_span(&latest, SET_ID), id))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("set %s is the newest restorable one of key %s", text_quoted(id), text_quoted(key->name)),
            errhint("Verify a newer set first. If this one is damaged, report that with ckpt.restore_fail."));
}

static void
remove_members(const Key *key, Span set_id)
{
    MemoryContext scratch;
    RowScan scan;
    Row member;

    store_open(key->call, &member_table, RowExclusiveLock);
    store_open(key->call, &withdrawal_table, RowExclusiveLock);
    scan_begin(key->call, &scan,
               &(Range){&member_table, 2, {key->datum, span_to_datum(set_id)}, .index = MEMBERS_BY_SET});
    scratch = scratch_begin();
    while (scratch_scan_next(scratch, &scan, &member))
    {
        Row withdrawal;

        if (set_find_row(key, &withdrawal_table, row_span(&member, MEMBER_CHECKPOINT), &withdrawal))
            store_delete(key->call, &withdrawal, WAIT_IF_BUSY);
        store_delete(key->call, &member, WAIT_IF_BUSY);
    }
    scratch_end(scratch);
    scan_end(&scan);
}

SQL_FUNCTION(ckpt_set_retire)
{
    Call call;
    Key key;
    Span name;
    Span id;
    Row set;
    Row retired;

    call_begin(&call, "set_retire", fcinfo);
    name = key_argument(&call, 0);
    id = span_of_datum(required_argument(&call, 1, "checkpoint_set_id"));
    gate_admin(&key, &call, name);
    key_require_running(&key);

    require_retirable(&key, id, &set);
    remove_members(&key, id);
    store_delete(&call, &set, WAIT_IF_BUSY);
    ROW_BUILD(&retired, &retired_set_table, some(key.datum), some_span(id));
    store_insert(&call, &retired);
    event_record(&call, name, JSON_OBJECT_OF({"checkpoint_set_id", json_string(id)}));
    key_save(&key, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}
