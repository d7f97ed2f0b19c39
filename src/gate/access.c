#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "nodes/supportnodes.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "gate/access.h"
#include "gate/view_guard.h"
#include "store/extension.h"
#include "store/store.h"

Table grant_table = {
    "grant_data",
    {
        [GRANT_PREFIX] = {"prefix", TEXTOID},
        [GRANT_GRANTEE] = {"grantee", OIDOID, .own_type = "grantee"},
        [GRANT_LEVEL] = {"level", TEXTOID},
    },
    {{2, {GRANT_PREFIX, GRANT_GRANTEE}}},
};

const char *const access_names[] = {
    [ACCESS_NONE] = "no", [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_ADMIN] = "admin"};

typedef struct Grant
{
    Span prefix;
    Access level;
} Grant;

/* The grants that reach one role. Any change to grants, roles or the database's owner empties it. */
static struct
{
    Oid role;
    Oid table;
    uint64 invalidations;
    MemoryContext memory;
    List *grants;
} cache;

static void
forget_grants(void)
{
    cache.role = InvalidOid;
    cache.invalidations++;
}

static void
on_table_change(Datum unused pg_attribute_unused(), Oid relation)
{
    if (relation == InvalidOid || relation == cache.table)
        forget_grants();
}

static void
on_role_change(Datum unused pg_attribute_unused(), int syscache pg_attribute_unused(),
               uint32 hash pg_attribute_unused())
{
    forget_grants();
}

void
access_init(void)
{
    CacheRegisterRelcacheCallback(on_table_change, 0);
    CacheRegisterSyscacheCallback(AUTHOID, on_role_change, 0);
    CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, on_role_change, 0);
    CacheRegisterSyscacheCallback(DATABASEOID, on_role_change, 0);
}

static Access
level_named(Span name)
{
    for (Access level = ACCESS_READ; level <= ACCESS_ADMIN; level++)
        if (span_is(name, access_names[level]))
            return level;
    return ACCESS_NONE;
}

static void
remember_grant(Span prefix, Access level)
{
    MemoryContext outer = MemoryContextSwitchTo(cache.memory);
    Grant *grant = palloc(sizeof *grant);

    *grant = (Grant){span_of(pnstrdup(prefix.data, prefix.len), prefix.len), level};
    cache.grants = lappend(cache.grants, grant);
    MemoryContextSwitchTo(outer);
}

static void
load_grants(Oid role, const Call *caller)
{
    Call call;
    RowScan scan;
    Row row;

    if (cache.memory == NULL)
        cache.memory = AllocSetContextCreate(TopMemoryContext, "ckpt grants", ALLOCSET_SMALL_SIZES);
    cache.role = InvalidOid;
    cache.grants = NIL;
    MemoryContextReset(cache.memory);

    /* A superuser has every role's privileges. */
    if (has_privs_of_role(role, ROLE_PG_DATABASE_OWNER))
    {
        remember_grant(ALL_KEYS, ACCESS_ADMIN);
        return;
    }

    call_begin(&call, caller ? caller->name : "has_access", NULL);
    if (caller)
    {
        call.key = caller->key;
        call.deadline = caller->deadline;
    }
    cache.table = RelationGetRelid(store_open(&call, &grant_table, AccessShareLock)->relation);
    scan_begin(&call, &scan, &(Range){&grant_table});
    while (scan_next(&scan, &row))
        if (has_privs_of_role(role, DatumGetObjectId(row_get(&row, GRANT_GRANTEE))))
            remember_grant(row_span(&row, GRANT_PREFIX), level_named(row_span(&row, GRANT_LEVEL)));
    scan_end(&scan);
    call_end(&call);
}

/* caller, unless it is NULL, is the call whose timeout bounds a wait for the table. */
static const List *
callers_grants(const Call *caller)
{
    Oid role = GetUserId();

    /* So that a revoke reaches a transaction that is already open. */
    AcceptInvalidationMessages();
    while (cache.role != role)
    {
        uint64 invalidations = cache.invalidations;

        load_grants(role, caller);
        if (cache.invalidations == invalidations)
            cache.role = role;
    }
    return cache.grants;
}

static Access
level_among(const List *grants, Span key)
{
    Access level = ACCESS_NONE;

    for (int i = 0; i < list_length(grants); i++)
    {
        const Grant *grant = list_nth(grants, i);

        if (grant->level > level && span_starts_with(key, grant->prefix))
            level = grant->level;
    }
    return level;
}

Access
access_to(Span key)
{
    return level_among(callers_grants(NULL), key);
}

static void
raise_denied(const Call *call, const char *what, Access needed, Access held)
{
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("ckpt.%s needs %s access to %s, and role \"%s\" has %s access", call->name,
                   access_names[needed], what, GetUserNameFromId(GetUserId(), false), access_names[held]),
            errhint("An admin can give it with ckpt.grant_access."));
}

void
access_require(const Call *call, Span key, Access needed)
{
    Access held = level_among(callers_grants(call), key);

    if (held < needed)
        raise_denied(call, key.len > 0 ? psprintf("key %s", text_quoted(key)) : "all keys", needed, held);
}

void
access_require_any_grant(const Call *call)
{
    if (callers_grants(call) == NIL)
        raise_denied(call, "some key", ACCESS_READ, ACCESS_NONE);
}

Access
access_argument(const Call *call, int number)
{
    Span name = span_of_datum(required_argument(call, number, "level"));
    Access level = level_named(name);

    if (level == ACCESS_NONE)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("level must be read, write or admin, found %s", text_quoted(name)));
    return level;
}

/* Views call this for every row, so it opens nothing. */
SQL_FUNCTION(ckpt_has_access)
{
    Call call;

    extension_require_current();
    call.name = "has_access";
    call.fcinfo = fcinfo;
    PG_RETURN_BOOL(access_to(span_of_datum(required_argument(&call, 0, "key"))) >= access_argument(&call, 1));
}

/* People ask about their own keys. The planner's guess of a third would have it sort what an index has in
 * order. */
SQL_FUNCTION(ckpt_has_access_estimate)
{
    SupportRequestSelectivity *request = (SupportRequestSelectivity *) PG_GETARG_POINTER(0);

    /* The planner asks this of every call in a view, and so shows the statement that uses the view. */
    if (IsA(request, SupportRequestSimplify))
        refuse_planned_view_write(((SupportRequestSimplify *) request)->root);
    if (!IsA(request, SupportRequestSelectivity))
        PG_RETURN_POINTER(NULL);
    request->selectivity = 1.0;
    PG_RETURN_POINTER(request);
}
