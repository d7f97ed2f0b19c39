/* The call manifest_report, and what a report means for the manifests that need the reported one. */
#include "postgres.h"

#include "utils/memutils.h"

#include "gate/gate.h"
#include "state/backup/manifest.h"
#include "state/backup/test_restore.h"
#include "value/grow.h"

/* For a manifest that is not retired. */
static Standing
standing_of(const Row *manifest, bool has_sound_ancestors)
{
    if (!has_sound_ancestors)
        return STANDING_UNSOUND;
    if (!row_has(manifest, MANIFEST_OK))
        return STANDING_SOUND;
    return DatumGetBool(row_get(manifest, MANIFEST_OK)) ? STANDING_PROVEN : STANDING_UNSOUND;
}

/* Gives a child the standing that follows from its parent's. False if that is the one it has. */
static bool
follow_parent(const Key *key, Row *child, bool parent_is_sound)
{
    Standing standing = standing_of(child, parent_is_sound);

    if (standing == manifest_standing(child))
        return false;
    row_set(child, MANIFEST_STANDING, some_standing(standing));
    store_update(key->call, child);
    return true;
}

/*
 * The walk stops at a descendant that has failed itself, as all below that one are unsound either way. So it
 * visits only the manifests that change, and their children. A retired manifest is no one's child.
 */
static void
pass_on_soundness(const Key *key, int64 seq, bool is_sound)
{
    MemoryContext per_row =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt manifest", ALLOCSET_DEFAULT_SIZES);
    int64 *changed = grow_array(NULL, 0, sizeof *changed);
    uint32 count = 0;

    changed[count++] = seq;
    for (uint32 next = 0; next < count; next++)
    {
        Range children = {
            &manifest_table, 2, {Int64GetDatum(changed[next]), key->datum}, .index = MANIFESTS_BY_PARENT};
        RowScan scan;
        Row child;

        scan_begin(key->call, &scan, &children);
        while (scan_next(&scan, &child))
        {
            MemoryContext outer = MemoryContextSwitchTo(per_row);

            if (follow_parent(key, &child, is_sound))
            {
                changed = grow_array(changed, count, sizeof *changed);
                changed[count++] = row_i64(&child, MANIFEST_SEQ);
            }
            MemoryContextSwitchTo(outer);
            MemoryContextReset(per_row);
        }
        scan_end(&scan);
    }
    MemoryContextDelete(per_row);
    pfree(changed);
}

static bool
has_sound_ancestors(const Key *key, const Row *manifest)
{
    int64 parent_seq = manifest_parent_seq(manifest);
    Row parent;

    if (parent_seq == NO_MANIFEST || standing_is_sound(manifest_standing(manifest)))
        return true;
    manifest_numbered(key, parent_seq, &parent);
    return standing_is_sound(manifest_standing(&parent));
}

/* The latest test counts, and on a tie the failure. A reporter's fast clock must not hide a failure. */
static bool
counts(const Row *manifest, bool ok, TimestampTz tested_at)
{
    TimestampTz last;

    if (!row_has(manifest, MANIFEST_OK))
        return true;
    last = row_i64(manifest, MANIFEST_TESTED_AT);
    if (!ok && DatumGetBool(row_get(manifest, MANIFEST_OK)))
        return tested_at >= last || last > GetCurrentTimestamp();
    return tested_at > last;
}

static void
record_report(const Key *key, Row *manifest, bool ok, const TestRestore *test)
{
    bool was_sound = standing_is_sound(manifest_standing(manifest));
    Standing standing;

    row_set(manifest, MANIFEST_OK, some(BoolGetDatum(ok)));
    row_set(manifest, MANIFEST_TESTED_AT, some(TimestampTzGetDatum(test->at)));
    row_set(manifest, MANIFEST_DETAIL, some_span(test->detail));
    standing = standing_of(manifest, has_sound_ancestors(key, manifest));
    row_set(manifest, MANIFEST_STANDING, some_standing(standing));
    store_update(key->call, manifest);
    if (standing_is_sound(standing) != was_sound)
        pass_on_soundness(key, row_i64(manifest, MANIFEST_SEQ), !was_sound);
}

SQL_FUNCTION(ckpt_manifest_report)
{
    Call call;
    Key key;
    Span name;
    Span id;
    bool ok;
    TestRestore test;
    Row manifest;
    bool is_news;

    call_begin(&call, "manifest_report", fcinfo);
    name = key_argument(&call, 0);
    id = name_argument(&call, 1, "manifest_id");
    ok = DatumGetBool(required_argument(&call, 2, "ok"));
    test = test_restore_arguments(&call, 3, "tested_at");
    gate_lock(&key, &call, name, ACCESS_WRITE);

    manifest_require(&key, id, "manifest", &manifest);
    is_news = counts(&manifest, ok, test.at);
    if (is_news)
        record_report(&key, &manifest, ok, &test);
    if (is_news && !ok)
        test_restore_record_failure(&key, "manifest_id", id, &test);
    key_save(&key, is_news ? KEY_WRITTEN : KEY_HELD);
    call_end(&call);
    PG_RETURN_VOID();
}
