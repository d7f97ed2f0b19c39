/* Giving access and taking it away. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "gate/access.h"
#include "gate/event.h"
#include "store/store.h"
#include "store/wait.h"

static Oid
role_argument(const Call *call)
{
    Span name = span_of_datum(required_argument(call, 0, "role_name"));
    Oid role = name.len < NAMEDATALEN ? get_role_oid(pnstrdup(name.data, name.len), true) : InvalidOid;

    if (!OidIsValid(role))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("role %s does not exist", text_quoted(name)));
    return role;
}

static Datum
describe_grant(Oid role, Span prefix, Access level)
{
    JsonMember arguments[] = {{"role_name", json_string(span_of_cstring(GetUserNameFromId(role, false)))},
                              {"prefix", json_string(prefix)},
                              {"level", json_string(span_of_cstring(access_names[level]))}};

    return json_object_of(arguments, level == ACCESS_NONE ? 2 : 3);
}

/* A transaction that is changing one of the role's grants that overlap with the prefix, if there is one. */
static TransactionId
rival_change(Call *call, Oid role, Prefix prefix)
{
    TransactionId rival = InvalidTransactionId;
    SnapshotData dirty;
    RowScan scan;
    Row row;

    InitDirtySnapshot(dirty);
    scan_begin(call, &scan, &(Range){&grant_table, .snapshot = &dirty});
    while (!TransactionIdIsValid(rival) && scan_next(&scan, &row))
    {
        Grant grant = grant_of_row(&row);

        if (grant.grantee == role && prefix_overlaps(grant.prefix, prefix))
            rival = writer_seen_by(&dirty);
    }
    scan_end(&scan);
    return rival;
}

/*
 * Takes the role's lock, which is held only during the call. Changes to other roles and to other keys wait
 * for no open transaction. Overlapping ones do, or a role could slip a narrower grant past its own revoke.
 */
static LOCKTAG
begin_change(Call *call, Oid role, Span prefix)
{
    LOCKTAG lock = advisory_lock(GRANTEE_LOCKS, role);

    access_require(call, prefix, ACCESS_ADMIN);
    call_require_writable(call);
    store_open(call, &grant_table, RowExclusiveLock);
    for (;;)
    {
        TransactionId rival;

        wait_for_lock(call, &lock, ExclusiveLock);
        rival = rival_change(call, role, prefix_of(prefix));
        if (!TransactionIdIsValid(rival))
            break;
        LockRelease(&lock, ExclusiveLock, false);
        wait_for_writer(call, rival);
    }
    store_refresh(call);
    /* A transaction that has just committed may have revoked the caller's own grant. */
    access_forget();
    access_require(call, prefix, ACCESS_ADMIN);
    return lock;
}

static void
end_change(Call *call, const LOCKTAG *lock)
{
    LockRelease(lock, ExclusiveLock, false);
    CacheInvalidateRelcache(store_open(call, &grant_table, RowExclusiveLock)->relation);
    call_notify(call, NO_KEY);
    call_end(call);
}

typedef struct Removal
{
    int count;
    Grant last;        /* of those removed, without its text */
    const char *wider; /* describes a grant that stays, and gives the role access to all of the prefix */
} Removal;

/* Removes the role's grant on the prefix, and those on narrower ones if asked to. */
static Removal
remove_grants(Call *call, Oid role, Prefix prefix, bool narrower_too)
{
    Removal removal = {0};
    RowScan scan;
    Row row;

    scan_begin(call, &scan, &(Range){&grant_table});
    while (scan_next(&scan, &row))
    {
        Grant grant = grant_of_row(&row);

        if (grant.grantee == role && (narrower_too ? prefix_covers(prefix, grant.prefix.text)
                                                   : span_equal(prefix.text, grant.prefix.text)))
        {
            /* An earlier release's grant on this very prefix may reach further than the caller's. */
            if (!prefix_includes(prefix, grant.prefix))
                access_require_prefix(call, grant.prefix, ACCESS_ADMIN);
            store_delete(call, &row, WAIT_IF_BUSY);
            removal.count++;
            removal.last = grant;
        }
        /* Grants of dropped roles go too, long before their OIDs could be used again. */
        else if (!SearchSysCacheExists1(AUTHOID, ObjectIdGetDatum(grant.grantee)))
            store_delete(call, &row, SKIP_IF_BUSY);
        else if (prefix_includes(grant.prefix, prefix) &&
                 (grant.grantee == role || (!superuser_arg(role) && has_privs_of_role(role, grant.grantee))))
            removal.wider = psprintf("the grant on %s to role \"%s\"", text_quoted(grant.prefix.text),
                                     GetUserNameFromId(grant.grantee, false));
    }
    scan_end(&scan);
    return removal;
}

SQL_FUNCTION(ckpt_grant_access)
{
    Call call;
    Oid role;
    Access level;
    Prefix prefix;
    LOCKTAG lock;
    Removal old;
    Row row;

    call_begin(&call, "grant_access", fcinfo);
    role = role_argument(&call);
    level = access_argument(&call, 1);
    prefix = prefix_of(prefix_argument(&call, 2));
    lock = begin_change(&call, role, prefix.text);

    old = remove_grants(&call, role, prefix, false);
    ROW_BUILD(&row, &grant_table, some_span(prefix.text), some(ObjectIdGetDatum(role)),
              some_text(access_names[level]), some(BoolGetDatum(false)));
    store_insert(&call, &row);
    if (old.last.level != level || old.last.prefix.is_open != prefix.is_open)
        event_record(&call, prefix.text, describe_grant(role, prefix.text, level));
    end_change(&call, &lock);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_revoke_access)
{
    Call call;
    Oid role;
    Span prefix;
    LOCKTAG lock;
    Removal removal;

    call_begin(&call, "revoke_access", fcinfo);
    role = role_argument(&call);
    prefix = prefix_argument(&call, 1);
    lock = begin_change(&call, role, prefix);

    removal = remove_grants(&call, role, prefix_of(prefix), true);
    if (removal.wider)
        ereport(removal.count > 0 ? WARNING : ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("role \"%s\" still has access to %s, by %s", GetUserNameFromId(role, false),
                       text_quoted(prefix), removal.wider),
                errhint("Revoke that grant, and give narrower ones in its place."));
    if (removal.count > 0)
        event_record(&call, prefix, describe_grant(role, prefix, ACCESS_NONE));
    else
        ereport(WARNING,
                errmsg("role \"%s\" has no grant under the prefix %s, so nothing was revoked",
                       GetUserNameFromId(role, false), text_quoted(prefix)),
                errhint("The view ckpt.grants lists the grants."));
    end_change(&call, &lock);
    PG_RETURN_VOID();
}
