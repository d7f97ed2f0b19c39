#include "postgres.h"

#include "gate/fence.h"

void
fence_set(Key *key, FenceSource source, uint64 token)
{
    row_set(&key->row, KEY_FENCE_SOURCE, some(CharGetDatum(source)));
    row_set(&key->row, KEY_FENCE, source == FENCE_NONE ? NONE : some_u64(token));
    row_set(&key->row, KEY_HOLDER, NONE);
}

static bool
fence_admits(const Key *key, uint64 token)
{
    switch (fence_source(key))
    {
        case FENCE_NONE:
            return true;
        case FENCE_OUTSIDE:
            return token >= row_u64(&key->row, KEY_FENCE);
        case FENCE_LEASE:
            return token == row_u64(&key->row, KEY_FENCE);
        default:
            return false;
    }
}

static void
raise_fenced(const Key *key, uint64 token)
{
    const char *why = "the token is not that of its latest lease";

    if (token == NO_TOKEN)
        why = "it has a fence, and no token was given";
    else if (fence_source(key) == FENCE_OUTSIDE)
        why = "the token is below its fence";
    else if (fence_source(key) == FENCE_VOID)
        why = "an admin has voided its lease";

    ereport(ERROR, errcode(ERRCODE_FENCED), errmsg("fenced out of key %s: %s", text_quoted(key->name), why),
            row_has(&key->row, KEY_HOLDER)
                ? errdetail("The key is leased to %s.", text_quoted(row_span(&key->row, KEY_HOLDER)))
                : 0,
            token == NO_TOKEN
                ? errhint("Pass the key's current fencing_token.")
                : errhint("Stop working on this key. To go on, take it over and read its position again."));
}

void
gate_enter(Key *key, Call *call, Span name, Access needed)
{
    access_require(call, name, needed);
    key_init(key, call, name);
}

void
gate_lock(Key *key, Call *call, Span name, Access needed)
{
    gate_enter(key, call, name, needed);
    key_lock(key);
}

void
gate_guard(Key *key, Call *call, Span name, Access needed, uint64 token)
{
    gate_lock(key, call, name, needed);
    if (!fence_admits(key, token))
        raise_fenced(key, token);
    if (token != NO_TOKEN && (fence_source(key) == FENCE_NONE || fence_source(key) == FENCE_OUTSIDE))
        fence_set(key, FENCE_OUTSIDE, token);
}

static void
void_token(Key *key)
{
    uint64 fence = row_u64(&key->row, KEY_FENCE);

    if (fence_source(key) != FENCE_OUTSIDE)
        fence_set(key, FENCE_VOID, fence);
    else if (fence < PG_UINT64_MAX)
        fence_set(key, FENCE_OUTSIDE, fence + 1);
    else
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the fence of key %s cannot rise any further", text_quoted(key->name)),
                errhint("Stop the key's writers and call ckpt.fence_reset."));
    call_require_durable_commit();
}

void
gate_rewind(Key *key, Call *call, Span name, uint64 token)
{
    if (token != NO_TOKEN)
    {
        gate_guard(key, call, name, ACCESS_ADMIN, token);
        return;
    }
    gate_lock(key, call, name, ACCESS_ADMIN);
    if (fence_source(key) != FENCE_NONE)
        void_token(key);
}

SQL_FUNCTION(ckpt_fence_check)
{
    Call call;
    Key key;
    Span name;

    call_begin(&call, "fence_check", fcinfo);
    name = key_argument(&call, 0);
    gate_guard(&key, &call, name, ACCESS_WRITE, token_argument(&call, 1));
    key_save(&key, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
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
    key_save(&key, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}
