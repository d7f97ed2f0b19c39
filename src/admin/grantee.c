/* The type ckpt.grantee: a role's OID within its cluster, and its name everywhere else. */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "replication/logicalworker.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "gate/access.h"

/* Makes the binary form longer than regrole's four bytes, so that neither type takes the other's. */
#define BINARY_PREFIX "name:"

/* A bare OID is how regrole writes a dropped role. It stands for no one, whoever has that OID here. */
static Datum
role_named(char *name)
{
    /*
     * A subscription reads the grantee of each grant that it changes. localize_row reports the change as
     * well, but a restore with --disable-triggers leaves that trigger off for subscriptions, and a revoke
     * must not be missed.
     */
    if (IsLogicalWorker())
        CacheInvalidateRelcacheByRelid(table_oid(&grant_table));

    if (name[strspn(name, "0123456789")] == '\0')
        return ObjectIdGetDatum(InvalidOid);
    return DirectFunctionCall1(regrolein, CStringGetDatum(name));
}

static char *
name_of(Datum role)
{
    return DatumGetCString(DirectFunctionCall1(
        regroleout, SearchSysCacheExists1(AUTHOID, role) ? role : ObjectIdGetDatum(InvalidOid)));
}

SQL_FUNCTION(ckpt_grantee_in)
{
    return role_named(PG_GETARG_CSTRING(0));
}

SQL_FUNCTION(ckpt_grantee_out)
{
    PG_RETURN_CSTRING(name_of(PG_GETARG_DATUM(0)));
}

SQL_FUNCTION(ckpt_grantee_receive)
{
    StringInfo bytes = (StringInfo) PG_GETARG_POINTER(0);
    int length;

    if (!span_starts_with(span_of(bytes->data + bytes->cursor, (size_t) (bytes->len - bytes->cursor)),
                          span_of_cstring(BINARY_PREFIX)))
        ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
                errmsg("a grant of ckpt came with another cluster's role OID in place of a name"),
                errhint("Send it as text: for a subscription, ALTER SUBSCRIPTION ... SET (binary = false)."));
    pq_getmsgbytes(bytes, strlen(BINARY_PREFIX));
    return role_named(pq_getmsgtext(bytes, bytes->len - bytes->cursor, &length));
}

SQL_FUNCTION(ckpt_grantee_send)
{
    const char *form = psprintf(BINARY_PREFIX "%s", name_of(PG_GETARG_DATUM(0)));
    StringInfoData bytes;

    pq_begintypsend(&bytes);
    pq_sendtext(&bytes, form, (int) strlen(form));
    PG_RETURN_BYTEA_P(pq_endtypsend(&bytes));
}
