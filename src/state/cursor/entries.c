/* Packing a batch's entries into rows, and unpacking them. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "state/cursor/entries.h"

Table entry_table = {
    "entry_data",
    {
        [ENTRY_KEY] = {"key", TEXTOID},
        [ENTRY_CHECKPOINT] = {"checkpoint_id", NUMERICOID},
        [ENTRY_FIRST_PARTICIPANT] = {"first_participant", NUMERICOID},
        [ENTRY_PARTICIPANTS] = {"participant_ids", NUMERICARRAYOID},
        [ENTRY_PAYLOADS] = {"payloads", BYTEAARRAYOID},
    },
    {{3, {ENTRY_KEY, ENTRY_CHECKPOINT, ENTRY_FIRST_PARTICIPANT}}},
    .dropped_with_key = true,
};

/* What a page has room for, beside the row's other columns. */
#define ROW_BYTES 7800

/* A participant, a payload's header, and their padding. */
#define ENTRY_OVERHEAD 24

#define MAX_ROW_ENTRIES (ROW_BYTES / ENTRY_OVERHEAD)

static size_t
payload_size(const BatchEntry *entry)
{
    return entry->payload ? VARSIZE(entry->payload) - VARHDRSZ : 0;
}

static int
entries_in_next_row(const BatchEntry *entries, int count)
{
    size_t bytes = payload_size(&entries[0]) + ENTRY_OVERHEAD;
    int taken = 1;

    while (taken < count && entries[taken].checkpoint_id == entries[0].checkpoint_id &&
           (bytes += payload_size(&entries[taken]) + ENTRY_OVERHEAD) <= ROW_BYTES)
        taken++;
    return taken;
}

static ArrayType *
array_of(Oid type, Datum *values, bool *nulls, int count)
{
    int first_index = 1;

    return construct_md_array(values, nulls, 1, &count, &first_index, type, -1, false, TYPALIGN_INT);
}

static void
add_row(BulkInsert *bulk, const Key *key, const BatchEntry *entries, int count)
{
    Datum participants[MAX_ROW_ENTRIES];
    Datum payloads[MAX_ROW_ENTRIES];
    bool no_payload[MAX_ROW_ENTRIES];
    Row row;

    for (int i = 0; i < count; i++)
    {
        participants[i] = u64_to_numeric(entries[i].participant_id);
        payloads[i] = PointerGetDatum(entries[i].payload);
        no_payload[i] = entries[i].payload == NULL;
    }
    ROW_BUILD(&row, &entry_table, some(key->datum), some_u64(entries[0].checkpoint_id),
              some_u64(entries[0].participant_id),
              some_pointer(array_of(NUMERICOID, participants, NULL, count)),
              some_pointer(array_of(BYTEAOID, payloads, no_payload, count)));
    bulk_add(bulk, &row);
    pfree(DatumGetPointer(row.values[ENTRY_PAYLOADS]));
}

int64
entries_insert(const Key *key, const BatchEntry *entries, int count)
{
    BulkInsert bulk = {key->call, &entry_table};
    int64 bytes = 0;

    for (int done = 0, taken; done < count; done += taken)
    {
        taken = entries_in_next_row(entries + done, count - done);
        add_row(&bulk, key, entries + done, taken);
    }
    bulk_end(&bulk);

    for (int i = 0; i < count; i++)
        bytes += (int64) payload_size(&entries[i]);
    return bytes;
}

static int
read_array(const Row *row, int column, Oid type, Datum **values, bool **nulls)
{
    int count;

    deconstruct_array(DatumGetArrayTypeP(row_get(row, column)), type, -1, false, TYPALIGN_INT, values, nulls,
                      &count);
    return count;
}

BatchEntry *
entries_of_row(const Row *row, int *count)
{
    uint64 checkpoint_id = row_u64(row, ENTRY_CHECKPOINT);
    Datum *participants;
    Datum *payloads;
    bool *no_participant;
    bool *no_payload;
    BatchEntry *entries;

    *count = read_array(row, ENTRY_PARTICIPANTS, NUMERICOID, &participants, &no_participant);
    if (read_array(row, ENTRY_PAYLOADS, BYTEAOID, &payloads, &no_payload) != *count)
        row_raise_damaged(row, ENTRY_PAYLOADS);

    entries = palloc0(*count * sizeof *entries);
    for (int i = 0; i < *count; i++)
    {
        entries[i].checkpoint_id = checkpoint_id;
        entries[i].payload = no_payload[i] ? NULL : (bytea *) DatumGetPointer(payloads[i]);
        if (no_participant[i] || !numeric_to_u64(raw_of_numeric(participants[i]), &entries[i].participant_id))
            row_raise_damaged(row, ENTRY_PARTICIPANTS);
    }
    return entries;
}
