/* Setting a fence or a cursor by hand. */
#include "postgres.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "state/bookmark/bookmark.h"
#include "state/cursor/cursor.h"
#include "state/cursor/ledger.h"

/* A mistyped name must neither look like a repair nor become a key. */
static void
end_idle_repair(Key *key)
{
    ereport(WARNING,
            errmsg("key %s %s, so ckpt.%s changed nothing", text_quoted(key->name),
                   key->exists ? "was dropped" : "does not exist", key->call->name),
            errhint("The view ckpt.status lists the keys."));
    if (key->exists)
        key_save(key, KEY_HELD);
    else
        key_hold_name(key);
}

static void
reset_fence(Key *key, uint64 token)
{
    static const char *const source_names[] = {[FENCE_NONE] = "none",
                                               [FENCE_OUTSIDE] = "outside",
                                               [FENCE_LEASE] = "lease",
                                               [FENCE_VOID] = "voided lease"};
    FenceSource from = fence_source(key);
    FenceSource to = token == NO_TOKEN ? FENCE_NONE : FENCE_OUTSIDE;

    if (from != to || fence_token(key) != token)
        event_record(
            key->call, key->name,
            JSON_OBJECT_OF({"from", json_string(span_of_cstring(source_names[from]))},
                           {"to", json_string(span_of_cstring(source_names[to]))},
                           {"holder", json_optional_string(row_optional_span(&key->row, KEY_HOLDER))}));
    fence_set(key, to, token);
    if (row_has(&key->row, KEY_CURSOR_TOKEN))
        row_set(&key->row, KEY_CURSOR_TOKEN,
                some_u64(Min(row_u64(&key->row, KEY_CURSOR_TOKEN), Max(token, 1))));
    key_save(key, KEY_WRITTEN);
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
    gate_enter(&key, &call, name, ACCESS_ADMIN);
    gate_lock_for(&key, token);
    call_require_durable_commit();

    if (key_is_listed(&key) || token != NO_TOKEN)
        reset_fence(&key, token);
    else
        end_idle_repair(&key);
    call_end(&call);
    PG_RETURN_VOID();
}

static void
record_move(const Key *key, uint64 from, uint64 to)
{
    event_record(key->call, key->name, JSON_OBJECT_OF({"from", json_u64(from)}, {"to", json_u64(to)}));
}

/* The operator would otherwise believe that the pipeline now stands somewhere else. */
static void
warn_of_watermark(const Key *key)
{
    Revision current;

    if (cursor_position(key) == 0 && revision_current(key, &current) &&
        span_is(current.bookmark.shape.owner, WATERMARK_OWNER))
        ereport(WARNING,
                errmsg("key %s has a watermark and no cursor, and ckpt.%s leaves the watermark as it is",
                       text_quoted(key->name), key->call->name),
                errhint("ckpt.bookmark_rewind moves a watermark back, and ckpt.watermark_advance forwards."));
}

static void
rewind_cursor(Key *key, uint64 to, uint64 token, bool voided_token)
{
    uint64 position = cursor_position(key);
    bool stays_skipped = to == position && cursor_was_skipped(key);

    warn_of_watermark(key);
    if (ledger_owns_key(key->name))
        ledger_forget_above(key, to);
    if (to < position || voided_token)
        record_move(key, position, to);
    cursor_set(key, to, token == NO_TOKEN && position > 0 ? row_u64(&key->row, KEY_CURSOR_TOKEN) : token);
    if (stays_skipped)
        cursor_mark_skipped(key);
    key_save(key, to < position ? KEY_MOVED : KEY_WRITTEN);
}

SQL_FUNCTION(ckpt_cursor_rewind)
{
    Call call;
    Key key;
    Span name;
    uint64 to;
    uint64 token;
    bool voided_token;

    call_begin(&call, "cursor_rewind", fcinfo);
    name = key_argument(&call, 0);
    to = u64_argument(required_argument(&call, 1, "checkpoint_id"), "checkpoint_id", 0);
    token = optional_token_argument(&call, 2);
    voided_token = gate_rewind(&key, &call, name, token);

    if (to > cursor_position(&key))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the cursor of key %s is %s, and cannot be rewound forwards to " UINT64_FORMAT,
                   text_quoted(name), cursor_describe(cursor_position(&key)), to),
            ledger_owns_key(name)
                ? errhint(
                      "The view ckpt.cursors shows where it is. Only ckpt.batch_commit moves it forwards.")
                : errhint("ckpt.cursor_skip moves it forwards. What it passes is never loaded."));
    if (key_is_listed(&key) || token != NO_TOKEN)
        rewind_cursor(&key, to, token, voided_token);
    else
        end_idle_repair(&key);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_cursor_skip)
{
    Call call;
    Key key;
    Move move;

    call_begin(&call, "cursor_skip", fcinfo);
    move = move_arguments(&call);
    move_require_forwards(&move);
    ledger_refuse_own_key(move.key);
    gate_admin(&key, &call, move.key);

    if (cursor_position(&key) != move.from)
        raise_cursor_conflict(
            &move, cursor_position(&key),
            "The view ckpt.cursors shows where it is. See whether the skip is still needed.");
    warn_of_watermark(&key);
    cursor_set(&key, move.to, move.from > 0 ? row_u64(&key.row, KEY_CURSOR_TOKEN) : 1);
    cursor_mark_skipped(&key);
    record_move(&key, move.from, move.to);
    key_save(&key, KEY_MOVED);
    call_end(&call);
    PG_RETURN_VOID();
}
