/* Catching an error of jsonpath. */
#ifndef CKPT_SCHEMA_RULES_CATCHING_H
#define CKPT_SCHEMA_RULES_CATCHING_H

#include "miscadmin.h"

/* What catching an error must put back. jsonpath takes no lock and no pin, so it needs no subtransaction. */
typedef struct Catching
{
    MemoryContext memory;
    uint32 interrupts_held;
    uint32 cancels_held;
} Catching;

static inline Catching
begin_catching(void)
{
    return (Catching){CurrentMemoryContext, InterruptHoldoffCount, QueryCancelHoldoffCount};
}

/* Returns the error's message. */
static inline const char *
finish_catching(const Catching *catching)
{
    ErrorData *error;

    MemoryContextSwitchTo(catching->memory);
    error = CopyErrorData();
    FlushErrorState();
    InterruptHoldoffCount = catching->interrupts_held;
    QueryCancelHoldoffCount = catching->cancels_held;
    return error->message;
}

#endif
