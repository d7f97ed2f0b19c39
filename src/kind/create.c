/* kind_create. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "kind/definition.h"
#include "store/subtransaction.h"
#include "value/sql_function.h"

/* False if the name is free. Raises 42710 if it is taken by anything but this very kind. */
static bool
exists_already(DomainName name, SchemaSpec spec, bool names_formats)
{
    Oid type = domain_find(name);
    SchemaSpec stored;
    const char *fault;

    /* CREATE DOMAIN moves an array type out of its way. */
    if (!OidIsValid(type) || OidIsValid(get_element_type(type)))
        return false;
    fault = domain_read(type, &stored);
    if (fault != NULL)
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("type %s already exists, and is not a kind", domain_name_text(name)),
                errdetail_internal("%s", fault), errhint("Give the kind another name."));

    /* The same call made an older kind without formats. */
    if (stored.packed == 0 && !names_formats)
        spec.formats = stored.formats;
    fault = spec_difference(stored, spec);
    if (fault != NULL)
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("kind %s already exists with %s", domain_name_text(name), fault),
                errhint("Change it with ckpt.kind_alter, or give this one another name."));
    return true;
}

typedef struct NewDomain
{
    DomainName name;
    SchemaSpec spec;
} NewDomain;

static void
create_domain(void *argument)
{
    const NewDomain *domain = argument;
    DomainName name = domain->name;
    CreateDomainStmt *statement = makeNode(CreateDomainStmt);

    statement->domainname = list_make2(makeString(name.schema), makeString(name.name));
    statement->typeName = makeTypeNameFromOid(JSONBOID, -1);
    statement->constraints = list_make1(definition_constraint(name, domain->spec));
    definition_run((Node *) statement, name);
}

/*
 * Of two sessions that create one name, the second waits on pg_type's index, and fails once the first has
 * committed. It then answers as if it had come later. A lock on the name would do too, but one transaction
 * can hold only some thousands.
 */
static void
create_unless_overtaken(DomainName name, SchemaSpec spec, bool names_formats)
{
    ErrorData *error =
        subtransaction_try(create_domain, &(NewDomain){name, spec}, KEEP_WORK, CurrentMemoryContext);

    if (error == NULL)
        return;
    if (error->sqlerrcode == ERRCODE_UNIQUE_VIOLATION || error->sqlerrcode == ERRCODE_DUPLICATE_OBJECT)
    {
        /* The other's commit can be seen a moment before its invalidation messages are sent. */
        InvalidateSystemCaches();
        if (exists_already(name, spec, names_formats))
            return;
    }
    if (error->sqlerrcode == ERRCODE_UNDEFINED_SCHEMA)
        error->hint = psprintf("A kind lives in an SQL schema. Run CREATE SCHEMA %s first.",
                               quote_identifier(name.schema));
    ReThrowError(error);
}

SQL_FUNCTION(ckpt_kind_define)
{
    DomainName name = domain_name_parse(definition_begin(fcinfo, "ckpt.kind_create"));
    SchemaSpec spec = definition_spec(fcinfo, definition_defaults());
    bool names_formats = !PG_ARGISNULL(DEFINE_FORMATS);

    /* This comes first, since an older kind need not pass today's rules. */
    if (!exists_already(name, spec, names_formats))
        create_unless_overtaken(name, definition_checked(fcinfo, spec), names_formats);
    PG_RETURN_VOID();
}

/* The SQL of 0.2.0 names this. Today's does not, since the library of 0.2.0 would ignore root and lint. */
SQL_FUNCTION(ckpt_kind_create)
{
    return ckpt_kind_define(fcinfo);
}
