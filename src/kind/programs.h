/* The connection's compiled schemas. They are found by their contents alone, and kept in bounded memory. */
#ifndef CKPT_KIND_PROGRAMS_H
#define CKPT_KIND_PROGRAMS_H

#include "lib/ilist.h"

#include "kind/spec.h"
#include "schema/schema.h"

typedef struct CachedProgram
{
    SchemaSpec spec; /* the hash key; its datums are plain copies */
    uint64 serial;   /* never repeats, and is 0 once the program is evicted */
    const SchemaProgram *program;
    MemoryContext memory;
    size_t memory_bytes;
    size_t counted_bytes; /* against the limit of the cache */
    uint32 hash;
    int pins;
    dlist_node by_age;
} CachedProgram;

/*
 * Refers to a program without keeping it in the cache. Only program_for evicts, and a running program never
 * calls it. So a caller tests program_is_cached, and may then run the program to its end.
 */
typedef struct ProgramRef
{
    CachedProgram *cached;
    uint64 serial;
} ProgramRef;

static inline bool
program_is_cached(ProgramRef ref)
{
    return ref.cached != NULL && ref.cached->serial == ref.serial;
}

/* Finds or compiles it. Of a packed spec, no other field is needed. Raises as schema_compile does, and leaves
 * the cache as it was. */
ProgramRef program_for(SchemaSpec spec);

/* Marks it as just used, and counts what it has grown by. Does nothing for an evicted program. */
void program_touch(ProgramRef ref);

/*
 * The program of one call in a statement. If the call has to compile the same schema twice, the cache is too
 * small for the statement, and the program is pinned for as long as the call's memory lasts. Pinning it at
 * once would not bound the cache: PL/pgSQL keeps the memory of calls that it is done with until COMMIT.
 */
typedef struct ProgramUse
{
    ProgramRef ref;
    uint32 hash;
    bool is_pinned;
    MemoryContextCallback on_end;
} ProgramUse;

/* The use is zeroed, and lies in this context. */
void program_use_begin(ProgramUse *use, MemoryContext memory);
void program_use_set(ProgramUse *use, ProgramRef ref);

#endif
