/* The call manifest_expire. */
#include "postgres.h"

#include "utils/memutils.h"

#include "gate/event.h"
#include "gate/gate.h"
#include "state/backup/manifest.h"
#include "state/backup/manifest_doc.h"
#include "value/grow.h"
#include "value/json.h"

/* The event names the newest of those that were retired. The view manifests has them all. */
#define IDS_IN_EVENT 100

/* A manifest that is not retired yet. */
typedef struct Candidate
{
    int64 seq;
    int64 parent_seq;
    Standing standing;
    bool is_kept;
} Candidate;

typedef struct Candidates
{
    Candidate *items; /* newest first */
    uint32 count;
} Candidates;

#define ST_SORT sort_newest_first
#define ST_ELEMENT_TYPE Candidate
#define ST_COMPARE(a, b) newest_first(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
static int
newest_first(const void *a, const void *b)
{
    int64 first = ((const Candidate *) a)->seq;
    int64 second = ((const Candidate *) b)->seq;

    return (first < second) - (first > second);
}
#include "lib/sort_template.h"

/* Reads the index by standing, so as not to pass all that earlier calls have retired. */
static Candidates
read_candidates(const Key *key, TimestampTz old_until)
{
    Candidates all = {0};

    for (Standing standing = STANDING_PROVEN; standing < STANDING_RETIRED; standing++)
    {
        Range range = manifests_of_standing(key, standing);
        RowScan scan;
        Row row;

        range.backwards = true;
        scan_begin(key->call, &scan, &range);
        while (scan_next(&scan, &row))
        {
            all.items = grow_array(all.items, all.count, sizeof *all.items);
            all.items[all.count++] =
                (Candidate){row_i64(&row, MANIFEST_SEQ), manifest_parent_seq(&row), standing,
                            .is_kept = row_i64(&row, MANIFEST_STORED_AT) > old_until};
        }
        scan_end(&scan);
    }
    sort_newest_first(all.items, all.count);
    return all;
}

static void
keep_parent(const Candidates *all, const Candidate *child)
{
    Candidate *parent =
        bsearch(&(Candidate){child->parent_seq}, all->items, all->count, sizeof *parent, newest_first);

    if (parent == NULL)
        row_raise_damaged(&(Row){&manifest_table}, MANIFEST_PARENT_SEQ);
    parent->is_kept = true;
}

/* Children come before their parent, so one pass keeps every ancestor. */
static void
choose_kept(const Candidates *all, int64 keep_last)
{
    bool has_proven = false;

    for (uint32 i = 0; i < all->count; i++)
    {
        Candidate *candidate = &all->items[i];

        CHECK_FOR_INTERRUPTS();
        if (standing_is_sound(candidate->standing) && keep_last-- > 0)
            candidate->is_kept = true;
        if (candidate->standing == STANDING_PROVEN && !has_proven)
            candidate->is_kept = has_proven = true;
        if (candidate->is_kept && candidate->parent_seq != NO_MANIFEST)
            keep_parent(all, candidate);
    }
}

static void
retire(const Key *key, int64 seq, NullableDatum retired_at)
{
    FunctionCallInfo fcinfo = key->call->fcinfo;
    Row manifest;

    manifest_at(key, seq, &manifest);
    row_set(&manifest, MANIFEST_STANDING, some_standing(STANDING_RETIRED));
    row_set(&manifest, MANIFEST_RETIRED_AT, retired_at);
    /* A report on the parent visits its children, and need not pass this one any more. */
    row_set(&manifest, MANIFEST_PARENT_SEQ, NONE);
    store_update(key->call, &manifest);
    RESULT_ADD(some_span(manifest_id(&manifest)), manifest_doc_retire(key, seq, retired_at));
}

/* Returns how many. */
static uint32
retire_others(const Key *key, const Candidates *all, NullableDatum retired_at)
{
    MemoryContext per_row =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt manifest", ALLOCSET_DEFAULT_SIZES);
    MemoryContext outer = MemoryContextSwitchTo(per_row);
    uint32 retired = 0;

    for (uint32 i = 0; i < all->count; i++)
        if (!all->items[i].is_kept)
        {
            retire(key, all->items[i].seq, retired_at);
            retired++;
            MemoryContextReset(per_row);
        }
    MemoryContextSwitchTo(outer);
    MemoryContextDelete(per_row);
    return retired;
}

static void
record_expiry(const Key *key, const Candidates *all, uint32 retired)
{
    JsonbParseState *state = NULL;
    JsonbValue *ids;
    uint32 named = 0;

    pushJsonbValue(&state, WJB_BEGIN_ARRAY, NULL);
    for (uint32 i = 0; i < all->count && named < IDS_IN_EVENT; i++)
        if (!all->items[i].is_kept)
        {
            Row manifest;
            JsonbValue id;

            manifest_at(key, all->items[i].seq, &manifest);
            id = json_string(manifest_id(&manifest));
            pushJsonbValue(&state, WJB_ELEM, &id);
            named++;
        }
    ids = pushJsonbValue(&state, WJB_END_ARRAY, NULL);
    event_record(key->call, key->name,
                 JSON_OBJECT_OF({"retired", json_u64(retired)}, {"kept", json_u64(all->count - retired)},
                                {"manifest_ids", json_of_datum(JsonbPGetDatum(JsonbValueToJsonb(ids)))}));
}

SQL_FUNCTION(ckpt_manifest_expire)
{
    Call call;
    Key key;
    Span name;
    int64 age;
    int64 keep_last;
    TimestampTz now;
    Candidates all;
    uint32 retired;

    call_begin(&call, "manifest_expire", fcinfo);
    name = key_argument(&call, 0);
    age = older_than_argument(&call, 1);
    keep_last =
        i64_argument(DatumGetInt64(required_argument(&call, 2, "keep_last")), "keep_last", 1, PG_INT64_MAX);
    gate_admin(&key, &call, name);

    now = GetCurrentTimestamp();
    all = read_candidates(&key, now - age);
    choose_kept(&all, keep_last);
    result_begin(fcinfo);
    retired = retire_others(&key, &all, some(TimestampTzGetDatum(now)));
    if (retired > 0)
        record_expiry(&key, &all, retired);
    key_save(&key, retired > 0 ? KEY_WRITTEN : KEY_HELD);
    call_end(&call);
    PG_RETURN_VOID();
}
