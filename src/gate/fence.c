/* Judging a token by a key's fence, and moving the fence. */
#include "postgres.h"

#include "gate/fence.h"
#include "gate/progress.h"
#include "gate/share.h"
#include "gate/token.h"

void
fence_set(Key *key, FenceSource source, uint64 token)
{
    if (source != FENCE_NONE && fence_source(key) == FENCE_NONE)
    {
        AssertHeld(key->keeps_claims_out || !key->exists || key_mode(key) != KEY_RUNNING);
        key_require_claims_seen(key);
    }
    key_set_state(key, key_mode(key), source, token);
    row_set(&key->row, KEY_HOLDER, NONE);
}

bool
fence_takes_outside_token(const Key *key, uint64 token)
{
    return !token_is_in_lease_range(token) ||
           (fence_source(key) == FENCE_OUTSIDE && token_is_in_lease_range(fence_token(key)));
}

static bool
fence_admits(const Key *key, uint64 token)
{
    switch (fence_source(key))
    {
        case FENCE_NONE:
            return fence_takes_outside_token(key, token);
        case FENCE_OUTSIDE:
            return token >= fence_token(key) && fence_takes_outside_token(key, token);
        case FENCE_LEASE:
            return token == fence_token(key) && token_is_of_this_history(key->call, token);
        default:
            return false;
    }
}

void
fence_refuse_lost_token(const Key *key, uint64 token)
{
    bool is_latest = fence_source(key) == FENCE_LEASE && token == fence_token(key);
    bool is_later = token > fence_token(key) && token_could_be_issued(key->call, token);

    if ((is_latest || is_later) && !token_is_of_this_history(key->call, token))
        ereport(ERROR, errcode(ERRCODE_LEASE_LOST), errkey(key->name),
                errmsg("the lease on key %s is from before the server recovered or the database was restored",
                       text_quoted(key->name)),
                errdetail("Commits may have been lost since it was issued."),
                errhint("Acquire the lease again, and read the position anew."));
}

static void
raise_fenced(const Key *key, uint64 token)
{
    const char *why = "the token is not that of its latest lease";

    fence_refuse_lost_token(key, token);
    if (token == NO_TOKEN)
        why = "it has a fence, and no token was given";
    else if (fence_source(key) <= FENCE_OUTSIDE && !fence_takes_outside_token(key, token))
        ereport(ERROR, errcode(ERRCODE_FENCED), errkey(key->name),
                errmsg("fenced out of key %s: the token is a lease's, and this key has not issued it",
                       text_quoted(key->name)),
                errhint("Check the key's spelling. An outside token must not lie from 2^52 to below 2^53."));
    else if (fence_source(key) == FENCE_OUTSIDE)
        why = "the token is below its fence";
    else if (fence_source(key) == FENCE_VOID)
        why = "an admin has voided its lease";

    ereport(ERROR, errcode(ERRCODE_FENCED), errkey(key->name),
            errmsg("fenced out of key %s: %s", text_quoted(key->name), why),
            row_has(&key->row, KEY_HOLDER)
                ? errdetail("The key is leased to %s.", text_quoted(row_span(&key->row, KEY_HOLDER)))
                : 0,
            token == NO_TOKEN
                ? errhint("Pass the key's current fencing_token.")
                : errhint("Stop working on this key. To go on, take it over and read its position again."));
}

void
fence_require(const Key *key, uint64 token)
{
    if (!fence_admits(key, token))
        raise_fenced(key, token);
}

void
fence_pass(Key *key, uint64 token)
{
    AssertHeld(key_is_locked(key));
    fence_require(key, token);
    if (token != NO_TOKEN)
        deeds_note(key->name, PASSED_FENCE);
    if (token != NO_TOKEN && (fence_source(key) == FENCE_NONE || fence_source(key) == FENCE_OUTSIDE))
        fence_set(key, FENCE_OUTSIDE, token);
}

bool
fence_void(Key *key)
{
    FenceSource source = fence_source(key);
    uint64 fence = fence_token(key);

    if (source == FENCE_NONE)
        return false;
    if (source != FENCE_OUTSIDE)
        fence_set(key, FENCE_VOID, fence);
    else if (fence < PG_UINT64_MAX)
        fence_set(key, FENCE_OUTSIDE, fence + 1);
    else
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the fence of key %s cannot rise any further", text_quoted(key->name)),
                errhint("Stop the key's writers and call ckpt.fence_reset."));
    call_require_durable_commit();
    return source != FENCE_VOID;
}
