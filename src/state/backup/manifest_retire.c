/* The ways in which manifests go: manifest_retire, manifest_expire, and the drop of their key. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgroids.h"

#include "compat/values.h"
#include "gate/event.h"
#include "gate/gate.h"
#include "state/backup/file_list.h"
#include "state/backup/hold.h"
#include "state/backup/manifest_doc.h"
#include "state/backup/manifest_retire.h"
#include "state/backup/plan.h"
#include "store/scratch.h"

/* The event names the newest of those that were retired. The view manifests has them all. */
#define IDS_IN_EVENT 100

static void
enter_to_retire(Key *key, Call *call, Span name)
{
    gate_admin(key, call, name);
    key_require_running(key);
}

/* Returns the manifest's document. */
static NullableDatum
retire(const Key *key, int64 seq, TimestampTz now)
{
    NullableDatum retired_at = some(TimestampTzGetDatum(now));
    Range lapsed_holds = holds_of(key, seq);
    Row manifest;

    manifest_numbered(key, seq, &manifest);
    file_list_release(key->call, &manifest, now);
    row_set(&manifest, MANIFEST_STANDING, some_standing(STANDING_RETIRED));
    row_set(&manifest, MANIFEST_RETIRED_AT, retired_at);
    /* A report on the parent visits its children, and need not pass this one any more. */
    row_set(&manifest, MANIFEST_PARENT_SEQ, NONE);
    store_update(key->call, &manifest);
    store_delete_all(key->call, &lapsed_holds);
    return manifest_doc_retire(key, seq, retired_at);
}

static void
record_retirement(const Key *key, const ManifestPlan *plan, uint32 retired)
{
    JsonbBuilder state = {0};
    JsonbValue *ids;
    uint32 named = 0;

    push_jsonb(&state, WJB_BEGIN_ARRAY, NULL);
    for (uint32 i = 0; i < plan->count && named < IDS_IN_EVENT; i++)
        if (plan->items[i].reasons == 0)
        {
            JsonbValue id = json_string(plan->items[i].id);

            push_jsonb(&state, WJB_ELEM, &id);
            named++;
        }
    ids = push_jsonb(&state, WJB_END_ARRAY, NULL);
    event_record(key->call, key->name,
                 JSON_OBJECT_OF({"retired", json_u64(retired)}, {"kept", json_u64(plan->count - retired)},
                                {"manifest_ids", json_of_datum(JsonbPGetDatum(JsonbValueToJsonb(ids)))}));
}

/* Retires all that the plan does not keep, saves the key, and returns how many. */
static uint32
carry_out(Key *key, const ManifestPlan *plan, bool returns_rows)
{
    FunctionCallInfo fcinfo = key->call->fcinfo;
    TimestampTz now = GetCurrentTimestamp();
    MemoryContext scratch = scratch_begin();
    uint32 retired = 0;

    for (uint32 i = 0; i < plan->count; i++, MemoryContextReset(scratch))
        if (plan->items[i].reasons == 0)
        {
            NullableDatum doc = retire(key, plan->items[i].seq, now);

            if (returns_rows)
                RESULT_ADD(some_span(plan->items[i].id), doc);
            retired++;
        }
    scratch_end(scratch);
    if (retired > 0)
        record_retirement(key, plan, retired);
    key_save(key, retired > 0 ? KEY_WRITTEN : KEY_HELD);
    return retired;
}

SQL_FUNCTION(ckpt_manifest_expire)
{
    Call call;
    Key key;
    Span name;
    Policy policy = {0};
    ManifestPlan plan;

    call_begin(&call, "manifest_expire", fcinfo);
    name = key_argument(&call, 0);
    older_than_argument(&call, 1);
    policy.within = PG_GETARG_INTERVAL_P(1);
    policy.counts[KEEP_LAST] = (uint64) i64_argument(DatumGetInt64(required_argument(&call, 2, "keep_last")),
                                                     "keep_last", 1, PG_INT64_MAX);
    enter_to_retire(&key, &call, name);

    plan = plan_make(&key, &policy);
    result_begin(fcinfo);
    carry_out(&key, &plan, true);
    call_end(&call);
    PG_RETURN_VOID();
}

static void
refuse(const Key *key, const Planned *manifest, const char *why, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("manifest %s of key %s %s, so it cannot be retired", text_quoted(manifest->id),
                   text_quoted(key->name), why),
            errhint("Nothing was retired. %s", hint));
}

