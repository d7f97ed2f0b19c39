#include "postgres.h"

#include "gate/fence.h"
#include "state/cursor.h"
#include "state/ledger.h"

#define MAX_DIGEST_BYTES 64

char *
cursor_describe(uint64 position)
{
    return position > 0 ? psprintf("at " UINT64_FORMAT, position) : "absent";
}

void
cursor_set(Key *key, Cursor cursor)
{
    Row *row = &key->row;

    row_set(row, KEY_CURSOR_ID, cursor.checkpoint_id > 0 ? some_u64(cursor.checkpoint_id) : NONE);
    row_set(row, KEY_CURSOR_TOKEN, cursor.checkpoint_id > 0 ? some_u64(cursor.token) : NONE);
    row_set(row, KEY_CURSOR_FROM, NONE);
    row_set(row, KEY_CURSOR_DIGEST, NONE);
    row_set(row, KEY_CURSOR_UPDATED_AT, some_now());
    if (cursor.checkpoint_id > cursor_peak(key))
        row_set(row, KEY_CURSOR_PEAK, row_nullable(row, KEY_CURSOR_ID));
}

SQL_FUNCTION(ckpt_cursor_get)
{
    Call call;
    Key key;

    call_begin(&call, "cursor_get", fcinfo);
    gate_enter(&key, &call, key_argument(&call, 0), ACCESS_WRITE);
    key_read(&key);
    result_begin(fcinfo);
    if (row_has(&key.row, KEY_CURSOR_ID))
        RESULT_ADD(row_nullable(&key.row, KEY_CURSOR_ID), row_nullable(&key.row, KEY_CURSOR_TOKEN));
    call_end(&call);
    PG_RETURN_VOID();
}

static Span
digest_argument(FunctionCallInfo fcinfo, int number)
{
    Span digest = PG_ARGISNULL(number) ? span_of(NULL, 0) : span_of_datum(PG_GETARG_DATUM(number));

    if (digest.len > MAX_DIGEST_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("digest must be at most %d bytes, found %zu", MAX_DIGEST_BYTES, digest.len),
                errhint("Pass a hash of the content, such as sha256(content)."));
    return digest;
}

static void
refuse_move(const Key *key, uint64 from, uint64 to, Span digest)
{
    const Row *row = &key->row;
    uint64 position = cursor_position(key);

    if (position != to || !row_has(row, KEY_CURSOR_FROM) || row_u64(row, KEY_CURSOR_FROM) != from)
        ereport(ERROR, errcode(ERRCODE_CONFLICT),
                errmsg("the cursor of key %s is %s, expected %s", text_quoted(key->name),
                       cursor_describe(position), cursor_describe(from)),
                errhint("Read it again with ckpt.cursor_get, and resume from there."));
    if (digest.data && row_has(row, KEY_CURSOR_DIGEST) &&
        !span_equal(digest, row_span(row, KEY_CURSOR_DIGEST)))
        ereport(ERROR, errcode(ERRCODE_DIVERGED),
                errmsg("key %s already moved from " UINT64_FORMAT " to " UINT64_FORMAT
                       ", with another digest",
                       text_quoted(key->name), from, to),
                errhint("The source gave other content for the same checkpoint. Stop, and find out why."));
    ereport(ERROR, errcode(ERRCODE_ALREADY_COMMITTED),
            errmsg("key %s already moved from " UINT64_FORMAT " to " UINT64_FORMAT, text_quoted(key->name),
                   from, to),
            errhint("Roll back, treat this retry as done, and go on from " UINT64_FORMAT ".", to));
}

SQL_FUNCTION(ckpt_cursor_advance)
{
    Call call;
    Key key;
    Span name;
    uint64 from;
    Cursor to;
    Span digest;

    call_begin(&call, "cursor_advance", fcinfo);
    name = key_argument(&call, 0);
    from = u64_argument(required_argument(&call, 1, "expected"), "expected", 0);
    to.checkpoint_id = u64_argument(required_argument(&call, 2, "checkpoint_id"), "checkpoint_id", 1);
    to.token = token_argument(&call, 3);
    digest = digest_argument(fcinfo, 4);
    if (to.checkpoint_id <= from)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("checkpoint_id for key %s must be above expected (" UINT64_FORMAT
                       "), found " UINT64_FORMAT,
                       text_quoted(name), from, to.checkpoint_id),
                errhint("Only ckpt.cursor_rewind moves a cursor back."));
    if (is_batch_key(name))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("key %s starts with \"%s\", and so belongs to batches", text_quoted(name),
                       NAMESPACE_KEY_PREFIX),
                errhint("Use ckpt.batch_commit, or another key."));
    optional_timeout_argument(&call, 5);
    gate_guard(&key, &call, name, ACCESS_WRITE, to.token);

    if (cursor_position(&key) != from)
        refuse_move(&key, from, to.checkpoint_id, digest);
    cursor_set(&key, to);
    row_set(&key.row, KEY_CURSOR_FROM, some_u64(from));
    row_set(&key.row, KEY_CURSOR_DIGEST, some_span(digest));
    key_save(&key, KEY_MOVED);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_cursor_rewind)
{
    Call call;
    Key key;
    Span name;
    Cursor to;
    uint64 position;

    call_begin(&call, "cursor_rewind", fcinfo);
    name = key_argument(&call, 0);
    to.checkpoint_id = u64_argument(required_argument(&call, 1, "checkpoint_id"), "checkpoint_id", 0);
    to.token = optional_token_argument(&call, 2);
    gate_rewind(&key, &call, name, to.token);

    position = cursor_position(&key);
    if (to.checkpoint_id > position)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the cursor of key %s is %s, and cannot be rewound forwards to " UINT64_FORMAT,
                       text_quoted(name), cursor_describe(position), to.checkpoint_id),
                errhint("The view ckpt.cursors shows where it is."));
    if (is_batch_key(name))
        ledger_forget_above(&key, to.checkpoint_id);

    if (to.token == NO_TOKEN && position > 0)
        to.token = row_u64(&key.row, KEY_CURSOR_TOKEN);
    cursor_set(&key, to);
    key_save(&key, to.checkpoint_id < position ? KEY_MOVED : KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}
