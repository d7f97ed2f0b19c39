/* What a compiled schema consists of. schema/README describes the parts. */
#ifndef CKPT_SCHEMA_BASE_PROGRAM_H
#define CKPT_SCHEMA_BASE_PROGRAM_H

#include "document/violation.h"
#include "schema/base/input.h"
#include "value/raw_number.h"
#include "value/raw_scan.h"

typedef struct SchemaProgram SchemaProgram;
typedef struct SchemaNode SchemaNode;
typedef struct SchemaPlan SchemaPlan;
typedef struct Check Check;
typedef struct Run Run;

/* Running changes the last three fields, the shapes of objects and the stamps of nodes. No verdict depends on
 * them. */
struct SchemaProgram
{
    const SchemaPlan *plan;
    SchemaNode *root;
    MemoryContext context;
    bool text_is_utf8; /* an SQL_ASCII database is taken to hold UTF-8, as JSON does */
    bool strict;       /* as in SchemaSource */
    bool rules_vary;   /* a rule can judge one value differently in another run */
    bool has_secrets;
    uint32 rule_slots; /* for the results that a run remembers */

    size_t outside_bytes;
    size_t room_for_shapes;
    uint64 last_stamp;
};

/* Nothing in a jsonb value is counted in billions, so a larger limit is NO_LIMIT. */
#define NO_LIMIT PG_UINT32_MAX

typedef struct CountRange
{
    uint32 min;
    uint32 max;
} CountRange;

static inline bool
range_has(CountRange range, uint32 count)
{
    return count >= range.min && count <= range.max;
}

static inline bool
range_limits(CountRange range)
{
    return range.min > 0 || range.max < NO_LIMIT;
}

static inline CountRange
range_within(CountRange a, CountRange b)
{
    return (CountRange){Max(a.min, b.min), Min(a.max, b.max)};
}

/* Zeroed memory that lasts as long as the program. */
static inline void *
program_alloc(SchemaProgram *program, size_t size)
{
    return MemoryContextAllocExtended(program->context, size, MCXT_ALLOC_ZERO | MCXT_ALLOC_HUGE);
}

#define PROGRAM_NEW(program, Type) ((Type *) program_alloc(program, sizeof(Type)))
#define PROGRAM_ARRAY(program, Type, count) ((Type *) program_alloc(program, sizeof(Type) * (count)))

/* As check_stack_depth, but with SQLSTATE 54000. It also serves a cancel. */
void schema_check_depth(void);

#endif
