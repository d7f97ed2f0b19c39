/* The tables of checkpoint sets, and the calls that read them. */
#include "postgres.h"

#include "gate/gate.h"
#include "state/backup/set.h"
#include "value/json.h"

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
    .dropped_with_key = true,
    .written_under_key = true,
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
    {{2, {MEMBER_KEY, MEMBER_CHECKPOINT}}, [MEMBERS_BY_SET] = {2, {MEMBER_KEY, MEMBER_SET}}},
    .dropped_with_key = true,
    .written_under_key = true,
};

Table withdrawal_table = {
    "withdrawal_data",
    {
        [WITHDRAWAL_KEY] = {"key", TEXTOID},
        [WITHDRAWAL_CHECKPOINT] = {"checkpoint_id", TEXTOID},
        [WITHDRAWAL_THROUGH_MILLIS] = {"through_millis", NUMERICOID},
    },
    {{2, {WITHDRAWAL_KEY, WITHDRAWAL_CHECKPOINT}}},
    .dropped_with_key = true,
    .written_under_key = true,
};

Table retired_set_table = {
    "retired_set_data",        {[SET_KEY] = {"key", TEXTOID}, [SET_ID] = {"checkpoint_set_id", TEXTOID}},
    {{2, {SET_KEY, SET_ID}}},  .dropped_with_key = true,
    .written_under_key = true,
};

bool
set_find_row(const Key *key, Table *table, Span id, Row *row)
{
    return store_find(key->call, &(Range){table, 2, {key->datum, span_to_datum(id)}}, row);
}

bool
set_find_latest_restorable(const Key *key, Row *set)
{
    Range range = {&set_table, 2, {key->datum, BoolGetDatum(true)}, .index = BY_AGE, .backwards = true};

    return store_find(key->call, &range, set);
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

    if (set_find_row(&key, &set_table, id, &row))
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
    return call_return(&call,
                       set_find_latest_restorable(&key, &row) ? some_span(row_span(&row, SET_ID)) : NONE);
}
