/* Applying a policy's rules to a key's manifests, and the call manifest_plan. */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"

#include "state/backup/calendar.h"
#include "state/backup/hold.h"
#include "state/backup/plan.h"
#include "store/scratch.h"
#include "value/grow.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int
newest_first(const void *a, const void *b, void *unused pg_attribute_unused())
{
    const Planned *one = a;
    const Planned *other = b;

    return one->taken_at != other->taken_at ? COMPARE(other->taken_at, one->taken_at)
                                            : COMPARE(other->seq, one->seq);
}

static int
last_stored_first(const void *a, const void *b, void *unused pg_attribute_unused())
{
    return COMPARE((*(Planned *const *) b)->seq, (*(Planned *const *) a)->seq);
}

static int
compare_to_seq(const void *seq, const void *item)
{
    return COMPARE((*(Planned *const *) item)->seq, *(const int64 *) seq);
}

Planned *
plan_find(const ManifestPlan *plan, int64 seq)
{
    Planned **found = bsearch(&seq, plan->by_seq, plan->count, sizeof(Planned *), compare_to_seq);

    if (found == NULL)
        row_raise_damaged(&(Row){&manifest_table}, MANIFEST_SEQ);
    return *found;
}

/* Copied to "memory", as the tags may be large and do not last. */
static Numeric
score_of(const Row *manifest, Span tag, MemoryContext memory)
{
    RawValue value;

    if (tag.data == NULL || !row_has(manifest, MANIFEST_TAGS))
        return NULL;
    value = raw_member(raw_of_jsonb(row_get(manifest, MANIFEST_TAGS)), tag);
    if (value.type != RAW_NUMBER)
        return NULL;
    return memcpy(MemoryContextAlloc(memory, value.len), value.data, value.len);
}

static void
read_standing(ManifestPlan *plan, const Key *key, Standing standing, Span tag)
{
    Range range = manifests_of_standing(key, standing);
    MemoryContext memory = CurrentMemoryContext;
    MemoryContext scratch;
    RowScan scan;
    Row row;

    range.backwards = true;
    scan_begin(key->call, &scan, &range);
    scratch = scratch_begin();
    while (scratch_scan_next(scratch, &scan, &row))
    {
        Span id = manifest_id(&row);
        Numeric score = score_of(&row, tag, memory);

        MemoryContextSwitchTo(memory);
        plan->items = grow_array(plan->items, plan->count, sizeof *plan->items);
        plan->items[plan->count++] = (Planned){span_of(pnstrdup(id.data, id.len), id.len),
                                               row_i64(&row, MANIFEST_SEQ),
                                               manifest_parent_seq(&row),
                                               row_i64(&row, MANIFEST_TAKEN_AT),
                                               score,
                                               standing};
        MemoryContextSwitchTo(scratch);
    }
    scratch_end(scratch);
    scan_end(&scan);
}

static void *
array_for(const ManifestPlan *plan, size_t item_size)
{
    return palloc_extended(plan->count * item_size, MCXT_ALLOC_HUGE);
}

/* Goes by standing, so as not to pass all that was retired. */
static ManifestPlan
read_unretired(const Key *key, Span tag)
{
    ManifestPlan plan = {0};

    for (Standing standing = STANDING_PROVEN; standing < STANDING_RETIRED; standing++)
        read_standing(&plan, key, standing, tag);
    if (plan.count == 0)
        return plan;
    qsort_interruptible(plan.items, plan.count, sizeof(Planned), newest_first, NULL);
    plan.by_seq = array_for(&plan, sizeof(Planned *));
    for (uint32 i = 0; i < plan.count; i++)
        plan.by_seq[i] = &plan.items[i];
    qsort_interruptible(plan.by_seq, plan.count, sizeof(Planned *), last_stored_first, NULL);
    return plan;
}

static void
keep(Planned *manifest, KeepReason reason)
{
    manifest->reasons |= 1U << reason;
}

