/* Reading and writing the two columns that hold a key's fence and its mode. */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "gate/key_state.h"
#include "gate/prefix_pause.h"
#include "gate/subscriber.h"

/* For each mode, a letter for each source. */
static const char letters[] = "nolv"
                              "NOLV"
                              "0123";

char
key_state_letter(KeyMode mode, FenceSource source)
{
    return letters[mode * FENCE_SOURCES + source];
}

static int
state_of(const Key *key)
{
    char letter = DatumGetChar(row_get(&key->row, KEY_FENCE_SOURCE));

    for (int i = 0; letters[i] != '\0'; i++)
        if (letters[i] == letter)
            return i;
    row_raise_damaged(&key->row, KEY_FENCE_SOURCE);
}

FenceSource
fence_source(const Key *key)
{
    return state_of(key) % FENCE_SOURCES;
}

KeyMode
key_mode(const Key *key)
{
    return state_of(key) / FENCE_SOURCES;
}

static Datum
signed_for(KeyMode mode, Datum token)
{
    return mode == KEY_RUNNING ? token : DirectFunctionCall1(numeric_uminus, token);
}

uint64
fence_token(const Key *key)
{
    uint64 token = NO_TOKEN;

    if (fence_source(key) != FENCE_NONE &&
        !numeric_to_u64(raw_of_numeric(signed_for(key_mode(key), row_get(&key->row, KEY_FENCE))), &token))
        row_raise_damaged(&key->row, KEY_FENCE);
    return token;
}

void
key_set_state(Key *key, KeyMode mode, FenceSource source, uint64 token)
{
    AssertHeld(key_is_locked(key));
    row_set(&key->row, KEY_FENCE_SOURCE, some(CharGetDatum(key_state_letter(mode, source))));
    row_set(&key->row, KEY_FENCE,
            source == FENCE_NONE ? NONE : some(signed_for(mode, u64_to_numeric(token))));
}

void
key_set_mode(Key *key, KeyMode mode)
{
    key_set_state(key, mode, fence_source(key), fence_token(key));
}

bool
key_is_paused(const Key *key)
{
    return key_mode(key) != KEY_RUNNING || prefix_pause_on(key->call, key->name).data != NULL;
}

void
key_require_running(const Key *key)
{
    subscriber_refuse_worker(key->call);
    if (key_is_paused(key))
        raise_paused(key->call, key->name, key_mode(key));
}

void
raise_paused(const Call *call, Span key, KeyMode mode)
{
    Span prefix = prefix_pause_on(call, key);

    if (mode == KEY_RUNNING)
        ereport(ERROR, errcode(ERRCODE_PAUSED), errkey(key),
                errmsg("key %s is paused with its prefix%s%s", text_quoted(key), prefix.data ? " " : "",
                       prefix.data ? text_quoted(prefix) : ""),
                errdetail("The view ckpt.events shows who did that, and why."),
                errhint("Wait, and try again. An admin ends the pause with ckpt.prefix_resume."));
    ereport(
        ERROR, errcode(ERRCODE_PAUSED), errkey(key),
        errmsg("key %s is paused%s", text_quoted(key), mode == KEY_DROPPED ? ", because it was dropped" : ""),
        errdetail("The view ckpt.events shows who did that, and why."),
        mode == KEY_DROPPED ? errhint("If the pipeline is retired, stop its worker. An admin's "
                                      "ckpt.key_resume starts the key anew, with no position.")
                            : errhint("Wait, and try again. An admin ends the pause with ckpt.key_resume."));
}
