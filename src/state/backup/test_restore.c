/* The arguments of a report on a test restore, and the event of a failure. */
#include "postgres.h"

#include "gate/event.h"
#include "state/backup/test_restore.h"
#include "state/backup/times.h"
#include "value/json.h"

#define MAX_DETAIL_BYTES ((size_t) 16 << 20)

TestRestore
test_restore_arguments(const Call *call, int number, const char *time_name)
{
    TestRestore test = {time_name, past_time(required_argument(call, number, time_name), time_name)};
    NullableDatum detail = call->fcinfo->args[number + 1];

    if (!detail.isnull)
        test.detail = span_of_datum(detail.value);
    if (test.detail.len > MAX_DETAIL_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("detail must be at most %zu bytes, found %zu", MAX_DETAIL_BYTES, test.detail.len),
                errhint("Keep a long log elsewhere, and report where it is."));
    return test;
}

void
test_restore_record_failure(const Key *key, const char *id_name, Span id, const TestRestore *test)
{
    event_record(key->call, key->name,
                 JSON_OBJECT_OF({id_name, json_string(id)}, {test->time_name, json_time(test->at)},
                                {"detail", json_optional_string(test->detail)}));
}
