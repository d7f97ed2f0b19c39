/* The ways through the gate, and fence_check, which does nothing else. */
#include "postgres.h"

#include "gate/gate.h"
#include "gate/share.h"
#include "gate/stall.h"
#include "gate/subscriber.h"

void
gate_enter(Key *key, Call *call, Span name, Access needed)
{
    call->key = name;
    access_require(call, name, needed);
    if (needed == ACCESS_ADMIN)
        stall_mark_repair();
    key_init(key, call, name);
}

void
gate_lock(Key *key, Call *call, Span name, Access needed)
{
    gate_enter(key, call, name, needed);
    if (needed == ACCESS_WRITE)
        subscriber_refuse_worker(call);
    key_lock(key);
}

void
gate_lock_for(Key *key, uint64 token)
{
    if (token == NO_TOKEN)
        key_lock(key);
    else
        key_lock_alone(key);
}

void
gate_guard(Key *key, Call *call, Span name, Access needed, uint64 token)
{
    gate_enter(key, call, name, needed);
    gate_lock_for(key, token);
    fence_pass(key, token);
    key_require_running(key);
}

bool
gate_share(Key *key, Call *call, Span name, uint64 token)
{
    gate_enter(key, call, name, ACCESS_WRITE);
    if (token != NO_TOKEN)
        key_lock_alone(key);
    else if (key_share(key))
    {
        subscriber_refuse_worker(call);
        deeds_note(name, HELD_KEY);
        return true;
    }
    fence_pass(key, token);
    key_require_running(key);
    return false;
}

void
gate_require_listed(const Key *key)
{
    if (!key_is_listed(key))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("key %s %s", text_quoted(key->name), key->exists ? "was dropped" : "does not exist"),
                key->exists ? errhint("ckpt.key_resume starts it anew.")
                            : errhint("The view ckpt.status lists the keys."));
}

void
gate_admin_for(Key *key, Call *call, Span name, uint64 token)
{
    gate_enter(key, call, name, ACCESS_ADMIN);
    gate_lock_for(key, token);
    gate_require_listed(key);
}

bool
gate_rewind(Key *key, Call *call, Span name, uint64 token)
{
    gate_admin_for(key, call, name, token);
    if (token == NO_TOKEN)
        return fence_void(key);
    fence_pass(key, token);
    return false;
}

void
gate_admin(Key *key, Call *call, Span name)
{
    gate_admin_for(key, call, name, NO_TOKEN);
    call_require_durable_commit();
}

void
gate_admin_alone(Key *key, Call *call, Span name)
{
    gate_enter(key, call, name, ACCESS_ADMIN);
    key_lock_alone(key);
    gate_require_listed(key);
    call_require_durable_commit();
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
