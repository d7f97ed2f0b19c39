/*
 * A call first tries all its records in one subtransaction, a batch at a time.
 *
 * Most faults show while a record is made into a row. That has a subtransaction of its own, which writes
 * nothing, so such a fault costs no other record's work. A fault that shows in the write undoes the attempt.
 * The writer then says which rows it can be about: those before them are written again, and a suspect is bad
 * only once it has failed alone, with all earlier records in place.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/memutils.h"

#include "state/ingest/direct.h"
#include "state/ingest/load.h"
#include "state/ingest/statement.h"
#include "store/subtransaction.h"
#include "value/sql_function.h"

#define MAX_MESSAGE_BYTES 4000

/* Of records, up to but not including "to". */
typedef struct Numbers
{
    uint32 from;
    uint32 to;
} Numbers;

typedef struct Load
{
    Target *target;
    const Records *records;
    int64 max_rejects;
    MemoryContext memory;
    MemoryContext attempt_memory;
    MemoryContext error_memory; /* of the error that was caught last */
    RowBatch *batch;
    Statements *statements;

    Numbers unread;     /* of the attempt under way */
    int batch_rows;     /* starts small after a failure, in case the next bad record is near */
    uint32 alone_until; /* each record before it gets a statement of its own */
    uint32 end;         /* once too many are bad, only those before the first can still matter */

    bool *is_bad;
    List *bad;
    uint32 first_bad;
    ErrorData first_error;
} Load;

/* Returns NULL, or the error after which the work was rolled back. */
static ErrorData *
in_subtransaction(Load *load, void (*work)(void *))
{
    /* Not after the work: an error that it throws again still points into this memory. */
    MemoryContextReset(load->error_memory);
    return subtransaction_try(work, load, KEEP_WORK, load->error_memory);
}

/* The server's own limits share the SQLSTATE, such as its stop before transaction IDs wrap around. */
static bool
is_limit_of_one_row(const ErrorData *error)
{
    static const char *const raisers[] = {/* The size of a row, of an index's entry, or of a tsvector. */
                                          "RelationGetBufferForTuple", "index_form_tuple_context",
                                          "_bt_check_third_page", "GinFormTuple", "gistSplit", "spgdoinsert",
                                          "brin_doinsert", "brin_doupdate", "make_tsvector",
                                          /* The work of a schema on one document. */
                                          "run_refuel", "match_watched", "schema_check_depth", "rule_alloc"};

    if (error->sqlerrcode != ERRCODE_PROGRAM_LIMIT_EXCEEDED || error->funcname == NULL)
        return false;
    for (size_t i = 0; i < lengthof(raisers); i++)
        if (strcmp(error->funcname, raisers[i]) == 0)
            return true;
    return false;
}

/* Only the name of the function that raised it tells a missing partition from a CHECK, in any language. */
static bool
is_fault_of_record(const ErrorData *error)
{
    int class = ERRCODE_TO_CATEGORY(error->sqlerrcode);

    if (error->sqlerrcode == ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED ||
        (error->funcname != NULL && strcmp(error->funcname, "ExecFindPartition") == 0))
        return false;
    return class == ERRCODE_DATA_EXCEPTION || class == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION ||
           is_limit_of_one_row(error);
}

/* Reading depends on little but the record, so more errors count against it there. */
static bool
is_unreadable(const RowBatch *batch, const ErrorData *error)
{
    const Column *column = batch->converting;

    if (column != NULL && column->takes_no_value)
        return error->sqlerrcode == ERRCODE_GENERATED_ALWAYS;
    /* Types such as tsvector and jsonpath refuse a text so. A domain's CHECK could mean its own SQL. */
    if (column != NULL && error->sqlerrcode == ERRCODE_SYNTAX_ERROR)
        return column->type == column->base_type;
    return batch->is_reading && ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_PROGRAM_LIMIT_EXCEEDED;
}

/* A default can raise what a record would, as when a sequence has outgrown its column. */
static void
rule_out_defaults(const Load *load, const ErrorData *error, const bool *given)
{
    if (given != NULL && ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_DATA_EXCEPTION)
        target_try_defaults(load->target, given);
}

