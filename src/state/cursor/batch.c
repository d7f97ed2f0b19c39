/* cursor_advance_batch: many cursors moved at once, all or none. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "gate/gate.h"
#include "gate/subscriber.h"
#include "state/cursor/cursor.h"
#include "state/cursor/ledger.h"

#define MAX_MOVES 100000

typedef struct Entry
{
    Move move;
    uint64 token;
} Entry;

/* What stands in the way of the batch, apart from a fence. Each is that of the first key to have it. */
typedef struct Refusal
{
    const Entry *paused;
    KeyMode mode;
    const Entry *conflict;
    uint64 position;
    bool is_retry;
} Refusal;

static const char *const array_names[] = {"keys", "expected", "checkpoint_ids", "fencing_tokens"};

static Datum *
array_argument(const Call *call, int number, int *count)
{
    const char *name = array_names[number];
    ArrayType *array = DatumGetArrayTypeP(required_argument(call, number, name));
    int length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    Datum *values;

    if (ARR_NDIM(array) > 1)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must have one dimension, found %d", name, ARR_NDIM(array)));
    if (length > MAX_MOVES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("%s must have at most %d elements, found %d", name, MAX_MOVES, length));
    if (number > 0 && length != *count)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must have as many elements as keys (%d), found %d", name, *count, length));
    if (array_contains_nulls(array))
        raise_null_argument(call, psprintf("an element of %s", name));
    deconstruct_array(array, number == 0 ? TEXTOID : NUMERICOID, -1, false, TYPALIGN_INT, &values, NULL,
                      count);
    return values;
}

static void
name_entry(void *subscript)
{
    errcontext("element %d of the arrays of ckpt.cursor_advance_batch", *(const int *) subscript);
}

static int
compare_entries(const void *a, const void *b, void *unused pg_attribute_unused())
{
    return span_compare(((const Entry *) a)->move.key, ((const Entry *) b)->move.key);
}

static Entry *
read_entries(const Call *call, int *count)
{
    Datum *arrays[lengthof(array_names)];
    int subscript = 0;
    ErrorContextCallback context = {error_context_stack, name_entry, &subscript};
    Entry *entries;

    for (int i = 0; i < (int) lengthof(arrays); i++)
        arrays[i] = array_argument(call, i, count);
    entries = palloc(*count * sizeof(Entry));

    error_context_stack = &context;
    for (int i = 0; i < *count; i++)
    {
        Move *move = &entries[i].move;

        CHECK_FOR_INTERRUPTS();
        subscript = i + 1;
        move->key = checked_key(span_of_datum(arrays[0][i]));
        move->from = u64_argument(arrays[1][i], "expected", 0);
        move->to = u64_argument(arrays[2][i], "checkpoint_id", 1);
        entries[i].token = checked_token(raw_of_numeric(arrays[3][i]));
        move_require_forwards(move);
        ledger_refuse_own_key(move->key);
    }
    error_context_stack = context.previous;
    return entries;
}

/* Every batch takes its keys in the same order, so that no two wait for each other. */
static void
sort_entries(Entry *entries, int count)
{
    qsort_interruptible(entries, count, sizeof(Entry), compare_entries, NULL);
    for (int i = 1; i < count; i++)
        if (span_equal(entries[i].move.key, entries[i - 1].move.key))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("key %s is in the batch twice", text_quoted(entries[i].move.key)),
                    errhint("Give each key one move, from its first expected to its last checkpoint_id."));
}

/* Once the batch is bound to fail, the later keys are only looked at, for an error that comes first. */
static void
advance(Call *call, const Entry *entry, Refusal *refusal)
{
    Key key;

    call->key = entry->move.key;
    key_init(&key, call, entry->move.key);
    gate_lock_for(&key, entry->token);
    fence_pass(&key, entry->token);

    if (refusal->paused == NULL && key_is_paused(&key))
    {
        refusal->paused = entry;
        refusal->mode = key_mode(&key);
    }
    if (refusal->conflict == NULL && cursor_position(&key) != entry->move.from)
    {
        refusal->conflict = entry;
        refusal->position = cursor_position(&key);
    }
    refusal->is_retry = refusal->is_retry && cursor_last_moved_by(&key, &entry->move);

    if (refusal->paused || refusal->conflict)
    {
        key_leave(&key);
        return;
    }
    cursor_move(&key, &entry->move, entry->token, span_of(NULL, 0));
    key_save(&key, KEY_MOVED);
}

static void
raise_if_refused(const Call *call, const Refusal *refusal)
{
    const Move *move = refusal->conflict ? &refusal->conflict->move : NULL;

    if (refusal->paused)
        raise_paused(call, refusal->paused->move.key, refusal->mode);
    if (move && refusal->is_retry)
        ereport(ERROR, errcode(ERRCODE_ALREADY_COMMITTED), errkey(move->key),
                errmsg("every key of the batch has already made its move, such as key %s from " UINT64_FORMAT
                       " to " UINT64_FORMAT,
                       text_quoted(move->key), move->from, move->to),
                errhint("Roll back, read the cursors again, and resume from there."));
    if (move)
        raise_cursor_conflict(
            move, refusal->position,
            "No key has moved. Read each again with ckpt.cursor_get, and resume from there.");
}

SQL_FUNCTION(ckpt_cursor_advance_batch)
{
    Call call;
    Entry *entries;
    int count = 0;
    Refusal refusal = {.is_retry = true};
    MemoryContext turn;

    call_begin(&call, "cursor_advance_batch", fcinfo);
    entries = read_entries(&call, &count);
    sort_entries(entries, count);
    call.key = count > 0 ? entries[0].move.key : NO_KEY;
    optional_timeout_argument(&call, 4);
    for (int i = 0; i < count; i++)
        access_require(&call, entries[i].move.key, ACCESS_WRITE);
    subscriber_refuse_worker(&call);

    turn = AllocSetContextCreate(call.memory, "ckpt cursor", ALLOCSET_DEFAULT_SIZES);
    MemoryContextSwitchTo(turn);
    for (int i = 0; i < count; i++)
    {
        advance(&call, &entries[i], &refusal);
        MemoryContextReset(turn);
    }
    MemoryContextSwitchTo(call.memory);
    MemoryContextDelete(turn);
    raise_if_refused(&call, &refusal);
    call_end(&call);
    PG_RETURN_VOID();
}
