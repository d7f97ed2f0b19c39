/* Running work whose error the transaction is to survive. */
#ifndef CKPT_STORE_SUBTRANSACTION_H
#define CKPT_STORE_SUBTRANSACTION_H

typedef enum OnSuccess
{
    KEEP_WORK,
    UNDO_WORK
} OnSuccess;

/* Returns NULL, or the error after which the work was rolled back, in error_memory. The work allocates in the
 * caller's memory. The caller must raise again any error that it does not expect, such as a cancel. */
ErrorData *subtransaction_try(void (*work)(void *), void *argument, OnSuccess on_success,
                              MemoryContext error_memory);

#endif
