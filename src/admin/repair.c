/* Setting a fence or a cursor by hand. */
#include "postgres.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "state/cursor/cursor.h"
#include "state/cursor/ledger.h"
#include "state/position.h"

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
    gate_admin_for(&key, &call, name, token);
    call_require_durable_commit();

    if (!fence_takes_outside_token(&key, token))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("fencing_token for key %s must not lie from 2^52 to below 2^53, where the tokens of "
                       "leases do",
                       text_quoted(name)));
    reset_fence(&key, token);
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
raise_no_cursor(const Key *key, PositionKind kind, const char *right_call)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("key %s has %s and no cursor, so ckpt.%s would not move its position",
                   text_quoted(key->name), position_name(kind), key->call->name),
            errhint("Use %s.", right_call));
}

static void
rewind_cursor(Key *key, uint64 to, uint64 token, bool voided_token)
{
    uint64 position = cursor_position(key);
    bool stays_skipped = to == position && cursor_was_skipped(key);

    if (to < position)
        deeds_note(key->name, MADE_PROGRESS | REPAIRED_CURSOR);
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
    PositionKind kind;

    call_begin(&call, "cursor_rewind", fcinfo);
    name = key_argument(&call, 0);
    to = u64_argument(required_argument(&call, 1, "checkpoint_id"), "checkpoint_id", 0);
    token = optional_token_argument(&call, 2);
    voided_token = gate_rewind(&key, &call, name, token);

    kind = position_kind(&key);
    if (kind != AT_CURSOR && kind != NO_POSITION)
        raise_no_cursor(&key, kind, position_repair(kind));
    if (to > cursor_position(&key))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the cursor of key %s is %s, and cannot be rewound forwards to " UINT64_FORMAT,
                   text_quoted(name), cursor_describe(cursor_position(&key)), to),
            ledger_owns_key(name)
                ? errhint(
                      "The view ckpt.cursors shows where it is. Only ckpt.batch_commit moves it forwards.")
                : errhint("ckpt.cursor_skip moves it forwards. What it passes is never loaded."));
    rewind_cursor(&key, to, token, voided_token);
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
    if (position_kind(&key) == AT_WATERMARK)
        raise_no_cursor(&key, AT_WATERMARK, "ckpt.watermark_advance");
    deeds_note(key.name, MADE_PROGRESS | REPAIRED_CURSOR);
    cursor_set(&key, move.to, move.from > 0 ? row_u64(&key.row, KEY_CURSOR_TOKEN) : 1);
    cursor_mark_skipped(&key);
    record_move(&key, move.from, move.to);
    key_save(&key, KEY_MOVED);
    call_end(&call);
    PG_RETURN_VOID();
}
