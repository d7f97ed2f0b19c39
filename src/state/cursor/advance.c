/* Reading a cursor, and moving it forwards by compare-and-swap. */
#include "postgres.h"

#include "gate/gate.h"
#include "state/cursor/cursor.h"
#include "state/cursor/ledger.h"

SQL_FUNCTION(ckpt_cursor_get)
{
    Call call;
    Key key;

    call_begin(&call, "cursor_get", fcinfo);
    gate_enter(&key, &call, key_argument(&call, 0), ACCESS_WRITE);
    key_read_for_statement(&key);
    result_begin(fcinfo);
    if (row_has(&key.row, KEY_CURSOR_ID))
        RESULT_ADD(row_nullable(&key.row, KEY_CURSOR_ID), row_nullable(&key.row, KEY_CURSOR_TOKEN));
    call_end(&call);
    PG_RETURN_VOID();
}

static void
refuse_move(const Key *key, const Move *move, Span digest)
{
    const Row *row = &key->row;

    if (!cursor_last_moved_by(key, move))
        raise_cursor_conflict(move, cursor_position(key),
                              "Read it again with ckpt.cursor_get, and resume from there.");
    if (digest.data && row_has(row, KEY_CURSOR_DIGEST) &&
        !span_equal(digest, row_span(row, KEY_CURSOR_DIGEST)))
        ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
                errmsg("key %s already moved from " UINT64_FORMAT " to " UINT64_FORMAT
                       ", with another digest",
                       text_quoted(key->name), move->from, move->to),
                errhint("The source gave other content for the same checkpoint. Stop, and find out why."));
    ereport(ERROR, errcode(ERRCODE_ALREADY_COMMITTED), errkey(key->name),
            errmsg("key %s already moved from " UINT64_FORMAT " to " UINT64_FORMAT, text_quoted(key->name),
                   move->from, move->to),
            errhint("Roll back, read the cursor again, and resume from there."));
}

SQL_FUNCTION(ckpt_cursor_advance)
{
    Call call;
    Key key;
    Move move;
    uint64 token;
    Span digest;

    call_begin(&call, "cursor_advance", fcinfo);
    move = move_arguments(&call);
    token = token_argument(&call, 3);
    digest = optional_digest_argument(&call, 4);
    move_require_forwards(&move);
    ledger_refuse_own_key(move.key);
    optional_timeout_argument(&call, 5);
    gate_guard(&key, &call, move.key, ACCESS_WRITE, token);

    if (cursor_position(&key) != move.from)
        refuse_move(&key, &move, digest);
    cursor_move(&key, &move, token, digest);
    key_save(&key, KEY_MOVED);
    call_end(&call);
    PG_RETURN_VOID();
}
