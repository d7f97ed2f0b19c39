/* The cache of compiled schemas. */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "kind/programs.h"
#include "value/text.h"

/* Beyond this the programs that were asked for longest ago go, but never the newest, nor a pinned one. */
#define CACHE_BYTES ((size_t) 32 << 20)

/*
 * A larger program counts as this much, so two of them can stay beside small ones. Otherwise a table with one
 * huge kind and one small kind would compile both for every INSERT.
 */
#define MOST_COUNTED_BYTES ((size_t) 12 << 20)

/* dynahash never frees or moves an entry, so a ProgramRef can still read the serial of an evicted one. */
static HTAB *programs;
static MemoryContext cache_memory;
static dlist_head oldest_first = DLIST_STATIC_INIT(oldest_first);
static size_t cached_bytes;
static uint64 last_serial;

static uint32
hash_datum(Datum varlena)
{
    Span bytes = span_of_datum(varlena);

    return hash_bytes((const unsigned char *) bytes.data, (int) bytes.len);
}

static uint32
hash_spec(const void *key, Size size pg_attribute_unused())
{
    const SchemaSpec *spec = key;

    if (spec->packed != 0)
        return hash_datum(spec->packed);
    return hash_combine(hash_datum(spec->schema), hash_datum(spec->refs)) + 2 * spec->draft + spec->formats;
}

static int
compare_specs(const void *left, const void *right, Size size pg_attribute_unused())
{
    const SchemaSpec *a = left;
    const SchemaSpec *b = right;

    if (a->packed != 0 || b->packed != 0)
        return a->packed == 0 || b->packed == 0 ||
               !span_equal(span_of_datum(a->packed), span_of_datum(b->packed));
    return !(a->draft == b->draft && a->formats == b->formats &&
             span_equal(span_of_datum(a->schema), span_of_datum(b->schema)) &&
             span_equal(span_of_datum(a->refs), span_of_datum(b->refs)));
}

static void
create_cache(void)
{
    HASHCTL options = {.keysize = sizeof(SchemaSpec),
                       .entrysize = sizeof(CachedProgram),
                       .hash = hash_spec,
                       .match = compare_specs};

    cache_memory = options.hcxt =
        AllocSetContextCreate(TopMemoryContext, "ckpt schemas", ALLOCSET_SMALL_SIZES);
    programs =
        hash_create("ckpt schemas", 64, &options, HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

static void
evict(CachedProgram *cached)
{
    MemoryContext memory = cached->memory;

    dlist_delete(&cached->by_age);
    cached_bytes -= cached->counted_bytes;
    cached->serial = 0;
    hash_search_with_hash_value(programs, &cached->spec, cached->hash, HASH_REMOVE, NULL);
    MemoryContextDelete(memory);
}

/* A program grows as its patterns get machine code. */
static size_t
bytes_to_count(const SchemaProgram *program, size_t memory_bytes)
{
    return Min(sizeof(CachedProgram) + memory_bytes + schema_outside_bytes(program), MOST_COUNTED_BYTES);
}

static void
make_room(size_t bytes)
{
    dlist_mutable_iter each;

    dlist_foreach_modify(each, &oldest_first)
    {
        CachedProgram *cached = dlist_container(CachedProgram, by_age, each.cur);

        if (cached_bytes + bytes <= CACHE_BYTES)
            break;
        if (cached->pins == 0)
            evict(cached);
    }
}

static Datum
plain_copy(Datum value)
{
    return value != 0 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value)) : 0;
}

/* The program's memory hangs under the caller's until nothing can fail, so that an error frees it. */
static CachedProgram *
compile(SchemaSpec spec, uint32 hash)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "ckpt schema", ALLOCSET_START_SMALL_SIZES);
    MemoryContext outer = MemoryContextSwitchTo(memory);
    SchemaSource source = spec_source(spec);
    const SchemaProgram *program = schema_compile(&source);
    size_t bytes;
    CachedProgram *cached;

    spec.schema = plain_copy(spec.schema);
    spec.refs = plain_copy(spec.refs);
    spec.root = plain_copy(spec.root);
    spec.packed = plain_copy(spec.packed);
    MemoryContextSwitchTo(outer);
    bytes = MemoryContextMemAllocated(memory, true);
    elog(DEBUG2, "ckpt compiled a schema");
    make_room(bytes_to_count(program, bytes));

    cached = hash_search_with_hash_value(programs, &spec, hash, HASH_ENTER, NULL);
    *cached = (CachedProgram){spec, ++last_serial, program, memory, bytes, .hash = hash};
    MemoryContextSetParent(memory, cache_memory);
    dlist_push_tail(&oldest_first, &cached->by_age);
    return cached;
}

ProgramRef
program_for(SchemaSpec spec)
{
    uint32 hash;
    CachedProgram *cached;
    ProgramRef ref;

    if (programs == NULL)
        create_cache();
    if (spec.packed == 0)
    {
        spec.schema = PointerGetDatum(PG_DETOAST_DATUM_PACKED(spec.schema));
        spec.refs = PointerGetDatum(PG_DETOAST_DATUM_PACKED(spec.refs));
    }
    hash = hash_spec(&spec, sizeof spec);
    cached = hash_search_with_hash_value(programs, &spec, hash, HASH_FIND, NULL);
    if (cached == NULL)
        cached = compile(spec.schema != 0 ? spec : spec_unpack(spec.packed), hash);
    ref = (ProgramRef){cached, cached->serial};
    program_touch(ref);
    return ref;
}

void
program_touch(ProgramRef ref)
{
    CachedProgram *cached = ref.cached;

    if (!program_is_cached(ref))
        return;
    cached_bytes -= cached->counted_bytes;
    cached->counted_bytes = bytes_to_count(cached->program, cached->memory_bytes);
    cached_bytes += cached->counted_bytes;
    dlist_move_tail(&oldest_first, &cached->by_age);
}

static void
let_go(void *argument)
{
    ProgramUse *use = argument;

    program_touch(use->ref);
    if (use->is_pinned)
        use->ref.cached->pins--;
    use->is_pinned = false;
}

void
program_use_begin(ProgramUse *use, MemoryContext memory)
{
    use->on_end = (MemoryContextCallback){.func = let_go, .arg = use};
    MemoryContextRegisterResetCallback(memory, &use->on_end);
}

void
program_use_set(ProgramUse *use, ProgramRef ref)
{
    if (ref.serial == use->ref.serial)
        return;
    let_go(use);
    program_touch(ref);
    use->is_pinned = use->ref.cached != NULL && use->hash == ref.cached->hash;
    ref.cached->pins += use->is_pinned;
    use->ref = ref;
    use->hash = ref.cached->hash;
}
