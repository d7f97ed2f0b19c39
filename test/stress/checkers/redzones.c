/*
 * Lets ASan see inside palloc, which carves small chunks out of larger blocks. The linker's --wrap sends
 * ckpt's calls here. Each allocation, and a copy of each argument, gets a malloc block of its own, with a
 * poisoned tail.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "fmgr.h"
#include "utils/memutils.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

/* A chunk above this size is never carved out of a block, and goes back to free(), which clears the poison.
 */
#define TAIL (ALLOCSET_SEPARATE_THRESHOLD + 1)

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names */
void *__real_palloc(Size size);
void *__wrap_palloc(Size size);
void *__wrap_palloc0(Size size);
struct varlena *__real_pg_detoast_datum(struct varlena *datum);
struct varlena *__wrap_pg_detoast_datum(struct varlena *datum);
struct varlena *__real_pg_detoast_datum_packed(struct varlena *datum);
struct varlena *__wrap_pg_detoast_datum_packed(struct varlena *datum);

void *
__wrap_palloc(Size size)
{
    char *chunk;

    if (size > MaxAllocSize - TAIL)
        return __real_palloc(size);
    chunk = __real_palloc(size + TAIL);
    ASAN_POISON_MEMORY_REGION(chunk + size, TAIL);
    return chunk;
}

void *
__wrap_palloc0(Size size)
{
    return memset(__wrap_palloc(size), 0, size);
}

static struct varlena *
guarded_copy(struct varlena *flat, const struct varlena *datum)
{
    struct varlena *copy = memcpy(__wrap_palloc(VARSIZE_ANY(flat)), flat, VARSIZE_ANY(flat));

    if (flat != datum)
        pfree(flat);
    return copy;
}

struct varlena *
__wrap_pg_detoast_datum(struct varlena *datum)
{
    return guarded_copy(__real_pg_detoast_datum(datum), datum);
}

struct varlena *
__wrap_pg_detoast_datum_packed(struct varlena *datum)
{
    return guarded_copy(__real_pg_detoast_datum_packed(datum), datum);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
