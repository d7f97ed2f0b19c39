#include "postgres.h"

#include "gate/gate.h"

void
gate_enter(Key *key, Call *call, Span name, Access needed)
{
    call->key = name;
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
    fence_pass(key, token);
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
        fence_void(key);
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
