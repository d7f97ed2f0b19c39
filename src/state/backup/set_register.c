/* The call set_register. */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "codec/hex.h"
#include "codec/sha256.h"
#include "document/repeats.h"
#include "gate/gate.h"
#include "producer/rocketmq/checkpoint.h"
#include "state/backup/set.h"
#include "state/chain/chain.h"
#include "value/json.h"

static NullableDatum
text_of(const DocValue *value)
{
    return some_span(doc_text(value));
}

static void
raise_id_in_use(const Key *key, Span checkpoint_id, const char *user)
{
    ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
            errmsg("checkpointId %s of key %s is already used by %s", text_quoted(checkpoint_id),
                   text_quoted(key->name), user),
            errhint("Each checkpoint needs an id of its own, so that a verification names exactly one."));
}

static void
check_ids_are_new(const Key *key, const List *members)
{
    Repeats seen;
    Row row;

    repeats_begin(&seen, (uint32) list_length(members));
    for (uint32 i = 0; i < (uint32) list_length(members); i++)
    {
        Span id = doc_text(&((const SetMember *) list_nth(members, (int) i))->artifact.checkpoint_id);

        if (repeats_first_text(&seen, id, i) != i)
            raise_id_in_use(key, id, "another member of this set");
        if (set_find_row(key, &member_table, id, &row))
            raise_id_in_use(key, id, psprintf("set %s", text_quoted(row_span(&row, MEMBER_SET))));
    }
    repeats_end(&seen);
}

/* Returns the sum of their lengths, which may pass 64 bits. */
static Datum
insert_members(const Key *key, const List *members)
{
    BulkInsert bulk = {key->call, &member_table};
    Datum total = u64_to_numeric(0);

    for (int i = 0; i < list_length(members); i++)
    {
        const SetMember *member = list_nth(members, i);
        const Artifact *artifact = &member->artifact;
        uint8 sha256[SHA256_BYTES];
        Row row;

        hex_read(doc_text(&artifact->sha256), sha256, sizeof sha256);
        ROW_BUILD(&row, &member_table, some(key->datum), text_of(&artifact->checkpoint_id),
                  text_of(&artifact->set_id), some_u64(artifact->generation.u64), text_of(&member->member_id),
                  text_of(&artifact->uri), some_span(span_of(sha256, sizeof sha256)),
                  some_u64(artifact->length.u64));
        bulk_add(&bulk, &row);
        total = DirectFunctionCall2(numeric_add, total, row.values[MEMBER_LENGTH]);
    }
    bulk_end(&bulk);
    return total;
}

static void
insert_set(Key *key, const CheckpointSet *set, const List *members, Datum redacted)
{
    Datum total_bytes;
    Row row;

    if (set_find_row(key, &retired_set_table, doc_text(&set->set_id), &row))
        ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(key->name),
                errmsg("set %s of key %s is retired, and its id cannot be used again",
                       text_quoted(doc_text(&set->set_id)), text_quoted(key->name)),
                errhint("Its files may have been deleted. Give a new set a new checkpointSetId."));
    check_ids_are_new(key, members);
    total_bytes = insert_members(key, members);
    ROW_BUILD(&row, &set_table, some(key->datum), text_of(&set->set_id), text_of(&set->release_id),
              some_u64(set->generation.u64), set_time_of(set->created_at.u64),
              some(Int32GetDatum((int32) set->stores.u64)), some(total_bytes), some(Int32GetDatum(0)),
              some(BoolGetDatum(false)), some_u64(set->fencing_token.u64), some(redacted));
    store_insert(key->call, &row);
    chain_add_entry(key, json_utf8_text(redacted), &row);
}

SQL_FUNCTION(ckpt_set_register)
{
    Call call;
    Key key;
    Span name;
    Datum manifest;
    CheckpointSet set;
    List *members;
    Datum redacted;
    Row known;
    bool is_known;

    call_begin(&call, "set_register", fcinfo);
    name = key_argument(&call, 0);
    manifest = storable_argument(required_argument(&call, 1, "manifest"), "checkpoint set", name);
    members = rocketmq_read_set(raw_of_jsonb(manifest), &set);
    redacted = json_redact(manifest);
    gate_guard(&key, &call, name, ACCESS_WRITE, set.fencing_token.u64);

    is_known = set_find_row(&key, &set_table, doc_text(&set.set_id), &known);
    if (!is_known)
        insert_set(&key, &set, members, redacted);
    else if (row_u64(&known, SET_TOKEN) != set.fencing_token.u64 ||
             !json_equal(row_get(&known, SET_MANIFEST), redacted))
        ereport(ERROR, errcode(ERRCODE_DIVERGED), errkey(name),
                errmsg("set %s of key %s is registered with other content",
                       text_quoted(doc_text(&set.set_id)), text_quoted(name)),
                errhint("This is no retry. Stop, and compare the manifest with ckpt.set_get."));
    key_save(&key, is_known ? KEY_HELD : KEY_MOVED);
    return call_return(&call, some_text(is_known ? "replayed" : "registered"));
}
