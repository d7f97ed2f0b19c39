/* The connection's memory of kinds by name, and the rows of the view user_kinds. */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/plancache.h"
#include "utils/syscache.h"

#include "kind/domain.h"
#include "kind/user_kinds.h"
#include "value/sql_function.h"

/* Past this, which is some thousands of names, all are forgotten. Their programs stay in their own cache. */
#define NAMES_BYTES ((size_t) 2 << 20)

typedef struct KnownName
{
    Span written; /* the hash key */
    Kind kind;
    Span stamp;
    uint64 era; /* in which the catalogs were last read */
} KnownName;

static MemoryContext names_memory;
static HTAB *names;

uint64 catalog_era = 1;

/*
 * The planner works out a call on literals, such as json_schema('ml.run'), and does not know that the result
 * depends on a type. So plans are discarded when a type changes that was ever looked up here. The types are
 * noted by the hash that invalidation messages carry, and a collision only costs planning again.
 */
static bool was_looked_up[16384];

static void
on_catalog_change(Datum argument pg_attribute_unused(), int cache, uint32 hash)
{
    catalog_era++;
    if (cache == TYPEOID && was_looked_up[hash % lengthof(was_looked_up)])
        ResetPlanCache();
}

void
user_kinds_prepare(void)
{
    CacheRegisterSyscacheCallback(TYPEOID, on_catalog_change, 0);
    CacheRegisterSyscacheCallback(CONSTROID, on_catalog_change, 0);
    CacheRegisterSyscacheCallback(NAMESPACEOID, on_catalog_change, 0);
}

static uint32
hash_name(const void *key, Size size pg_attribute_unused())
{
    const Span *name = key;

    return hash_bytes((const unsigned char *) name->data, (int) name->len);
}

static int
compare_names(const void *a, const void *b, Size size pg_attribute_unused())
{
    return !span_equal(*(const Span *) a, *(const Span *) b);
}

static void
forget_names(void)
{
    HASHCTL options = {
        .keysize = sizeof(Span), .entrysize = sizeof(KnownName), .hash = hash_name, .match = compare_names};

    catalog_era++;
    names = NULL;
    if (names_memory == NULL)
        names_memory = AllocSetContextCreate(TopMemoryContext, "ckpt kinds", ALLOCSET_SMALL_SIZES);
    MemoryContextReset(names_memory);
    options.hcxt = names_memory;
    names = hash_create("ckpt kinds", 16, &options, HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

static Span
kept(Span bytes)
{
    char *copy = MemoryContextAllocZero(names_memory, bytes.len + 1);

    return span_of(memcpy(copy, bytes.data, bytes.len), bytes.len);
}

static ProgramRef
program_of_domain(Oid type, Span written)
{
    SchemaSpec spec = domain_require_constraint(type, written).spec;

    elog(DEBUG2, "ckpt read a kind's schema from its domain");
    return program_for(spec);
}

/*
 * Reading the catalogs may itself begin a new era, so the era is noted first. Most changes are to other
 * objects: the stamp is then the same, and the schema is not read again.
 */
static KnownName *
read_catalogs(Span written, KnownName *known)
{
    KnownName fresh = known != NULL ? *known : (KnownName){0};
    Oid type;
    Span stamp;

    fresh.era = catalog_era;
    type = domain_require(written);
    was_looked_up[GetSysCacheHashValue1(TYPEOID, ObjectIdGetDatum(type)) % lengthof(was_looked_up)] = true;
    stamp = domain_stamp(type);
    if (!program_is_cached(fresh.kind.program) || !span_equal(stamp, fresh.stamp))
    {
        fresh.kind.program = program_of_domain(type, written);
        fresh.stamp = kept(stamp);
    }
    if (known == NULL)
    {
        fresh.written = kept(written);
        fresh.kind.name = kept(span_of_cstring(domain_name_text(domain_name_parse(written)))).data;
        known = hash_search(names, &fresh.written, HASH_ENTER, NULL);
    }
    *known = fresh;
    return known;
}

static const KnownName *
look_up(Span written)
{
    KnownName *known;

    /* Types are not locked, so only this tells an open transaction of another session's DROP. */
    AcceptInvalidationMessages();
    known = names != NULL ? hash_search(names, &written, HASH_FIND, NULL) : NULL;
    if (known != NULL && known->era == catalog_era && program_is_cached(known->kind.program))
        return known;
    if (names == NULL || MemoryContextMemAllocated(names_memory, true) > NAMES_BYTES)
    {
        forget_names();
        known = NULL;
    }
    return read_catalogs(written, known);
}

const Kind *
user_kind_named(Span written, uint64 *era)
{
    const KnownName *known = look_up(written);

    program_touch(known->kind.program);
    *era = known->era;
    return &known->kind;
}

SQL_FUNCTION(ckpt_kind_definition)
{
    KindConstraint found;

    result_begin(fcinfo);
    if (domain_read_constraint(PG_GETARG_OID(0), &found) == NULL)
        RESULT_ADD(some(found.spec.schema), some(found.spec.refs),
                   some_text(schema_draft_name(found.spec.draft)), some(BoolGetDatum(found.spec.formats)),
                   some(BoolGetDatum(found.is_validated)), some_pointer(DatumGetPointer(found.spec.root)));
    PG_RETURN_VOID();
}
