/* Checking the caller's grants, from this connection's copy of them. */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "nodes/supportnodes.h"
#include "utils/acl.h"
#include "utils/hsearch.h"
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
        [GRANT_LEGACY_REACH] = {"legacy_reach", BOOLOID},
    },
    {{2, {GRANT_PREFIX, GRANT_GRANTEE}}},
};

const char *const access_names[] = {
    [ACCESS_NONE] = "no", [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_ADMIN] = "admin"};

/* The grants that reach one role. */
typedef struct RoleGrants
{
    Oid role;
    List *grants;
} RoleGrants;

/* Any change to grants, roles or the database's owner empties it. */
static struct
{
    bool is_valid;
    Oid table;
    MemoryContext memory;
    bool has_table;
    List *table_grants;
    HTAB *roles;
    const RoleGrants *last; /* that of the last caller */
} cache;

void
access_forget(void)
{
    cache.is_valid = false;
}

static void
on_table_change(Datum unused pg_attribute_unused(), Oid relation)
{
    if (relation == InvalidOid || relation == cache.table)
        access_forget();
}

static void
on_role_change(Datum unused pg_attribute_unused(), int syscache pg_attribute_unused(),
               uint32 hash pg_attribute_unused())
{
    access_forget();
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

Grant
grant_of_row(const Row *row)
{
    Prefix prefix = prefix_of(row_span(row, GRANT_PREFIX));

    prefix.is_open |= DatumGetBool(row_get(row, GRANT_LEGACY_REACH));
    return (Grant){prefix, DatumGetObjectId(row_get(row, GRANT_GRANTEE)),
                   level_named(row_span(row, GRANT_LEVEL))};
}

static void
empty_cache(void)
{
    HASHCTL options = {.keysize = sizeof(Oid), .entrysize = sizeof(RoleGrants)};

    if (cache.memory == NULL)
        cache.memory = AllocSetContextCreate(TopMemoryContext, "ckpt grants", ALLOCSET_SMALL_SIZES);
    MemoryContextReset(cache.memory);
    options.hcxt = cache.memory;
    cache.has_table = false;
    cache.last = NULL;
    cache.roles = hash_create("ckpt grants", 8, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    cache.is_valid = true;
}

static void
load_table(const Call *caller)
{
    List *grants = NIL;
    Call call;
    RowScan scan;
    Row row;

    if (caller)
        call_begin_within(&call, caller);
    else
        call_begin(&call, "has_access", NULL);
    cache.table = RelationGetRelid(store_open(&call, &grant_table, AccessShareLock)->relation);
    scan_begin(&call, &scan, &(Range){&grant_table});
    while (scan_next(&scan, &row))
    {
        Grant found = grant_of_row(&row);
        MemoryContext outer = MemoryContextSwitchTo(cache.memory);

        found.prefix.text.data = pnstrdup(found.prefix.text.data, found.prefix.text.len);
        grants = lappend(grants, memcpy(palloc(sizeof found), &found, sizeof found));
        MemoryContextSwitchTo(outer);
    }
    scan_end(&scan);
    call_end(&call);
    cache.table_grants = grants;
    cache.has_table = true;
}

static const RoleGrants *
add_role(Oid role, const Call *caller)
{
    static Grant everything = {{{"", 0}, true}, .level = ACCESS_ADMIN};
    /* A superuser has every role's privileges. */
    bool owns_database = has_privs_of_role(role, ROLE_PG_DATABASE_OWNER);
    MemoryContext outer;
    List *grants = NIL;
    RoleGrants *entry;
    ListCell *cell;

    if (!owns_database && !cache.has_table)
        load_table(caller);
    foreach (cell, owns_database ? list_make1(&everything) : cache.table_grants)
        if (owns_database || has_privs_of_role(role, ((Grant *) lfirst(cell))->grantee))
        {
            outer = MemoryContextSwitchTo(cache.memory);
            grants = lappend(grants, lfirst(cell));
            MemoryContextSwitchTo(outer);
        }
    entry = hash_search(cache.roles, &role, HASH_ENTER, NULL);
    entry->grants = grants;
    return entry;
}

/* caller, unless it is NULL, is the call whose timeout bounds a wait for the table. */
static const List *
callers_grants(const Call *caller)
{
    Oid role = GetUserId();

    /* So that a revoke reaches a transaction that is already open. */
    AcceptInvalidationMessages();
    while (!cache.is_valid || cache.last == NULL || cache.last->role != role)
    {
        if (!cache.is_valid)
            empty_cache();
        cache.last = hash_search(cache.roles, &role, HASH_FIND, NULL);
        if (cache.last == NULL)
            cache.last = add_role(role, caller);
    }
    return cache.last->grants;
}

static Access
level_among(const List *grants, Prefix keys)
{
    Access level = ACCESS_NONE;

    for (int i = 0; i < list_length(grants); i++)
    {
        const Grant *grant = list_nth(grants, i);

        if (grant->level > level && prefix_includes(grant->prefix, keys))
            level = grant->level;
    }
    return level;
}

Access
access_to(Span key)
{
    return level_among(callers_grants(NULL), (Prefix){key});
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
access_require_prefix(const Call *call, Prefix keys, Access needed)
{
    Access held = level_among(callers_grants(call), keys);

    if (held < needed)
        raise_denied(call,
                     keys.text.len == 0 ? "all keys"
                                        : psprintf(keys.is_open ? "every key that starts with %s" : "key %s",
                                                   text_quoted(keys.text)),
                     needed, held);
}

/* A grant that covers a key also covers all that the key does as a prefix. */
void
access_require(const Call *call, Span key, Access needed)
{
    access_require_prefix(call, (Prefix){key}, needed);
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
