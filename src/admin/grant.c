/* Giving access and taking it away. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "gate/access.h"
#include "gate/event.h"
#include "store/store.h"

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

/* ACCESS_NONE revokes. */
static void
set_grant(Call *call, Oid role, Span prefix, Access level)
{
    Relation table;
    RowScan scan;
    Row row;
    bool had_grant = false;
    bool had_level = false;

    access_require(call, prefix, ACCESS_ADMIN);
    call_require_writable(call);
    table = store_open(call, &grant_table, ShareRowExclusiveLock)->relation;
    /* The transaction that held the lock may have revoked the caller's own grant. */
    access_require(call, prefix, ACCESS_ADMIN);

    /* Grants of dropped roles go too, long before their OIDs could be used again. */
    scan_begin(call, &scan, &(Range){&grant_table});
    while (scan_next(&scan, &row))
    {
        Datum grantee = row_get(&row, GRANT_GRANTEE);
        bool is_replaced =
            DatumGetObjectId(grantee) == role && span_equal(row_span(&row, GRANT_PREFIX), prefix);

        if (is_replaced || !SearchSysCacheExists1(AUTHOID, grantee))
            store_delete(call, &row, WAIT_IF_BUSY);
        had_grant |= is_replaced;
        had_level |= is_replaced && span_is(row_span(&row, GRANT_LEVEL), access_names[level]);
    }
    scan_end(&scan);

    if (level != ACCESS_NONE)
    {
        ROW_BUILD(&row, &grant_table, some_span(prefix), some(ObjectIdGetDatum(role)),
                  some_text(access_names[level]));
        store_insert(call, &row);
    }
    else if (!had_grant)
        ereport(
            WARNING,
            errmsg("role \"%s\" has no grant on the prefix %s, so nothing was revoked",
                   GetUserNameFromId(role, false), text_quoted(prefix)),
            errhint(
                "The view ckpt.grants lists the grants. The prefix must be the very one that was granted."));
    if (level == ACCESS_NONE ? had_grant : !had_level)
        event_record(call, prefix, describe_grant(role, prefix, level));
    CacheInvalidateRelcache(table);
    call_notify(call, NO_KEY);
    call_end(call);
}

SQL_FUNCTION(ckpt_grant_access)
{
    Call call;
    Oid role;
    Access level;

    call_begin(&call, "grant_access", fcinfo);
    role = role_argument(&call);
    level = access_argument(&call, 1);
    set_grant(&call, role, prefix_argument(&call, 2), level);
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_revoke_access)
{
    Call call;
    Oid role;

    call_begin(&call, "revoke_access", fcinfo);
    role = role_argument(&call);
    set_grant(&call, role, prefix_argument(&call, 1), ACCESS_NONE);
    PG_RETURN_VOID();
}