static char *
copy_of(const char *text)
{
    return text != NULL ? pstrdup(text) : NULL;
}

static void
note_bad(Load *load, uint32 record, const ErrorData *error, const Column *column)
{
    MemoryContext outer = MemoryContextSwitchTo(load->error_memory);
    char *message =
        column != NULL ? psprintf("field %s: %s", text_quoted(column->name), error->message) : error->message;
    char *whole = error->detail != NULL ? psprintf("%s\n%s", message, error->detail) : message;
    BadRecord *bad;

    whole = text_clipped(span_of_cstring(whole), MAX_MESSAGE_BYTES);
    MemoryContextSwitchTo(load->memory);
    bad = palloc(sizeof *bad);
    *bad = (BadRecord){record, error->sqlerrcode, pstrdup(whole)};
    load->bad = lappend(load->bad, bad);
    load->is_bad[record] = true;
    if (record < load->first_bad)
    {
        load->first_bad = record;
        load->first_error = (ErrorData){
            .sqlerrcode = error->sqlerrcode,
            .message = pstrdup(message),
            .detail = copy_of(error->detail),
            .hint = copy_of(error->hint),
        };
    }
    if (list_length(load->bad) > load->max_rejects)
        load->end = load->first_bad;
    MemoryContextSwitchTo(outer);
}

static inline bool
has_unread(const Load *load)
{
    return load->unread.from < Min(load->unread.to, load->end);
}

static void
add_records(void *argument)
{
    Load *load = argument;
    RowBatch *batch = load->batch;

    for (; has_unread(load) && batch->count < load->batch_rows && batch->bytes < BATCH_BYTES;
         load->unread.from++)
    {
        Span bytes;

        CHECK_FOR_INTERRUPTS();
        if (!load->is_bad[load->unread.from] && record_at(load->records, load->unread.from, &bytes))
            batch_add(batch, load->unread.from, bytes);
    }
}

static void
fill_batch(Load *load)
{
    RowBatch *batch = load->batch;
    ErrorData *error;

    batch_clear(batch);
    while ((error = in_subtransaction(load, add_records)) != NULL)
    {
        if (!is_unreadable(batch, error) && !is_fault_of_record(error))
            ReThrowError(error);
        if (!batch->is_reading)
            rule_out_defaults(load, error, batch->given);
        note_bad(load, load->unread.from++, error, batch->converting);
        batch_recover(batch);
    }
}

static void
write_unread(void *argument)
{
    Load *load = argument;
    DirectWriter *direct = load->target->way == WRITE_DIRECTLY ? direct_begin(load->target) : NULL;

    while (has_unread(load))
    {
        fill_batch(load);
        if (load->batch->count == 0)
            continue;
        if (direct != NULL)
            direct_write(direct, load->batch);
        else
            statements_write(load->statements, load->batch,
                             load->target->way == WRITE_ONE_BY_ONE ? PG_UINT32_MAX : load->alone_until);
        load->batch_rows = Min(2 * load->batch_rows, BATCH_ROWS);
    }
    if (direct != NULL)
        direct_end(direct);
}

static void
begin_attempt(Load *load, Numbers numbers)
{
    MemoryContextReset(load->attempt_memory);
    batch_clear(load->batch);
    load->unread = numbers;
}

static ErrorData *
attempt(Load *load, Numbers numbers)
{
    begin_attempt(load, numbers);
    return in_subtransaction(load, write_unread);
}

/*
 * Every other connection slows down once a transaction has kept more subtransactions than fit its cache. So
 * when that is half full, records that passed a moment ago are written again without one. If one of them
 * fails after all, because another transaction took its key meanwhile, the caller has to retry.
 */
