/* A subtransaction around a function, as PL/pgSQL has one around a block with EXCEPTION. */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "store/subtransaction.h"

ErrorData *
subtransaction_try(void (*work)(void *), void *argument, OnSuccess on_success, MemoryContext error_memory)
{
    MemoryContext memory = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    ErrorData *volatile error = NULL;

    BeginInternalSubTransaction(NULL);
    MemoryContextSwitchTo(memory);
    PG_TRY();
    {
        work(argument);
        if (on_success == KEEP_WORK)
            ReleaseCurrentSubTransaction();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(error_memory);
        error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    if (error != NULL || on_success == UNDO_WORK)
        RollbackAndReleaseCurrentSubTransaction();
    MemoryContextSwitchTo(memory);
    CurrentResourceOwner = owner;
    return error;
}
