/* The notes and demands of the current transaction. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "gate/progress.h"
#include "value/sql_function.h"

/* It lives in its savepoint's memory. Lists have the newest first, so a rollback takes from their heads. */
typedef struct Note
{
    struct Note *next;
    SubTransactionId savepoint;
    int deeds;
    CommitCheck *check;
    const void *detail;
    Span subject;
} Note;

static Note *notes;
static Note *demands;

uintptr_t demands_era = 1;

static Note *
push(Note **list, Span subject)
{
    Note *note = MemoryContextAlloc(CurTransactionContext, sizeof *note + subject.len);

    *note = (Note){*list, GetCurrentSubTransactionId(),
                   .subject = span_of(memcpy(note + 1, subject.data, subject.len), subject.len)};
    return *list = note;
}

void
deeds_note(Span key, int deeds)
{
    int earlier = notes && span_equal(notes->subject, key) ? notes->deeds : 0;

    if ((earlier & deeds) == deeds)
        return;
    if (earlier == 0 || notes->savepoint != GetCurrentSubTransactionId())
        push(&notes, key);
    notes->deeds = earlier | deeds;
}

bool
deeds_just_done(Span key, int deeds)
{
    return notes && (notes->deeds & deeds) && span_equal(notes->subject, key);
}

bool
deeds_on_key(Span key, int deeds)
{
    for (const Note *note = notes; note; note = note->next)
        if ((note->deeds & deeds) && span_equal(note->subject, key))
            return true;
    return false;
}

bool
deeds_under(Prefix prefix, int deeds)
{
    for (const Note *note = notes; note; note = note->next)
        if ((note->deeds & deeds) && prefix_covers(prefix, note->subject))
            return true;
    return false;
}

void
commit_demand(CommitCheck *check, Span subject, const void *detail)
{
    Note *demand;

    for (demand = demands; demand; demand = demand->next)
        if (demand->check == check && span_equal(demand->subject, subject))
            return;
    demand = push(&demands, subject);
    demand->check = check;
    demand->detail = detail;
}

int
errhint_progress(void)
{
    return errhint(
        "Move the key's position in the transaction that writes the rows: with cursor_advance, "
        "watermark_advance, an item_claim that returns true, or a bookmark_put with expected_revision.");
}

static void
require_progress(Span prefix, const void *call_name)
{
    if (!deeds_under(prefix_of(prefix), MADE_PROGRESS))
        ereport(ERROR, errcode(ERRCODE_CALL_MISSING), errkey(prefix),
                errmsg("this transaction called ckpt.%s, and made no progress on a key under %s",
                       (const char *) call_name, text_quoted(prefix)),
                errhint_progress());
}

void
progress_demand(Span prefix, const char *call_name)
{
    commit_demand(require_progress, prefix, call_name);
}

static void
at_transaction_end(XactEvent event, void *unused pg_attribute_unused())
{
    if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
    {
        notes = demands = NULL;
        demands_era++;
        return;
    }
    for (const Note *demand = demands; demand; demand = demand->next)
    {
        CHECK_FOR_INTERRUPTS();
        demand->check(demand->subject, demand->detail);
    }
}

/* Savepoints are numbered as they begin, so those inside this one have greater numbers. */
static void
at_savepoint_end(SubXactEvent event, SubTransactionId savepoint,
                 SubTransactionId parent pg_attribute_unused(), void *unused pg_attribute_unused())
{
    if (event != SUBXACT_EVENT_ABORT_SUB)
        return;
    while (notes && notes->savepoint >= savepoint)
        notes = notes->next;
    while (demands && demands->savepoint >= savepoint)
        demands = demands->next;
    demands_era++;
}

void
progress_init(void)
{
    RegisterXactCallback(at_transaction_end, NULL);
    RegisterSubXactCallback(at_savepoint_end, NULL);
}
