/* The memory of rules: lists of items, and the items that are computed. All of it counts against one limit.
 */
#include "postgres.h"

#include "schema/rules/eval.h"

#define MAX_HELD_BYTES(document_bytes) ((size_t) 256 * 1024 * 1024 + 16 * (size_t) (document_bytes))

void *
rule_alloc(Run *run, size_t size)
{
    void *memory;

    if (run->rule_bytes + size > MAX_HELD_BYTES(run->document.len))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a rule of the schema takes too much memory on this document"),
                errdetail("A document of %u bytes may take %zu MiB.", run->document.len,
                          MAX_HELD_BYTES(run->document.len) >> 20));
    memory = MemoryContextAllocHuge(run_memory(run), size);
    run->rule_bytes += GetMemoryChunkSpace(memory);
    return memory;
}

void
rule_free(Run *run, void *memory)
{
    run->rule_bytes -= GetMemoryChunkSpace(memory);
    pfree(memory);
}

static pg_noinline void
grow(Sequence *sequence, Run *run)
{
    uint32 capacity = Max(2 * sequence->capacity, 32);
    Item *items =
        memcpy(rule_alloc(run, capacity * sizeof(Item)), sequence->items, sequence->count * sizeof(Item));

    if (sequence->items != sequence->few)
        rule_free(run, sequence->items);
    sequence->items = items;
    sequence->capacity = capacity;
}

void
sequence_add(Sequence *sequence, Item item, Run *run)
{
    if (sequence->want != WANT_ALL && sequence->count > 0)
    {
        sequence->has_more = true;
        return;
    }
    if (sequence->count == sequence->capacity)
        grow(sequence, run);
    sequence->items[sequence->count++] = item;
    sequence->types |= ITEM_BIT(item.type);
}

Item
sequence_make(Sequence *sequence, Item item, Run *run)
{
    size_t size = item.type > ITEM_BOOLEAN ? item.len : 0;
    Made *made = rule_alloc(run, offsetof(Made, data) + size);

    made->earlier = sequence->made;
    sequence->made = made;
    if (size > 0)
        item.data = memcpy(made->data, item.data, size);
    return item;
}

void
sequence_unmake(Sequence *sequence, Run *run)
{
    Made *made = sequence->made;

    sequence->made = made->earlier;
    rule_free(run, made);
}

void
sequence_free(Sequence *sequence, Run *run)
{
    while (sequence->made != NULL)
        sequence_unmake(sequence, run);
    if (sequence->items != sequence->few)
        rule_free(run, sequence->items);
    if (sequence->digest != NULL)
        rule_free(run, sequence->digest);
}
