/* The table of the manifests' documents. */
#include "postgres.h"

#include "gate/access.h"
#include "state/backup/manifest.h"
#include "state/backup/manifest_doc.h"
#include "value/json.h"

enum
{
    DOC_KEY,
    DOC_SEQ,
    DOC_RETIRED_AT,
    DOC_VALUE
};

#define BY_RETIREMENT 1

static void prune_docs(Pruning *pruning);

Table manifest_doc_table = {
    "manifest_doc_data",
    {
        [DOC_KEY] = {"key", TEXTOID},
        [DOC_SEQ] = {"seq", INT8OID},
        [DOC_RETIRED_AT] = {"retired_at", TIMESTAMPTZOID},
        [DOC_VALUE] = {"doc", JSONBOID},
    },
    {{2, {DOC_KEY, DOC_SEQ}}, [BY_RETIREMENT] = {2, {DOC_RETIRED_AT, DOC_SEQ}}},
    .prune = prune_docs,
    .prune_index = BY_RETIREMENT,
    .dropped_with_key = true,
    .written_under_key = true,
};

/* Redacting copies the document, so the raw bytes are first searched for the start of a token's name. */
bool
manifest_doc_holds_token(Datum doc)
{
    static const char prefix[] = "fencing"; /* of fencingToken and fencing_token */
    Span bytes = span_of_datum(doc);

    return memmem(bytes.data, bytes.len, prefix, strlen(prefix)) != NULL &&
           !json_equal(json_redact(doc), doc);
}

void
manifest_doc_insert(const Key *key, int64 seq, Datum doc)
{
    Row row;

    ROW_BUILD(&row, &manifest_doc_table, some(key->datum), some(Int64GetDatum(seq)), NONE, some(doc));
    store_insert(key->call, &row);
}

static void
find_doc(const Key *key, int64 seq, Row *row)
{
    if (!store_find(key->call, &(Range){&manifest_doc_table, 2, {key->datum, Int64GetDatum(seq)}}, row))
        row_raise_damaged(&(Row){&manifest_doc_table}, DOC_VALUE);
}

/*
 * A large document is returned as the pointer that the table holds, as a query on the table would return it.
 * So it is fetched only if the caller's query uses it, and then one at a time.
 */
NullableDatum
manifest_doc_read(const Key *key, const Row *manifest)
{
    Row row;

    find_doc(key, row_i64(manifest, MANIFEST_SEQ), &row);
    if (DatumGetBool(row_get(manifest, MANIFEST_HOLDS_TOKEN)) && access_to(key->name) < ACCESS_WRITE)
        return some(json_redact(row_get(&row, DOC_VALUE)));
    return some(row_get(&row, DOC_VALUE));
}

NullableDatum
manifest_doc_retire(const Key *key, int64 seq, NullableDatum retired_at)
{
    Row row;

    find_doc(key, seq, &row);
    row_set(&row, DOC_RETIRED_AT, retired_at);
    store_update(key->call, &row);
    return some(row_get(&row, DOC_VALUE));
}

/* Only key_drop touches the document of a retired manifest, so this needs no key's lock. */
static void
prune_docs(Pruning *pruning)
{
    Range range = {&manifest_doc_table, .at_least = pruning->resume ? 2 : 0, .index = BY_RETIREMENT};
    RowScan scan;
    Row row;

    for (int i = 0; i < range.at_least; i++)
        range.values[i] = pruning->resume[i];
    scan_begin(pruning->call, &scan, &range);
    while (pruning->room > 0 && scan_next(&scan, &row) && row_has(&row, DOC_RETIRED_AT) &&
           pruning_is_old(pruning, &row, DOC_RETIRED_AT))
        pruning_remove(pruning, &row);
    scan_end(&scan);
}