static void
write_again_at_risk(Load *load, Numbers numbers)
{
    begin_attempt(load, numbers);
    /* Grouped otherwise than before, two updates of one row could meet in a statement. */
    if (load->target->on_conflict == CONFLICT_UPDATE)
        load->alone_until = numbers.to;
    PG_TRY();
    {
        write_unread(load);
    }
    PG_CATCH();
    {
        ErrorData *error;

        MemoryContextSwitchTo(load->memory);
        error = CopyErrorData();
        FlushErrorState();
        if (is_fault_of_record(error))
        {
            error->sqlerrcode = ERRCODE_T_R_SERIALIZATION_FAILURE;
            error->hint = "The record had passed earlier in this call. Retry the transaction.";
        }
        ReThrowError(error);
    }
    PG_END_TRY();
}

/* The records that a failed attempt's error can be about. Raises the error if it is about none. */
static Numbers
suspects_of(Load *load, ErrorData *error)
{
    const RowBatch *batch = load->batch;
    const BatchRow *first = &batch->rows[batch->first_suspect];

    /* ON CONFLICT refuses to update a row twice in one statement. */
    bool repeats_key = error->sqlerrcode == ERRCODE_CARDINALITY_VIOLATION && batch->suspect_count > 1 &&
                       load->target->way == WRITE_IN_GROUPS;

    if (repeats_key)
        load->target->way = WRITE_ONE_BY_ONE;
    else if (batch->suspect_count == 0 || !is_fault_of_record(error))
        ReThrowError(error);
    return (Numbers){first->record, first[batch->suspect_count - 1].record + 1};
}

/* The records before the first of these are settled. */
static void
settle(Load *load, Numbers numbers, bool have_passed)
{
    check_stack_depth();
    if (have_passed && numbers.from < numbers.to &&
        MyProc->subxidStatus.count >= PGPROC_MAX_CACHED_SUBXIDS / 2)
    {
        write_again_at_risk(load, numbers);
        return;
    }
    while (numbers.from < Min(numbers.to, load->end))
    {
        ErrorData *error = attempt(load, numbers);
        Numbers suspects;

        if (error == NULL)
            return;
        suspects = suspects_of(load, error);
        if (suspects.to == numbers.from + 1)
        {
            rule_out_defaults(load, error, load->batch->rows[load->batch->first_suspect].given);
            note_bad(load, numbers.from++, error, NULL);
            load->alone_until = 0;
        }
        else
        {
            load->alone_until = 0;
            settle(load, (Numbers){numbers.from, suspects.from}, true);
            numbers.from = suspects.from;
            load->alone_until = suspects.to;
        }
        load->batch_rows = 1;
    }
}

static int
compare_bad(const ListCell *a, const ListCell *b)
{
    return ((const BadRecord *) lfirst(a))->record < ((const BadRecord *) lfirst(b))->record ? -1 : 1;
}

static void
raise_first(const Load *load, Span key)
{
    const ErrorData *first = &load->first_error;

    ereport(ERROR, errcode(first->sqlerrcode), errkey(key),
            errmsg("%s: %s", record_name(load->records, load->first_bad), first->message),
            first->detail != NULL ? errdetail_internal("%s", first->detail) : 0,
            errhint("%s%sNothing was loaded, since more than max_rejects (" INT64_FORMAT
                    ") records are bad. Up to that many are set aside in ckpt.rejects.",
                    first->hint != NULL ? first->hint : "", first->hint != NULL ? " " : "",
                    load->max_rejects));
}

List *
load_records(Target *target, const Records *records, int64 max_rejects, Span key)
{
    MemoryContext memory = CurrentMemoryContext;
    Load load = {
        target,
        records,
        max_rejects,
        memory,
        AllocSetContextCreate(memory, "ckpt ingest attempt", ALLOCSET_DEFAULT_SIZES),
        AllocSetContextCreate(memory, "ckpt ingest error", ALLOCSET_SMALL_SIZES),
        batch_begin(target),
        statements_begin(target),
        .batch_rows = BATCH_ROWS,
        .end = records->count,
        .is_bad = palloc0(records->count),
        .first_bad = PG_UINT32_MAX,
    };

    MemoryContextSwitchTo(load.attempt_memory);
    settle(&load, (Numbers){0, records->count}, false);
    MemoryContextSwitchTo(memory);
    if (list_length(load.bad) > max_rejects)
        raise_first(&load, key);
    list_sort(load.bad, compare_bad);
    return load.bad;
}