/* The newest sound ones, and as many of the newest proven ones. */
static void
keep_last(const ManifestPlan *plan, uint64 count, KeepReason reason)
{
    uint64 sound = 0;
    uint64 proven = 0;

    for (Planned *each = plan->items; each < plan->items + plan->count && proven < count; each++)
    {
        if (standing_is_sound(each->standing) && sound++ < count)
            keep(each, reason);
        if (each->standing == STANDING_PROVEN && proven++ < count)
            keep(each, reason);
    }
}

/* Of manifests that come newest first, the one to restore: the first proven one, or else the first sound. */
static Planned *
better_to_restore(Planned *chosen, Planned *next)
{
    return standing_is_sound(next->standing) && (chosen == NULL || next->standing < chosen->standing)
               ? next
               : chosen;
}

static void
keep_within(const ManifestPlan *plan, TimestampTz start)
{
    Planned *before = NULL;

    for (Planned *each = plan->items; each < plan->items + plan->count; each++)
        if (each->taken_at > start)
            keep(each, KEEP_WITHIN);
        else
            before = better_to_restore(before, each);
    if (before)
        keep(before, KEEP_WITHIN);
}

typedef struct Dated
{
    int64 period;
    Planned *manifest;
} Dated;

static int
last_period_first(const void *a, const void *b, void *unused pg_attribute_unused())
{
    const Dated *one = a;
    const Dated *other = b;

    return one->period != other->period ? COMPARE(other->period, one->period)
                                        : COMPARE(one->manifest, other->manifest);
}

/* It takes a sort, because a clock that is set back over midnight enters a day twice. */
static void
keep_periods(const ManifestPlan *plan, KeepReason rule, uint64 periods, pg_tz *timezone)
{
    Dated *dated = array_for(plan, sizeof *dated);
    uint32 count = 0;

    for (Planned *each = plan->items; each < plan->items + plan->count; each++)
    {
        CHECK_FOR_INTERRUPTS();
        if (standing_is_sound(each->standing))
            dated[count++] = (Dated){calendar_period(rule, each->taken_at, timezone), each};
    }
    qsort_interruptible(dated, count, sizeof *dated, last_period_first, NULL);

    for (uint32 next = 0; next < count && periods > 0; periods--)
    {
        Dated chosen = dated[next];

        for (; next < count && dated[next].period == chosen.period; next++)
            chosen.manifest = better_to_restore(chosen.manifest, dated[next].manifest);
        keep(chosen.manifest, rule);
    }
    pfree(dated);
}

/* Above 0 if the first is the worse one. On a tie, that is the older one. */
static int
compare_scores(Datum a, Datum b, void *is_lowest)
{
    const Planned *one = (const Planned *) DatumGetPointer(a);
    const Planned *other = (const Planned *) DatumGetPointer(b);
    int order = DatumGetInt32(
        DirectFunctionCall2(numeric_cmp, NumericGetDatum(one->score), NumericGetDatum(other->score)));

    if (order == 0)
        return COMPARE(one, other);
    return *(bool *) is_lowest ? order : -order;
}

/* The heap holds the best so far, with the worst of them on top. */
static void
keep_best(const ManifestPlan *plan, const Policy *policy, TimestampTz now)
{
    TimestampTz waiting_since = policy->best_wait ? age_start(policy->best_wait, now) : DT_NOBEGIN;
    int wanted = (int) Min(plan->count, policy->counts[KEEP_BEST]);
    bool is_lowest = policy->best_is_lowest;
    binaryheap *best = binaryheap_allocate(wanted, compare_scores, &is_lowest);

    for (Planned *each = plan->items; each < plan->items + plan->count; each++)
    {
        CHECK_FOR_INTERRUPTS();
        if (!standing_is_sound(each->standing))
            continue;
        if (each->score == NULL)
        {
            if (each->taken_at > waiting_since)
                keep(each, KEEP_BEST);
        }
        else if (best->bh_size < wanted)
            binaryheap_add(best, PointerGetDatum(each));
        else if (compare_scores(binaryheap_first(best), PointerGetDatum(each), &is_lowest) > 0)
            binaryheap_replace_first(best, PointerGetDatum(each));
    }
    for (int i = 0; i < best->bh_size; i++)
        keep((Planned *) DatumGetPointer(best->bh_nodes[i]), KEEP_BEST);
    binaryheap_free(best);
}

