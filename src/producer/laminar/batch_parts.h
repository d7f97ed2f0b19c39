/* What the commit batch and the abort batch share. */
#ifndef CKPT_PRODUCER_LAMINAR_BATCH_PARTS_H
#define CKPT_PRODUCER_LAMINAR_BATCH_PARTS_H

#include "producer/laminar/batch.h"

#define MAX_ENTRIES 4096

#define ENTRY_LIST(entry_type)                                                                               \
    DOC_LIST(entry_type), .code = "entry_count", .demand = "1 to 4096 entries", .least = 1,                  \
                          .most = MAX_ENTRIES

typedef struct CursorDoc
{
    DocValue self, checkpoint_id, fencing_token;
} CursorDoc;

typedef struct Attempt
{
    DocValue self, epoch, checkpoint_id;
} Attempt;

typedef struct EntryDoc
{
    DocValue self, participant_id, descriptor, payload, artifact_intent;
    Attempt attempt;
} EntryDoc;

typedef struct BatchDoc
{
    DocValue self, fencing_token, entries;
    Namespace namespace;
    CursorDoc predecessor;
    Attempt target;
} BatchDoc;

extern const DocType checked_attempt_type, plain_attempt_type;

static inline bool
both_sound(const DocValue *a, const DocValue *b)
{
    return a->sound && b->sound;
}

static inline bool
known_to_differ(const DocValue *a, const DocValue *b)
{
    return both_sound(a, b) && a->u64 != b->u64;
}

void batch_check_is_target(DocReading *reading, const DocPath *entry, const char *code,
                           const Attempt *attempt, const Attempt *target);

/*
 * Returns the Batch to fill, which is the reading's context. Without a context, or after a violation, it
 * returns check_only, set up to keep and hash nothing.
 */
Batch *batch_begin_entries(DocReading *reading, const BatchDoc *doc, Batch *check_only);
void batch_end_entries(DocReading *reading, const DocPath *path, Batch *batch);

static inline void
batch_add_entry(Batch *batch, const EntryDoc *entry, bytea *payload, bytea *artifact_intent, bool prepared)
{
    if (batch->keep_entries)
        batch->entries[batch->entry_count++] = (BatchEntry){
            entry->attempt.checkpoint_id.u64, entry->participant_id.u64, prepared, payload, artifact_intent};
}

#endif
