/* Setting the cursor in a key's row, and checking a move. */
#include "postgres.h"

#include "gate/progress.h"
#include "state/cursor/cursor.h"

char *
cursor_describe(uint64 position)
{
    return position > 0 ? psprintf("at " UINT64_FORMAT, position) : "absent";
}

void
cursor_set(Key *key, uint64 position, uint64 token)
{
    Row *row = &key->row;

    row_set(row, KEY_CURSOR_ID, position > 0 ? some_u64(position) : NONE);
    row_set(row, KEY_CURSOR_TOKEN, position > 0 ? some_u64(token) : NONE);
    row_set(row, KEY_CURSOR_FROM, NONE);
    row_set(row, KEY_CURSOR_DIGEST, NONE);
    row_set(row, KEY_CURSOR_UPDATED_AT, some_now());
    if (position > cursor_peak(key))
        row_set(row, KEY_CURSOR_PEAK, row_nullable(row, KEY_CURSOR_ID));
}

Move
move_arguments(Call *call)
{
    Move move = {key_argument(call, 0)};

    move.from = u64_argument(required_argument(call, 1, "expected"), "expected", 0);
    move.to = u64_argument(required_argument(call, 2, "checkpoint_id"), "checkpoint_id", 1);
    return move;
}

void
move_require_forwards(const Move *move)
{
    if (move->to <= move->from)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("checkpoint_id for key %s must be above expected (" UINT64_FORMAT
                       "), found " UINT64_FORMAT,
                       text_quoted(move->key), move->from, move->to),
                move->to == move->from ? errhint("With nothing new to load, leave the cursor as it is.")
                                       : errhint("Only ckpt.cursor_rewind moves a cursor back."));
}

void
cursor_move(Key *key, const Move *move, uint64 token, Span digest)
{
    progress_note(key->name);
    cursor_set(key, move->to, token);
    row_set(&key->row, KEY_CURSOR_FROM, some_u64(move->from));
    row_set(&key->row, KEY_CURSOR_DIGEST, some_span(digest));
}

bool
cursor_last_moved_by(const Key *key, const Move *move)
{
    return cursor_position(key) == move->to && row_has(&key->row, KEY_CURSOR_FROM) &&
           row_u64(&key->row, KEY_CURSOR_FROM) == move->from;
}

void
raise_cursor_conflict(const Move *move, uint64 position, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_CONFLICT), errkey(move->key),
            errmsg("the cursor of key %s is %s, expected %s", text_quoted(move->key),
                   cursor_describe(position), cursor_describe(move->from)),
            errhint("%s", hint));
}
