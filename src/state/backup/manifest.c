/* The table of manifests, and the ways to find one in it. */
#include "postgres.h"

#include "gate/gate.h"
#include "state/backup/manifest.h"
#include "store/handle.h"

Table manifest_table = {
    "manifest_data",
    {
        [MANIFEST_KEY] = {"key", TEXTOID},
        [MANIFEST_HANDLE] = {"handle", TEXTOID},
        [MANIFEST_SEQ] = {"seq", INT8OID},
        [MANIFEST_PARENT_SEQ] = {"parent_seq", INT8OID},
        [MANIFEST_STANDING] = {"standing", TEXTOID},
        [MANIFEST_STORED_AT] = {"stored_at", TIMESTAMPTZOID},
        [MANIFEST_LONG_ID] = {"long_id", TEXTOID},
        [MANIFEST_PARENT_ID] = {"parent_id", TEXTOID},
        [MANIFEST_KIND] = {"kind", TEXTOID},
        [MANIFEST_FINGERPRINT] = {"fingerprint", BYTEAOID},
        [MANIFEST_HOLDS_TOKEN] = {"holds_token", BOOLOID},
        [MANIFEST_OK] = {"ok", BOOLOID},
        [MANIFEST_TESTED_AT] = {"tested_at", TIMESTAMPTZOID},
        [MANIFEST_DETAIL] = {"detail", TEXTOID},
        [MANIFEST_RETIRED_AT] = {"retired_at", TIMESTAMPTZOID},
        [MANIFEST_OTHER_TIME] = {"other_time", TIMESTAMPTZOID},
        [MANIFEST_TAKEN_AT] = {"taken_at", TIMESTAMPTZOID},
        [MANIFEST_TAGS] = {"tags", JSONBOID},
        [MANIFEST_FILES_KEY] = {"files_key", TEXTOID},
        [MANIFEST_FILE_LIST] = {"file_list", INT8OID},
    },
    {
        [PRIMARY_KEY] = {2, {MANIFEST_KEY, MANIFEST_HANDLE}},
        [MANIFESTS_BY_SEQ] = {2, {MANIFEST_KEY, MANIFEST_SEQ}},
        [MANIFESTS_BY_TIME] = {4, {MANIFEST_KEY, MANIFEST_STANDING, MANIFEST_TAKEN_AT, MANIFEST_SEQ}},
        [MANIFESTS_BY_PARENT] = {2, {MANIFEST_PARENT_SEQ, MANIFEST_KEY}},
    },
    .dropped_with_key = true,
    .written_under_key = true,
};

Span
manifest_id(const Row *manifest)
{
    return row_span(manifest, row_has(manifest, MANIFEST_LONG_ID) ? MANIFEST_LONG_ID : MANIFEST_HANDLE);
}

static const char *const standing_names[] = {
    [STANDING_PROVEN] = "proven",
    [STANDING_SOUND] = "sound",
    [STANDING_UNSOUND] = "unsound",
    [STANDING_RETIRED] = "retired",
};

NullableDatum
some_standing(Standing standing)
{
    return some_text(standing_names[standing]);
}

Standing
manifest_standing(const Row *manifest)
{
    Span name = row_span(manifest, MANIFEST_STANDING);

    for (size_t i = 0; i < lengthof(standing_names); i++)
        if (span_equal(name, span_of_cstring(standing_names[i])))
            return (Standing) i;
    row_raise_damaged(manifest, MANIFEST_STANDING);
}

Range
manifests_of_standing(const Key *key, Standing standing)
{
    return (Range){
        &manifest_table, 2, {key->datum, some_standing(standing).value}, .index = MANIFESTS_BY_TIME};
}

static bool
find_newest_of(const Key *key, Standing standing, TimestampTz until, Row *manifest)
{
    Range range = manifests_of_standing(key, standing);

    range.values[range.equal] = TimestampTzGetDatum(until);
    range.until = true;
    range.backwards = true;
    return store_find(key->call, &range, manifest);
}

static bool
is_newer(const Row *manifest, const Row *other)
{
    int column = row_i64(manifest, MANIFEST_TAKEN_AT) != row_i64(other, MANIFEST_TAKEN_AT) ? MANIFEST_TAKEN_AT
                                                                                           : MANIFEST_SEQ;

    return row_i64(manifest, column) > row_i64(other, column);
}

bool
manifest_find_newest(const Key *key, bool verified, TimestampTz until, Row *newest)
{
    bool has_proven = find_newest_of(key, STANDING_PROVEN, until, newest);
    Row untested;

    if (verified || !find_newest_of(key, STANDING_SOUND, until, &untested))
        return has_proven;
    if (!has_proven || is_newer(&untested, newest))
        *newest = untested;
    return true;
}

void
manifest_begin_reading(Key *key, Call *call, Span name, Table *other)
{
    gate_enter(key, call, name, ACCESS_READ);
    store_open(call, &manifest_table, AccessShareLock);
    store_open(call, other, AccessShareLock);
    result_begin(call->fcinfo);
}

bool
manifest_find(const Key *key, Span id, Row *manifest)
{
    return store_find(key->call, &(Range){&manifest_table, 2, {key->datum, handle_of(id)}}, manifest);
}

void
manifest_require_known(const Key *key, Span id, const char *role, Row *manifest)
{
    if (!manifest_find(key, id, manifest))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s %s of key %s is unknown", role, text_quoted(id), text_quoted(key->name)),
                errhint("The view ckpt.manifests lists the key's manifests."));
}

void
manifest_require(const Key *key, Span id, const char *role, Row *manifest)
{
    manifest_require_known(key, id, role, manifest);
    if (manifest_standing(manifest) == STANDING_RETIRED)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s %s of key %s is retired", role, text_quoted(id), text_quoted(key->name)),
                errhint("Its files may have been deleted. ckpt.manifest_latest names one that is kept."));
}

void
manifest_numbered(const Key *key, int64 seq, Row *manifest)
{
    Range range = {&manifest_table, 2, {key->datum, Int64GetDatum(seq)}, .index = MANIFESTS_BY_SEQ};

    if (!store_find(key->call, &range, manifest))
        row_raise_damaged(&(Row){&manifest_table}, MANIFEST_PARENT_SEQ);
}

int64
manifest_parent_seq(const Row *manifest)
{
    int64 parent =
        row_has(manifest, MANIFEST_PARENT_SEQ) ? row_i64(manifest, MANIFEST_PARENT_SEQ) : NO_MANIFEST;

    if (parent >= row_i64(manifest, MANIFEST_SEQ))
        row_raise_damaged(manifest, MANIFEST_PARENT_SEQ);
    return parent;
}
