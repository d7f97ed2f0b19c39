/* Parts of a key's history, read from the index. Each has the columns of the view over the whole history. */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "gate/gate.h"
#include "state/chain/chain.h"
#include "state/cursor/entries.h"
#include "store/scratch.h"

typedef void AddRows(FunctionCallInfo fcinfo, const Row *row);

static void
add_chain_entry(FunctionCallInfo fcinfo, const Row *entry)
{
    Span body = row_span(entry, CHAIN_BODY);
    Span text = text_from_utf8(body);

    RESULT_ADD(some_span(row_span(entry, CHAIN_KEY)), row_nullable(entry, CHAIN_EPOCH),
               row_nullable(entry, CHAIN_SEQ), some_span(row_span(entry, CHAIN_PREV_HEAD)),
               some_span(row_span(entry, CHAIN_HEAD)), some_span(body),
               some(DirectFunctionCall1(jsonb_in, CStringGetDatum(pnstrdup(text.data, text.len)))),
               row_nullable(entry, CHAIN_APPENDED_AT));
}

static void
add_commit_entries(FunctionCallInfo fcinfo, const Row *row)
{
    NullableDatum key = some_span(row_span(row, ENTRY_KEY));
    int count;
    const BatchEntry *entries = entries_of_row(row, &count);

    for (int i = 0; i < count; i++)
        RESULT_ADD(key, some_u64(entries[i].checkpoint_id), some_u64(entries[i].participant_id),
                   some_pointer(entries[i].payload));
}

/*
 * The table's primary key starts with the key and a number. The call's second and third arguments are the
 * first and the last number.
 */
static void
return_range(Call *call, const char *from_name, const char *to_name, Table *table, AddRows *add)
{
    Span name = key_argument(call, 0);
    uint64 from = u64_argument(required_argument(call, 1, from_name), from_name, 0);
    uint64 to = u64_argument(required_argument(call, 2, to_name), to_name, 0);
    MemoryContext scratch;
    Key key;
    RowScan scan;
    Row row;

    gate_enter(&key, call, name, ACCESS_READ);
    result_begin(call->fcinfo);
    scan_begin(call, &scan, &(Range){table, 1, {key.datum, u64_to_numeric(from)}, .at_least = 1});
    scratch = scratch_begin();
    while (scratch_scan_next(scratch, &scan, &row) &&
           row_u64(&row, table->indexes[PRIMARY_KEY].columns[1]) <= to)
        add(call->fcinfo, &row);
    scratch_end(scratch);
    scan_end(&scan);
}

SQL_FUNCTION(ckpt_chain_last)
{
    Call call;
    Key key;
    Row last;

    call_begin(&call, "chain_last", fcinfo);
    gate_enter(&key, &call, key_argument(&call, 0), ACCESS_READ);
    result_begin(fcinfo);
    if (chain_find_last(&key, &last))
        add_chain_entry(fcinfo, &last);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_chain_range)
{
    Call call;

    call_begin(&call, "chain_range", fcinfo);
    return_range(&call, "from_seq", "to_seq", &chain_table, add_chain_entry);
    call_end(&call);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_commit_range)
{
    Call call;

    call_begin(&call, "commit_range", fcinfo);
    return_range(&call, "from_id", "to_id", &entry_table, add_commit_entries);
    call_end(&call);
    PG_RETURN_VOID();
}
