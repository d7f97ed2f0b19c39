/* Retention. It takes no key's lock and waits for no row, so writers go on while it runs. */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "gate/access.h"
#include "state/ledger.h"

typedef struct Pruning
{
    TimestampTz before;
    int64 keep_last;
    int64 max_rows;
    int64 removed;
} Pruning;

/* Where the last call ran out of rows. Starting there only saves time: a call still visits every key before
 * it returns 0. */
static struct
{
    char name[MAX_KEY_BYTES];
    size_t len;
} resume;

static bool
has_room(const Pruning *pruning)
{
    return pruning->removed < pruning->max_rows;
}

static bool
is_old(const Pruning *pruning, const Row *row, int column)
{
    return row_i64(row, column) < pruning->before;
}

/* The target of the oldest commit that must stay, or 0 if all must. */
static uint64
oldest_kept_commit(const Pruning *pruning, const Key *key)
{
    uint64 target = 0;
    RowScan scan;
    Row row;

    scan_begin(key->call, &scan, &(Range){&commits_by_id, 1, {key->datum}, .backwards = true});
    for (int64 kept = 1; target == 0 && scan_next(&scan, &row); kept++)
        if (kept == pruning->keep_last)
            target = row_u64(&row, COMMIT_ID);
    scan_end(&scan);
    return target;
}

static void
prune_commits(Pruning *pruning, const Key *key)
{
    RowScan scan;
    Row row;
    uint64 kept;

    /* Both scans share a snapshot: nothing is written in between. */
    scan_begin(key->call, &scan, &(Range){&commits_by_id, 1, {key->datum}});
    kept = oldest_kept_commit(pruning, key);
    while (has_room(pruning) && scan_next(&scan, &row) && row_u64(&row, COMMIT_ID) < kept &&
           is_old(pruning, &row, COMMIT_AT))
        pruning->removed += ledger_remove_commit(key, &row, SKIP_IF_BUSY);
    scan_end(&scan);
}

static void
prune_revisions(Pruning *pruning, const Key *key)
{
    int64 last_to_go = row_i64(&key->row, KEY_BOOKMARK_REVISION) - pruning->keep_last;
    RowScan scan;
    Row row;

    if (last_to_go < 1)
        return;
    scan_begin(key->call, &scan, &(Range){&bookmarks_by_revision, 1, {key->datum}});
    while (has_room(pruning) && scan_next(&scan, &row) && row_i64(&row, BOOKMARK_REVISION) <= last_to_go &&
           is_old(pruning, &row, BOOKMARK_WRITTEN_AT))
        pruning->removed += store_delete(key->call, &row, SKIP_IF_BUSY);
    scan_end(&scan);
}

/* One pass over all cuts, which meets each group's from the newest down. */
static void
prune_cuts(Pruning *pruning, Call *call)
{
    StringInfoData group;
    int64 newer = 0;
    bool newer_complete = false;
    RowScan scan;
    Row row;

    initStringInfo(&group);
    scan_begin(call, &scan, &(Range){&cuts_by_epoch, .backwards = true});
    while (has_room(pruning) && scan_next(&scan, &row))
    {
        const uint8 *hash = row_sha256(&row, CUT_GROUP_HASH);
        Span key = row_span(&row, CUT_KEY);
        bool complete = DatumGetBool(row_get(&row, CUT_COMPLETE));

        if (group.len == 0 || memcmp(group.data, hash, SHA256_BYTES) != 0 ||
            !span_equal(key, span_of(group.data + SHA256_BYTES, (size_t) group.len - SHA256_BYTES)))
        {
            resetStringInfo(&group);
            appendBinaryStringInfo(&group, (const char *) hash, SHA256_BYTES);
            appendBinaryStringInfo(&group, key.data, (int) key.len);
            newer = 0;
            newer_complete = false;
        }
        if (newer++ >= pruning->keep_last && (newer_complete || !complete) &&
            is_old(pruning, &row, CUT_STORED_AT))
            pruning->removed += store_delete(call, &row, SKIP_IF_BUSY);
        newer_complete |= complete;
    }
    scan_end(&scan);
}

/* The keys from "from" on, and before "until" unless that is NO_KEY. */
static void
prune_keys(Pruning *pruning, Call *call, Span from, Span until)
{
    KeyWalk walk;
    Key key;

    key_walk_begin(&walk, call, from);
    while (has_room(pruning) && key_walk_next(&walk, &key) &&
           (until.data == NULL || span_compare(key.name, until) < 0))
    {
        if (ledger_owns_key(key.name))
            prune_commits(pruning, &key);
        prune_revisions(pruning, &key);
        if (!has_room(pruning) && key.name.len <= sizeof resume.name)
            memcpy(resume.name, key.name.data, resume.len = key.name.len);
    }
    key_walk_end(&walk);
}

static Pruning
pruning_arguments(const Call *call)
{
    double age = interval_microseconds(required_argument(call, 0, "older_than"));
    Pruning pruning = {0};

    if (age < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("older_than must not be negative"));
    pruning.before = GetCurrentTimestamp() - (int64) Min(age, (double) END_TIMESTAMP);
    pruning.keep_last =
        i64_argument(DatumGetInt64(required_argument(call, 1, "keep_last")), "keep_last", 1, PG_INT64_MAX);
    pruning.max_rows =
        i64_argument(DatumGetInt64(required_argument(call, 2, "max_rows")), "max_rows", 1, PG_INT64_MAX);
    return pruning;
}

SQL_FUNCTION(ckpt_prune)
{
    Call call;
    Pruning pruning;
    Span start = span_of(pnstrdup(resume.name, resume.len), resume.len);

    call_begin(&call, "prune", fcinfo);
    pruning = pruning_arguments(&call);
    access_require(&call, ALL_KEYS, ACCESS_ADMIN);
    call_require_writable(&call);

    resume.len = 0;
    prune_keys(&pruning, &call, start, NO_KEY);
    prune_keys(&pruning, &call, ALL_KEYS, start);
    prune_cuts(&pruning, &call);
    if (pruning.removed > 0)
        call_notify(&call, NO_KEY);
    return call_return(&call, some(Int64GetDatum(pruning.removed)));
}
