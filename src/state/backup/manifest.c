/* The table of manifests, and the ways to find one in it. */
#include "postgres.h"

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
    },
    {
        [PRIMARY_KEY] = {2, {MANIFEST_KEY, MANIFEST_HANDLE}},
        [MANIFESTS_BY_SEQ] = {2, {MANIFEST_KEY, MANIFEST_SEQ}},
        [MANIFESTS_BY_STANDING] = {3, {MANIFEST_KEY, MANIFEST_STANDING, MANIFEST_SEQ}},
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
        &manifest_table, 2, {key->datum, some_standing(standing).value}, .index = MANIFESTS_BY_STANDING};
}

bool
manifest_find(const Key *key, Span id, Row *manifest)
{
    return store_find(key->call, &(Range){&manifest_table, 2, {key->datum, handle_of(id)}}, manifest);
}

void
manifest_require(const Key *key, Span id, const char *role, Row *manifest)
{
    if (!manifest_find(key, id, manifest))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s %s of key %s is unknown", role, text_quoted(id), text_quoted(key->name)),
                errhint("The view ckpt.manifests lists the key's manifests."));
    if (manifest_standing(manifest) == STANDING_RETIRED)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s %s of key %s is retired", role, text_quoted(id), text_quoted(key->name)),
                errhint("Its files may have been deleted. ckpt.manifest_latest names one that is kept."));
}

void
manifest_at(const Key *key, int64 seq, Row *manifest)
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
