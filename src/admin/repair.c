/* Setting a fence or a cursor back by hand. */
#include "postgres.h"

#include "gate/gate.h"
#include "state/cursor.h"
#include "state/ledger.h"

/* A mistyped name must neither look like a repair nor become a key. */
static void
save_repair(Key *key, bool creates_key, KeyChange change)
{
    if (key->exists || creates_key)
    {
        key_save(key, change);
        return;
    }
    ereport(
        WARNING,
        errmsg("key %s does not exist, so ckpt.%s changed nothing", text_quoted(key->name), key->call->name),
        errhint("The view ckpt.status lists the keys."));
    key_hold_name(key);
}

SQL_FUNCTION(ckpt_fence_reset)
{
    Call call;
    Key key;
    Span name;
    uint64 token;

    call_begin(&call, "fence_reset", fcinfo);
    name = key_argument(&call, 0);
    token = optional_token_argument(&call, 1);
    gate_lock(&key, &call, name, ACCESS_ADMIN);

    fence_set(&key, token == NO_TOKEN ? FENCE_NONE : FENCE_OUTSIDE, token);
    if (row_has(&key.row, KEY_CURSOR_TOKEN))
        row_set(&key.row, KEY_CURSOR_TOKEN,
                some_u64(Min(row_u64(&key.row, KEY_CURSOR_TOKEN), Max(token, 1))));
    call_require_durable_commit();
    save_repair(&key, token != NO_TOKEN, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_cursor_rewind)
{
    Call call;
    Key key;
    Span name;
    uint64 to;
    uint64 token;
    uint64 position;

    call_begin(&call, "cursor_rewind", fcinfo);
    name = key_argument(&call, 0);
    to = u64_argument(required_argument(&call, 1, "checkpoint_id"), "checkpoint_id", 0);
    token = optional_token_argument(&call, 2);
    gate_rewind(&key, &call, name, token);

    position = cursor_position(&key);
    if (to > position)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the cursor of key %s is %s, and cannot be rewound forwards to " UINT64_FORMAT,
                       text_quoted(name), cursor_describe(position), to),
                errhint("The view ckpt.cursors shows where it is."));
    if (ledger_owns_key(name))
        ledger_forget_above(&key, to);

    if (token == NO_TOKEN && position > 0)
        token = row_u64(&key.row, KEY_CURSOR_TOKEN);
    cursor_set(&key, to, token);
    save_repair(&key, token != NO_TOKEN, to < position ? KEY_MOVED : KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}