static void
require_not_kept(const Key *key, const Planned *manifest, bool has_policy)
{
    if (manifest->reasons & 1U << KEEP_HELD)
        holds_require_none(key, manifest->seq, "it cannot be retired");
    if (has_policy && manifest->reasons != 0)
        refuse(key, manifest,
               psprintf("is kept by the policy (%s)",
                        text_clipped(span_of_datum(OidFunctionCall2(F_ARRAY_TO_STRING_ANYARRAY_TEXT,
                                                                    plan_reasons(manifest->reasons),
                                                                    some_text(", ").value)),
                                     NAMEDATALEN * 2)),
               "If the key has changed since ckpt.manifest_plan, plan again.");
}

/* Changes the plan, so that the manifests with these ids are those without a reason. */
static void
narrow_plan(const Key *key, const ManifestPlan *plan, Names ids, bool has_policy)
{
    bool *is_listed = palloc0(plan->count);
    MemoryContext scratch = scratch_begin();

    for (int i = 0; i < ids.count; i++, MemoryContextReset(scratch))
    {
        const Planned *manifest;
        Row row;

        /* One that is retired already is skipped, so that the call can be retried. */
        manifest_require_known(key, ids.items[i], "manifest", &row);
        if (manifest_standing(&row) == STANDING_RETIRED)
            continue;
        manifest = plan_find(plan, row_i64(&row, MANIFEST_SEQ));
        require_not_kept(key, manifest, has_policy);
        is_listed[manifest - plan->items] = true;
    }
    scratch_end(scratch);
    for (uint32 i = 0; i < plan->count; i++)
        plan->items[i].reasons = is_listed[i] ? 0 : 1U << KEEP_NEEDED;
}

static void
require_parents_kept(const Key *key, const ManifestPlan *plan)
{
    for (uint32 i = 0; i < plan->count; i++)
    {
        const Planned *child = &plan->items[i];

        CHECK_FOR_INTERRUPTS();
        if (child->reasons != 0 && child->parent_seq != NO_MANIFEST &&
            plan_find(plan, child->parent_seq)->reasons == 0)
            refuse(key, plan_find(plan, child->parent_seq),
                   psprintf("is needed by %s", text_quoted(child->id)),
                   "List a manifest together with all that build on it.");
    }
}

static void
require_newest_kept(const Key *key, const ManifestPlan *plan)
{
    Row row;
    bool is_proven = manifest_find_newest(key, true, DT_NOEND, &row);
    const Planned *newest;

    if (!is_proven && !manifest_find_newest(key, false, DT_NOEND, &row))
        return;
    newest = plan_find(plan, row_i64(&row, MANIFEST_SEQ));
    if (newest->reasons == 0)
        refuse(key, newest, is_proven ? "is the newest proven one" : "is the newest sound one",
               "Verify a newer one first. If this one is damaged, report that with ckpt.manifest_report.");
}

SQL_FUNCTION(ckpt_manifest_retire)
{
    Call call;
    Key key;
    Span name;
    Names ids;
    bool has_policy;
    Policy policy = {0};
    ManifestPlan plan;

    call_begin(&call, "manifest_retire", fcinfo);
    name = key_argument(&call, 0);
    ids = names_argument(&call, 1, "an element of manifest_ids");
    has_policy = !PG_ARGISNULL(2);
    if (has_policy)
        policy = policy_parse(PG_GETARG_DATUM(2));
    enter_to_retire(&key, &call, name);

    plan = plan_make(&key, &policy);
    narrow_plan(&key, &plan, ids, has_policy);
    require_newest_kept(&key, &plan);
    require_parents_kept(&key, &plan);
    return call_return(&call, some(Int64GetDatum(carry_out(&key, &plan, false))));
}

void
manifests_prepare_drop(const Key *key)
{
    TimestampTz now = GetCurrentTimestamp();
    MemoryContext scratch;
    RowScan scan;
    Row manifest;

    holds_require_none(key, NO_MANIFEST, "the key cannot be dropped");
    store_open(key->call, &manifest_table, RowExclusiveLock);
    scan_begin(key->call, &scan, &(Range){&manifest_table, 1, {key->datum}});
    scratch = scratch_begin();
    while (scratch_scan_next(scratch, &scan, &manifest))
        if (manifest_standing(&manifest) != STANDING_RETIRED)
            file_list_release(key->call, &manifest, now);
    scratch_end(scratch);
    scan_end(&scan);
}
