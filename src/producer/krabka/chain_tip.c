/* The aggregate chain_tip, and the stamp that follows its result. */
#include "postgres.h"

#include "utils/uuid.h"

#include "producer/krabka/chain.h"
#include "value/json.h"
#include "value/sql_function.h"

typedef struct Tip
{
    bool unknown_version;
    bool found;
    int64 start_offset;
    ChainRecord record; /* owns its manifest_version_id */
} Tip;

/* Whether text is word, apart from letter case and underscores. */
static bool
spells(Span text, const char *word)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] != '_' &&
            (*word == '\0' || pg_ascii_tolower((unsigned char) text.data[i]) != (unsigned char) *word++))
            return false;
    return *word == '\0';
}

static bool
is_being_deleted(Span state)
{
    if (spells(state, "copysegmentstarted") || spells(state, "copysegmentfinished"))
        return false;
    if (spells(state, "deletesegmentstarted") || spells(state, "deletesegmentfinished"))
        return true;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("unknown segment state %s", text_quoted(state)),
            errhint("The states are copy_segment_started, copy_segment_finished, delete_segment_started and "
                    "delete_segment_finished."));
}

static void
consider_receipt(Tip *tip, MemoryContext lasting, int64 start_offset, ChainRecord receipt)
{
    Span version_id = receipt.manifest_version_id;

    if (tip->found && (start_offset < tip->start_offset ||
                       (start_offset == tip->start_offset && receipt.seq <= tip->record.seq)))
        return;
    if (version_id.data)
        receipt.manifest_version_id.data =
            memcpy(MemoryContextAlloc(lasting, version_id.len), version_id.data, version_id.len);
    if (tip->record.manifest_version_id.data)
        pfree(unconstify(char *, tip->record.manifest_version_id.data));
    tip->found = true;
    tip->start_offset = start_offset;
    tip->record = receipt;
}

SQL_FUNCTION(ckpt_chain_tip_step)
{
    MemoryContext lasting;
    Tip *tip;

    if (!AggCheckCallContext(fcinfo, &lasting))
        elog(ERROR, "chain_tip_step called outside an aggregate");
    if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a segment has a NULL %s", PG_ARGISNULL(1) ? "start_offset" : "state"),
                errdetail("Skipping the segment could hide the tip."));
    tip = PG_ARGISNULL(0) ? MemoryContextAllocZero(lasting, sizeof *tip) : (Tip *) PG_GETARG_POINTER(0);

    if (!is_being_deleted(span_of_datum(PG_GETARG_DATUM(2))) && !PG_ARGISNULL(3))
    {
        ChainRecord record;
        ChainFault fault;
        ChainDecoding decoding = chain_record_decode(span_of_datum(PG_GETARG_DATUM(3)), &record, &fault);

        if (decoding == CHAIN_UNKNOWN_VERSION)
            tip->unknown_version = true;
        else if (decoding == CHAIN_DECODED && record.has_head)
            consider_receipt(tip, lasting, PG_GETARG_INT64(1), record);
    }
    PG_RETURN_POINTER(tip);
}

static Datum
tip_to_jsonb(const char *status, JsonbValue record)
{
    return JSON_OBJECT_OF({"status", json_string(span_of_cstring(status))}, {"record", record});
}

SQL_FUNCTION(ckpt_chain_tip_final)
{
    const Tip *tip = PG_ARGISNULL(0) ? NULL : (Tip *) PG_GETARG_POINTER(0);

    if (tip && tip->unknown_version)
        return tip_to_jsonb("unknown_version", json_null());
    if (!tip || !tip->found)
        return tip_to_jsonb("empty", json_null());
    return tip_to_jsonb(chain_record_has_next(&tip->record) ? "open" : "exhausted",
                        json_of_datum(chain_record_to_jsonb(&tip->record)));
}

enum
{
    TIP_OPEN,
    TIP_EMPTY,
    TIP_EXHAUSTED,
    TIP_UNKNOWN_VERSION
};
static const char *const statuses[] = {[TIP_OPEN] = "open",
                                       [TIP_EMPTY] = "empty",
                                       [TIP_EXHAUSTED] = "exhausted",
                                       [TIP_UNKNOWN_VERSION] = "unknown_version",
                                       NULL};
static const DocType status_type = {DOC_STRING, .code = "bad_value", .words = statuses,
                                    .demand = "\"open\", \"empty\", \"exhausted\" or \"unknown_version\""};
static const DocType any_object = {RAW_OBJECT, "an object"};

typedef struct TipDoc
{
    DocValue self, status, record;
} TipDoc;

static const DocField tip_fields[] = {
    DOC_FIELD("status", status_type, TipDoc, status),
    DOC_OPTIONAL("record", any_object, TipDoc, record),
};
static const DocType tip_type = DOC_OBJECT(TipDoc, tip_fields);

SQL_FUNCTION(ckpt_chain_next_stamp)
{
    TipDoc tip;

    doc_prepare(&tip_type);
    doc_read_valid("chain tip", &tip_type, raw_of_jsonb(PG_GETARG_DATUM(0)), &tip, NULL);
    if (tip.status.u64 == TIP_EMPTY)
        return chain_stamp(PG_GETARG_UUID_P(1)->data, 0, chain_start);
    if (tip.status.u64 == TIP_OPEN)
    {
        ChainRecord receipt = chain_record_from_jsonb(tip.record.raw);

        if (chain_record_has_next(&receipt))
            return chain_record_next_stamp(&receipt);
    }
    PG_RETURN_NULL();
}
