/* The lock that keeps the puts that name files apart from files_expire. file_list.h says why it is enough. */
#ifndef CKPT_STATE_BACKUP_FILE_LOCK_H
#define CKPT_STATE_BACKUP_FILE_LOCK_H

#include "store/call.h"

typedef enum FileWork
{
    NAMING_FILES,
    CONDEMNING_FILES
} FileWork;

/* Until the transaction or savepoint ends. The call's later reads see all that it has waited for. */
void files_lock(Call *call, Span files_key, FileWork work);

#endif
