/* Reading a cursor, and moving it forwards by compare-and-swap. */
#include "postgres.h"

#include "gate/gate.h"
#include "state/cursor.h"
#include "state/ledger.h"

#define MAX_DIGEST_BYTES 64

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
        ereport(ERROR, errcode(ERRCODE_CONFLICT), errkey(key->name),
                errmsg("the cursor of key %s is %s, expected %s", text_quoted(key->name),
                       cursor_describe(position), cursor_describe(from)),
                errhint("Read it again with ckpt.cursor_get, and resume from there."));
    if (digest.data && row_has(row, KEY_CURSOR_DIGEST) &&
        !span_equal(digest, row_span(row, KEY_CURSOR_DIGEST)))
        ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
                errmsg("key %s already moved from " UINT64_FORMAT " to " UINT64_FORMAT
                       ", with another digest",
                       text_quoted(key->name), from, to),
                errhint("The source gave other content for the same checkpoint. Stop, and find out why."));
    ereport(ERROR, errcode(ERRCODE_ALREADY_COMMITTED), errkey(key->name),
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
    uint64 to;
    uint64 token;
    Span digest;

    call_begin(&call, "cursor_advance", fcinfo);
    name = key_argument(&call, 0);
    from = u64_argument(required_argument(&call, 1, "expected"), "expected", 0);
    to = u64_argument(required_argument(&call, 2, "checkpoint_id"), "checkpoint_id", 1);
    token = token_argument(&call, 3);
    digest = digest_argument(fcinfo, 4);
    if (to <= from)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("checkpoint_id for key %s must be above expected (" UINT64_FORMAT
                       "), found " UINT64_FORMAT,
                       text_quoted(name), from, to),
                errhint("Only ckpt.cursor_rewind moves a cursor back."));
    ledger_refuse_own_key(name);
    optional_timeout_argument(&call, 5);
    gate_guard(&key, &call, name, ACCESS_WRITE, token);

    if (cursor_position(&key) != from)
        refuse_move(&key, from, to, digest);
    cursor_set(&key, to, token);
    row_set(&key.row, KEY_CURSOR_FROM, some_u64(from));
    row_set(&key.row, KEY_CURSOR_DIGEST, some_span(digest));
    key_save(&key, KEY_MOVED);
    call_end(&call);
    PG_RETURN_VOID();
}
