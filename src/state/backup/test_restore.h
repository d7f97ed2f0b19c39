/* What manifest_report and restore_fail share: the time and detail of a test restore, and a failure's event.
 */
#ifndef CKPT_STATE_BACKUP_TEST_RESTORE_H
#define CKPT_STATE_BACKUP_TEST_RESTORE_H

#include "gate/key.h"

typedef struct TestRestore
{
    const char *time_name; /* of the argument */
    TimestampTz at;
    Span detail; /* its data is NULL for none */
} TestRestore;

/* Reads the time, and the optional detail that follows it. */
TestRestore test_restore_arguments(const Call *call, int number, const char *time_name);

void test_restore_record_failure(const Key *key, const char *id_name, Span id, const TestRestore *test);

#endif
