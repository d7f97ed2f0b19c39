/* Whether a logical subscription writes the catalog. Its fences would then not stop the publisher's workers.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_subscription.h"
#include "catalog/pg_subscription_rel.h"
#include "replication/logicalworker.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "gate/key.h"
#include "gate/subscriber.h"

static bool is_known_to_be_free;

static void
on_subscription_change(Datum unused pg_attribute_unused(), int syscache pg_attribute_unused(),
                       uint32 hash pg_attribute_unused())
{
    is_known_to_be_free = false;
}

void
subscriber_init(void)
{
    CacheRegisterSyscacheCallback(SUBSCRIPTIONOID, on_subscription_change, 0);
    CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, on_subscription_change, 0);
}

/* NULL for none. */
static const char *
live_subscription(void)
{
    Relation members = table_open(SubscriptionRelRelationId, AccessShareLock);
    const char *name = NULL;
    ScanKeyData key;
    SysScanDesc scan;
    HeapTuple member;

    ScanKeyInit(&key, Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(table_oid(&key_table)));
    scan = systable_beginscan(members, SubscriptionRelSrrelidSrsubidIndexId, true, NULL, 1, &key);
    while (name == NULL && (member = systable_getnext(scan)) != NULL)
    {
        HeapTuple subscription = SearchSysCacheCopy1(
            SUBSCRIPTIONOID, ObjectIdGetDatum(((Form_pg_subscription_rel) GETSTRUCT(member))->srsubid));

        if (subscription && ((Form_pg_subscription) GETSTRUCT(subscription))->subenabled)
            name = NameStr(((Form_pg_subscription) GETSTRUCT(subscription))->subname);
    }
    systable_endscan(scan);
    table_close(members, AccessShareLock);
    return name;
}

void
subscriber_refuse_worker(const Call *call)
{
    const char *subscription;

    if (likely(is_known_to_be_free) || IsLogicalWorker())
        return;
    subscription = live_subscription();
    if (subscription)
        ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
                errmsg("cannot execute ckpt.%s() while subscription \"%s\" writes ckpt's catalog", call->name,
                       subscription),
                errhint("Connect to the publisher. To switch over, drop the subscription first."));
    is_known_to_be_free = true;
}
