/* The registered migration steps: which function each is, and whether it may run. */
#ifndef CKPT_STATE_BOOKMARK_STEP_H
#define CKPT_STATE_BOOKMARK_STEP_H

#include "producer/faucet/envelope.h"
#include "store/store.h"

enum
{
    MIGRATION_OWNER,
    MIGRATION_FROM,
    MIGRATION_SCHEMA,
    MIGRATION_NAME,
    MIGRATION_PINNED_OID,
    MIGRATION_PINNED_OWNER,
    MIGRATION_PINNED_ROLE
};

extern Table migration_table;

typedef struct Step
{
    Oid function; /* InvalidOid where there is none */
    Oid owner;
    const char *name;
    const char *fault; /* why it cannot run, or NULL */
} Step;

/* The step that starts from this version. Its name is NULL if none is registered. */
Step step_find(Shape from);

/* The function that a row of the table names now. */
Step step_named_in(const Row *row);

/* Ties the row to that function and its owner, so that another role's cannot take over the name. */
void step_pin(Row *row, const Step *step);

#endif
