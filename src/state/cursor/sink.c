/* Finding a sink's other keys. A key is a hash of its namespace, so they are all read. */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "producer/laminar/namespace.h"
#include "state/cursor/sink.h"
#include "store/wait.h"

typedef struct Sink
{
    Span deployment;
    Span id;
    uint64 version;
} Sink;

static Sink
sink_of(Datum namespace)
{
    RawValue object = raw_of_jsonb(namespace);
    Sink sink = {raw_field_text(object, "deployment_id"), raw_field_text(object, "sink_id")};

    raw_u64(raw_field(raw_field(object, "pipeline_identity"), "canonical_version"), &sink.version);
    return sink;
}

/* Raises for a key that has committed. Returns the writer of one that may yet, if dirty shows any. */
static TransactionId
find_other_version(const Key *key, const Sink *sink, Snapshot dirty)
{
    Span prefix = span_of_cstring(NAMESPACE_KEY_PREFIX);
    TransactionId writer = InvalidTransactionId;
    RowScan scan;
    Row row;

    scan_begin(key->call, &scan,
               &(Range){&key_table, 0, {span_to_datum(prefix)}, .at_least = 1, .snapshot = dirty});
    while (!TransactionIdIsValid(writer) && scan_next(&scan, &row) &&
           span_starts_with(row_span(&row, KEY_NAME), prefix))
    {
        Sink other = row_has(&row, KEY_NAMESPACE) ? sink_of(row_get(&row, KEY_NAMESPACE)) : *sink;

        if (other.version == sink->version || !span_equal(other.id, sink->id) ||
            !span_equal(other.deployment, sink->deployment))
            continue;
        if (dirty)
            writer = writer_seen_by(dirty);
        else
            ereport(
                ERROR, errcode(ERRCODE_INCOMPATIBLE), errkey(key->name),
                errmsg("sink %s of this deployment has committed under canonical_version " UINT64_FORMAT
                       ", and this batch has " UINT64_FORMAT,
                       text_quoted(sink->id), other.version, sink->version),
                errdetail("That version's key is \"%.*s\". This one has no cursor, so the sink would load "
                          "everything again.",
                          (int) row_span(&row, KEY_NAME).len, row_span(&row, KEY_NAME).data),
                errhint(
                    "Run the matching release, or have an admin retire the other key with ckpt.key_drop."));
    }
    scan_end(&scan);
    return writer;
}

LOCKTAG
sink_require_one_version(Key *key, Datum namespace)
{
    Sink sink = sink_of(namespace);
    LOCKTAG lock = advisory_lock(SINK_LOCKS, span_hash(sink.id, 0));
    SnapshotData dirty;

    AssertHeld(key_is_locked(key));
    InitDirtySnapshot(dirty);
    for (;;)
    {
        TransactionId writer;

        wait_for_lock(key->call, &lock, ExclusiveLock);
        writer = find_other_version(key, &sink, &dirty);
        store_refresh(key->call);
        find_other_version(key, &sink, NULL);
        if (!TransactionIdIsValid(writer))
            return lock;
        LockRelease(&lock, ExclusiveLock, false);
        key_create_before_wait(key);
        wait_for_writer(key->call, writer);
    }
}
