/* The calls manifest_latest, manifest_at and manifest_lineage. */
#include "postgres.h"

#include "utils/memutils.h"

#include "state/backup/manifest.h"
#include "state/backup/manifest_doc.h"
#include "value/grow.h"

/* The argument "verified" has this number. */
static Datum
return_newest(Call *call, Span name, TimestampTz until, int number)
{
    FunctionCallInfo fcinfo = call->fcinfo;
    bool verified = DatumGetBool(required_argument(call, number, "verified"));
    Key key;
    Row newest;

    manifest_begin_reading(&key, call, name, &manifest_doc_table);
    if (manifest_find_newest(&key, verified, until, &newest))
        RESULT_ADD(some_span(manifest_id(&newest)), row_nullable(&newest, MANIFEST_KIND),
                   manifest_doc_read(&key, &newest));
    call_end(call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_manifest_latest)
{
    Call call;

    call_begin(&call, "manifest_latest", fcinfo);
    return return_newest(&call, key_argument(&call, 0), DT_NOEND, 1);
}

SQL_FUNCTION(ckpt_manifest_at)
{
    Call call;
    Span name;

    call_begin(&call, "manifest_at", fcinfo);
    name = key_argument(&call, 0);
    return return_newest(&call, name, DatumGetTimestampTz(required_argument(&call, 1, "at")), 2);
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
        manifest_numbered(key, seq, &manifest);
        seq = manifest_parent_seq(&manifest);
        MemoryContextSwitchTo(outer);
    }
    for (; count > 0; MemoryContextReset(per_row))
    {
        int64 seq = seqs[--count];

        MemoryContextSwitchTo(per_row);
        manifest_numbered(key, seq, &manifest);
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
    manifest_begin_reading(&key, &call, name, &manifest_doc_table);

    manifest_require(&key, id, "manifest", &tip);
    add_lineage(&key, row_i64(&tip, MANIFEST_SEQ));
    call_end(&call);
    PG_RETURN_VOID();
}
