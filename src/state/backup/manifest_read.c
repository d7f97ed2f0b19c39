/* The calls manifest_latest and manifest_lineage. */
#include "postgres.h"

#include "utils/memutils.h"

#include "gate/gate.h"
#include "state/backup/manifest.h"
#include "state/backup/manifest_doc.h"
#include "value/grow.h"

/* With both tables open, the call's reads share a snapshot, so no expiry, prune or drop falls between them.
 */
static void
begin_reading(Key *key, Call *call, Span name)
{
    gate_enter(key, call, name, ACCESS_READ);
    store_open(call, &manifest_table, AccessShareLock);
    store_open(call, &manifest_doc_table, AccessShareLock);
    result_begin(call->fcinfo);
}

static bool
find_newest(const Key *key, Standing standing, int64 after_seq, Row *manifest)
{
    Range range = manifests_of_standing(key, standing);

    range.values[range.equal] = Int64GetDatum(after_seq);
    range.at_least = 1;
    range.backwards = true;
    return store_find(key->call, &range, manifest);
}

static bool
find_latest(const Key *key, bool verified, Row *latest)
{
    bool has_proven = find_newest(key, STANDING_PROVEN, NO_MANIFEST, latest);
    Row untested;

    if (verified || !find_newest(key, STANDING_SOUND,
                                 has_proven ? row_i64(latest, MANIFEST_SEQ) : NO_MANIFEST, &untested))
        return has_proven;
    *latest = untested;
    return true;
}

SQL_FUNCTION(ckpt_manifest_latest)
{
    Call call;
    Key key;
    Span name;
    bool verified;
    Row latest;

    call_begin(&call, "manifest_latest", fcinfo);
    name = key_argument(&call, 0);
    verified = DatumGetBool(required_argument(&call, 1, "verified"));
    begin_reading(&key, &call, name);

    if (find_latest(&key, verified, &latest))
        RESULT_ADD(some_span(manifest_id(&latest)), row_nullable(&latest, MANIFEST_KIND),
                   manifest_doc_read(&key, &latest));
    call_end(&call);
    PG_RETURN_VOID();
}

/* Only the numbers are kept on the way up to the base. The rows are read again on the way down. */
static void
add_lineage(const Key *key, int64 tip)
{
    FunctionCallInfo fcinfo = key->call->fcinfo;
    MemoryContext per_row =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt manifest", ALLOCSET_DEFAULT_SIZES);
    int64 *seqs = NULL;
    uint32 count = 0;
    MemoryContext outer = CurrentMemoryContext;
    Row manifest;

    for (int64 seq = tip; seq != NO_MANIFEST; MemoryContextReset(per_row))
    {
        seqs = grow_array(seqs, count, sizeof *seqs);
        seqs[count++] = seq;
        MemoryContextSwitchTo(per_row);
        manifest_at(key, seq, &manifest);
        seq = manifest_parent_seq(&manifest);
        MemoryContextSwitchTo(outer);
    }
    for (; count > 0; MemoryContextReset(per_row))
    {
        int64 seq = seqs[--count];

        MemoryContextSwitchTo(per_row);
        manifest_at(key, seq, &manifest);
        RESULT_ADD(some_span(manifest_id(&manifest)), manifest_doc_read(key, &manifest));
        MemoryContextSwitchTo(outer);
    }
    MemoryContextDelete(per_row);
}

SQL_FUNCTION(ckpt_manifest_lineage)
{
    Call call;
    Key key;
    Span name;
    Span id;
    Row tip;

    call_begin(&call, "manifest_lineage", fcinfo);
    name = key_argument(&call, 0);
    id = name_argument(&call, 1, "manifest_id");
    begin_reading(&key, &call, name);

    manifest_require(&key, id, "manifest", &tip);
    add_lineage(&key, row_i64(&tip, MANIFEST_SEQ));
    call_end(&call);
    PG_RETURN_VOID();
}