static void
keep_held(const ManifestPlan *plan, const Key *key, TimestampTz now)
{
    Range range = holds_of(key, NO_MANIFEST);
    RowScan scan;
    Row hold;

    scan_begin(key->call, &scan, &range);
    while (scan_next(&scan, &hold))
        if (hold_is_live(&hold, now))
            keep(plan_find(plan, row_i64(&hold, HOLD_SEQ)), KEEP_HELD);
    scan_end(&scan);
}

/* Until a later test passes, it may be the test that is broken. */
static void
keep_unreplaced(const ManifestPlan *plan)
{
    for (uint32 i = 0; i < plan->count && plan->items[i].standing != STANDING_PROVEN; i++)
        if (plan->items[i].standing == STANDING_UNSOUND)
            keep(&plan->items[i], KEEP_UNREPLACED);
}

static void
keep_ancestors(const ManifestPlan *plan)
{
    for (uint32 i = 0; i < plan->count; i++)
    {
        const Planned *child = plan->by_seq[i];

        CHECK_FOR_INTERRUPTS();
        if (child->reasons != 0 && child->parent_seq != NO_MANIFEST)
            keep(plan_find(plan, child->parent_seq), KEEP_NEEDED);
    }
}

ManifestPlan
plan_make(const Key *key, const Policy *policy)
{
    ManifestPlan plan = read_unretired(key, policy->best_tag);
    TimestampTz now = GetCurrentTimestamp();

    if (plan.count == 0)
        return plan;
    keep_last(&plan, policy->counts[KEEP_LAST], KEEP_LAST);
    if (policy->within)
        keep_within(&plan, age_start(policy->within, now));
    for (KeepReason rule = KEEP_HOURLY; rule <= KEEP_YEARLY; rule++)
        if (policy->counts[rule] > 0)
            keep_periods(&plan, rule, policy->counts[rule], policy->timezone);
    if (policy->counts[KEEP_BEST] > 0)
        keep_best(&plan, policy, now);

    keep_last(&plan, 1, KEEP_LATEST);
    keep_held(&plan, key, now);
    keep_unreplaced(&plan);
    keep_ancestors(&plan);
    return plan;
}

Datum
plan_reasons(uint32 reasons)
{
    Datum names[KEEP_REASONS];
    int count = 0;

    for (int reason = 0; reason < KEEP_REASONS; reason++)
        if (reasons & 1U << reason)
            names[count++] = some_text(keep_reason_names[reason]).value;
    return PointerGetDatum(construct_array(names, count, TEXTOID, -1, false, TYPALIGN_INT));
}

SQL_FUNCTION(ckpt_manifest_plan)
{
    Call call;
    Key key;
    Span name;
    Policy policy;
    ManifestPlan plan;
    MemoryContext scratch;

    call_begin(&call, "manifest_plan", fcinfo);
    name = key_argument(&call, 0);
    policy = policy_parse(required_argument(&call, 1, "policy"));
    manifest_begin_reading(&key, &call, name, &hold_table);

    plan = plan_make(&key, &policy);
    scratch = scratch_begin();
    for (uint32 i = 0; i < plan.count; i++, MemoryContextReset(scratch))
    {
        const Planned *each = &plan.items[i];

        RESULT_ADD(some_span(each->id), some(TimestampTzGetDatum(each->taken_at)),
                   some(BoolGetDatum(each->reasons != 0)), some(plan_reasons(each->reasons)));
    }
    scratch_end(scratch);
    call_end(&call);
    PG_RETURN_VOID();
}
