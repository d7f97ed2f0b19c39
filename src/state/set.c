#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "check/repeats.h"
#include "codec/hex.h"
#include "codec/sha256.h"
#include "format/rocketmq/checkpoint.h"
#include "gate/gate.h"
#include "state/chain.h"
#include "state/set.h"
#include "value/json.h"

enum
{
    SET_KEY,
    SET_ID,
    SET_RELEASE,
    SET_GENERATION,
    SET_CREATED_AT,
    SET_STORE_COUNT,
    SET_TOTAL_BYTES,
    SET_VERIFIED_COUNT,
    SET_RESTORABLE,
    SET_TOKEN,
    SET_MANIFEST
};

#define BY_AGE 1

Table set_table = {
    "set_data",
    {
        [SET_KEY] = {"key", TEXTOID},
        [SET_ID] = {"checkpoint_set_id", TEXTOID},
        [SET_RELEASE] = {"release_id", TEXTOID},
        [SET_GENERATION] = {"generation", NUMERICOID},
        [SET_CREATED_AT] = {"created_at", TIMESTAMPTZOID},
        [SET_STORE_COUNT] = {"store_count", INT4OID},
        [SET_TOTAL_BYTES] = {"total_bytes", NUMERICOID},
        [SET_VERIFIED_COUNT] = {"verified_count", INT4OID},
        [SET_RESTORABLE] = {"restorable", BOOLOID},
        [SET_TOKEN] = {"fencing_token", NUMERICOID},
        [SET_MANIFEST] = {"manifest", JSONBOID},
    },
    {{2, {SET_KEY, SET_ID}}, [BY_AGE] = {4, {SET_KEY, SET_RESTORABLE, SET_CREATED_AT, SET_GENERATION}}},
};

enum
{
    MEMBER_KEY,
    MEMBER_CHECKPOINT,
    MEMBER_SET,
    MEMBER_GENERATION,
    MEMBER_ID,
    MEMBER_URI,
    MEMBER_SHA256,
    MEMBER_LENGTH,
    MEMBER_VERIFIED_MILLIS,
    MEMBER_VERIFIED_AT
};

Table member_table = {
    "member_data",
    {
        [MEMBER_KEY] = {"key", TEXTOID},
        [MEMBER_CHECKPOINT] = {"checkpoint_id", TEXTOID},
        [MEMBER_SET] = {"checkpoint_set_id", TEXTOID},
        [MEMBER_GENERATION] = {"generation", NUMERICOID},
        [MEMBER_ID] = {"member_id", TEXTOID},
        [MEMBER_URI] = {"uri", TEXTOID},
        [MEMBER_SHA256] = {"sha256", BYTEAOID},
        [MEMBER_LENGTH] = {"length_bytes", NUMERICOID},
        [MEMBER_VERIFIED_MILLIS] = {"verified_millis", NUMERICOID},
        [MEMBER_VERIFIED_AT] = {"verified_at", TIMESTAMPTZOID},
    },
    {{2, {MEMBER_KEY, MEMBER_CHECKPOINT}}},
};

static NullableDatum
text_of(const DocValue *value)
{
    return some_span(doc_text(value));
}

static NullableDatum
time_of(const DocValue *millis)
{
    return timestamp_of_millis((int64) Min(millis->u64, (uint64) PG_INT64_MAX));
}

static bool
find_by_id(const Key *key, Table *table, Span id, Row *row)
{
    return store_find(key->call, &(Range){table, 2, {key->datum, span_to_datum(id)}}, row);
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
        if (find_by_id(key, &member_table, id, &row))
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

    check_ids_are_new(key, members);
    total_bytes = insert_members(key, members);
    ROW_BUILD(&row, &set_table, some(key->datum), text_of(&set->set_id), text_of(&set->release_id),
              some_u64(set->generation.u64), time_of(&set->created_at),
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

    is_known = find_by_id(&key, &set_table, doc_text(&set.set_id), &known);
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

SQL_FUNCTION(ckpt_set_get)
{
    Call call;
    Key key;
    Span name;
    Span id;
    Row row;
    NullableDatum manifest = NONE;

    call_begin(&call, "set_get", fcinfo);
    name = key_argument(&call, 0);
    id = span_of_datum(required_argument(&call, 1, "checkpoint_set_id"));
    gate_enter(&key, &call, name, ACCESS_WRITE);

    if (find_by_id(&key, &set_table, id, &row))
        manifest = some(json_replace_tokens(row_get(&row, SET_MANIFEST), json_u64(row_u64(&row, SET_TOKEN))));
    return call_return(&call, manifest);
}

SQL_FUNCTION(ckpt_set_latest_restorable)
{
    Call call;
    Key key;
    Row row;

    call_begin(&call, "set_latest_restorable", fcinfo);
    gate_enter(&key, &call, key_argument(&call, 0), ACCESS_READ);
    if (!store_find(
            &call,
            &(Range){&set_table, 2, {key.datum, BoolGetDatum(true)}, .index = BY_AGE, .backwards = true},
            &row))
        return call_return(&call, NONE);
    return call_return(&call, some_span(row_span(&row, SET_ID)));
}

static void
count_verified_member(const Key *key, const Row *member)
{
    Row set;
    int32 verified;

    if (!find_by_id(key, &set_table, row_span(member, MEMBER_SET), &set))
        row_raise_damaged(member, MEMBER_SET);
    verified = DatumGetInt32(row_get(&set, SET_VERIFIED_COUNT)) + 1;
    row_set(&set, SET_VERIFIED_COUNT, some(Int32GetDatum(verified)));
    /* The stores, and the controller. */
    row_set(&set, SET_RESTORABLE,
            some(BoolGetDatum(verified > DatumGetInt32(row_get(&set, SET_STORE_COUNT)))));
    store_update(key->call, &set);
}

static KeyChange
record_verification(const Key *key, const Verification *verification)
{
    Span id = doc_text(&verification->checkpoint_id);
    Row member;

    if (!find_by_id(key, &member_table, id, &member))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("key %s has no checkpointId %s", text_quoted(key->name), text_quoted(id)),
                errhint("Register its set with ckpt.set_register first."));
    if (row_u64(&member, MEMBER_GENERATION) != verification->generation.u64)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("checkpointId %s of key %s has generation " UINT64_FORMAT
                       ", but the verification has " UINT64_FORMAT,
                       text_quoted(id), text_quoted(key->name), row_u64(&member, MEMBER_GENERATION),
                       verification->generation.u64),
                errhint("Verify the checkpoint that was registered."));

    if (!row_has(&member, MEMBER_VERIFIED_MILLIS))
        count_verified_member(key, &member);
    else if (row_u64(&member, MEMBER_VERIFIED_MILLIS) >= verification->verified_at.u64)
        return KEY_HELD;
    row_set(&member, MEMBER_VERIFIED_MILLIS, some_u64(verification->verified_at.u64));
    row_set(&member, MEMBER_VERIFIED_AT, time_of(&verification->verified_at));
    store_update(key->call, &member);
    return KEY_WRITTEN;
}

SQL_FUNCTION(ckpt_restore_record)
{
    Call call;
    Key key;
    Span name;
    Verification verification;

    call_begin(&call, "restore_record", fcinfo);
    name = key_argument(&call, 0);
    doc_read_valid("restore_verification", &rocketmq_verification_type,
                   raw_of_jsonb(required_argument(&call, 1, "verification")), &verification, NULL);
    gate_lock(&key, &call, name, ACCESS_WRITE);
    key_save(&key, record_verification(&key, &verification));
    call_end(&call);
    PG_RETURN_VOID();
}
