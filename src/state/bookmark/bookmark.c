/* The table of bookmark revisions: finding them, and pruning old ones. */
#include "postgres.h"

#include "access/xact.h"
#include "utils/datum.h"

#include "state/bookmark/bookmark.h"

/* A key keeps its newest keep_last revisions, and so its current one. */
static void
prune_revisions_of(Pruning *pruning, const Key *key, const Datum *from)
{
    int64 last_to_go = row_i64(&key->row, KEY_BOOKMARK_REVISION) - pruning->keep_last;
    RowScan scan;
    Row row;

    if (last_to_go < 1)
        return;
    scan_begin(key->call, &scan,
               &(Range){&bookmark_table, 1, {key->datum, from ? *from : 0}, .at_least = from != NULL});
    while (pruning->room > 0 && scan_next(&scan, &row) && row_i64(&row, BOOKMARK_REVISION) <= last_to_go &&
           pruning_is_old(pruning, &row, BOOKMARK_WRITTEN_AT))
        pruning_remove(pruning, &row);
    scan_end(&scan);
}

static void
prune_revisions(Pruning *pruning)
{
    key_prune_each(pruning, span_of("", 0), prune_revisions_of);
}

Table bookmark_table = {
    "bookmark_data",
    {
        [BOOKMARK_KEY] = {"key", TEXTOID},
        [BOOKMARK_REVISION] = {"revision", INT8OID},
        [BOOKMARK_FORMAT] = {"format", INT8OID},
        [BOOKMARK_OWNER] = {"owner", TEXTOID},
        [BOOKMARK_VERSION] = {"schema_version", INT8OID},
        [BOOKMARK_ENVELOPED] = {"enveloped", BOOLOID},
        [BOOKMARK_STORED] = {"stored", JSONBOID},
        [BOOKMARK_WRITTEN_BY] = {"written_by", TEXTOID},
        [BOOKMARK_WRITTEN_AT] = {"written_at", TIMESTAMPTZOID},
    },
    {{2, {BOOKMARK_KEY, BOOKMARK_REVISION}}},
    .prune = prune_revisions,
    .dropped_with_key = true,
    .written_under_key = true,
};

/* Saves the descent through an index that grows with every put. */
static bool
find_by_hint(const Key *key, const Range *range, Row *row)
{
    return row_has(&key->row, KEY_BOOKMARK_TID) &&
           store_find_at(key->call, range,
                         *(ItemPointer) DatumGetPointer(row_get(&key->row, KEY_BOOKMARK_TID)), row);
}

bool
revision_find(const Key *key, int64 number, Revision *revision)
{
    Range range = {&bookmark_table, 2, {key->datum, Int64GetDatum(number)}};
    Row row;

    if (!find_by_hint(key, &range, &row) && !store_find(key->call, &range, &row))
        return false;
    *revision = (Revision){number, row_nullable(&row, BOOKMARK_STORED)};
    revision->is_own = TransactionIdIsCurrentTransactionId(row.xmin);
    revision->bookmark.enveloped = DatumGetBool(row_get(&row, BOOKMARK_ENVELOPED));
    revision->bookmark.format = row_i64(&row, BOOKMARK_FORMAT);
    revision->bookmark.shape.version = row_i64(&row, BOOKMARK_VERSION);
    if (row_has(&row, BOOKMARK_OWNER))
        revision->bookmark.shape.owner = row_span(&row, BOOKMARK_OWNER);
    return true;
}

bool
revision_current(const Key *key, Revision *revision)
{
    *revision = (Revision){0, NONE};
    if (!DatumGetBool(row_get(&key->row, KEY_HAS_BOOKMARK)))
        return false;
    if (!revision_find(key, row_i64(&key->row, KEY_BOOKMARK_REVISION), revision) || revision->stored.isnull)
        row_raise_damaged(&key->row, KEY_BOOKMARK_REVISION);
    return true;
}

const Bookmark *
revision_content(Revision *revision)
{
    RawValue stored = raw_of_jsonb(revision->stored.value);

    /* A legacy write is its own data, even where it looks like an envelope. */
    revision->bookmark.data = revision->bookmark.enveloped ? envelope_parse(stored).data : stored;
    return &revision->bookmark;
}

bool
revisions_agree(const Revision *a, const Revision *b)
{
    if (a->stored.isnull || b->stored.isnull)
        return a->stored.isnull == b->stored.isnull;
    return datum_image_eq(a->stored.value, b->stored.value, false, -1);
}
