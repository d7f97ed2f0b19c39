/* Claiming items, and forgetting them. */
#include "postgres.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "gate/item_table.h"
#include "state/health.h"
#include "state/won_claim.h"
#include "store/handle.h"
#include "store/wait.h"

#define FOR_GOOD 0

typedef struct Claim
{
    Span item;
    Datum handle;
    Span digest;
    int64 ttl;
} Claim;

static void
require_same_content(const Key *key, const Claim *claim, const Row *recorded)
{
    if (claim->digest.data && row_has(recorded, ITEM_DIGEST) &&
        !span_equal(claim->digest, row_span(recorded, ITEM_DIGEST)))
        ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
                errmsg("item %s of key %s is recorded with another digest", text_quoted(claim->item),
                       text_quoted(key->name)),
                errhint("This is no retry. Stop, and find out why. An admin's ckpt.item_forget lets it be "
                        "claimed again."));
}

/* Takes the place of an expired item, if one is given. False if prune has removed that meanwhile. */
static bool
record(const Key *key, const Claim *claim, const Row *expired)
{
    TimestampTz now = GetCurrentTimestamp();
    Row row;

    ROW_BUILD(&row, &item_table, some(key->datum), some(claim->handle),
              handle_is_hash(claim->handle) ? some_span(claim->item) : NONE, some_span(claim->digest),
              some(TimestampTzGetDatum(now)),
              claim->ttl == FOR_GOOD ? NONE : some(TimestampTzGetDatum(now + claim->ttl)));
    if (expired == NULL)
    {
        store_insert(key->call, &row);
        return true;
    }
    row.tid = expired->tid;
    row.xmin = expired->xmin;
    return store_try_update(key->call, &row, WAIT_IF_BUSY);
}

/*
 * Claims that share a key look for an item and record it under the item's own lock, so each sees the other's
 * row, committed or not. The wait for that row's outcome is outside the lock, which its writer may need
 * again.
 */
static bool
claim_item(const Key *key, const Claim *claim)
{
    LOCKTAG lock = advisory_lock(ITEM_LOCKS, span_hash(claim->item, key->hash));
    Range range = {&item_table, 2, {key->datum, claim->handle}};

    store_open(key->call, &item_table, RowExclusiveLock);
    for (;;)
    {
        TransactionId writer;
        Row row;
        bool found;
        bool is_new;
        bool recorded;

        wait_for_lock(key->call, &lock, ExclusiveLock);
        found = store_find_newest(key->call, range, &row, &writer);
        is_new = !TransactionIdIsValid(writer) && (!found || item_has_expired(&row));
        recorded = is_new && record(key, claim, found ? &row : NULL);
        LockRelease(&lock, ExclusiveLock, false);

        if (recorded)
            return true;
        if (TransactionIdIsValid(writer))
            wait_for_writer(key->call, writer);
        else if (!is_new)
        {
            require_same_content(key, claim, &row);
            return false;
        }
    }
}

static Span
digest_argument(const Call *call, int number)
{
    Span digest = optional_digest_argument(call, number);

    if (digest.data && digest.len == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("digest must not be empty"),
                errhint("See whether the file could be read. For no digest, pass NULL."));
    return digest;
}

SQL_FUNCTION(ckpt_item_claim)
{
    Call call;
    Key key;
    Span name;
    Claim claim;
    uint64 token;
    bool shares;
    bool claimed;

    call_begin(&call, "item_claim", fcinfo);
    name = key_argument(&call, 0);
    claim.item = name_argument(&call, 1, "item");
    claim.handle = handle_of(claim.item);
    claim.digest = digest_argument(&call, 2);
    claim.ttl = PG_ARGISNULL(3) ? FOR_GOOD : ttl_argument(&call, 3);
    token = optional_token_argument(&call, 4);
    optional_timeout_argument(&call, 5);
    if (claim_was_won(fcinfo, (ClaimName){name, claim.item, claim.digest}))
        PG_RETURN_BOOL(true);
    shares = gate_share(&key, &call, name, token);

    claimed = claim_item(&key, &claim);
    if (!shares)
        key_save(&key, claimed ? KEY_MOVED : KEY_HELD);
    else if (claimed)
        health_note_claim(&key);
    if (claimed && shares)
        call_notify(&call, name);
    if (claimed)
    {
        progress_note(name);
        claim_remember_win(fcinfo, (ClaimName){name, claim.item, claim.digest});
    }
    call_end(&call);
    PG_RETURN_BOOL(claimed);
}

SQL_FUNCTION(ckpt_item_forget)
{
    Call call;
    Key key;
    Span name;
    Span item;
    Row row;

    call_begin(&call, "item_forget", fcinfo);
    name = key_argument(&call, 0);
    item = name_argument(&call, 1, "item");
    gate_admin(&key, &call, name);

    if (!store_find(&call, &(Range){&item_table, 2, {key.datum, handle_of(item)}}, &row) ||
        item_has_expired(&row) || !store_delete(&call, &row, WAIT_IF_BUSY))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("item %s of key %s is not recorded", text_quoted(item), text_quoted(name)),
            errhint("The view ckpt.items lists the items. One that has expired can be claimed as it is."));
    /* The caller may go on to delete the item's rows, and must see them. */
    key_require_seen(&key, &row);
    event_record(&call, name, JSON_OBJECT_OF({"item", json_string(item)}));
    progress_note(name);
    key_save(&key, KEY_WRITTEN);
    call_end(&call);
    PG_RETURN_VOID();
}
