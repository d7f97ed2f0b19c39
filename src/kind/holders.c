/* Following pg_depend from a kind to all that can hold it. */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "kind/holders.h"

/* Returns the queue, with the type added if it is new. */
static List *
add_type(Holders *holders, List *queue, Oid type)
{
    HeapTuple row =
        holder_type(holders, type) == NULL ? SearchSysCache1(TYPEOID, ObjectIdGetDatum(type)) : NULL;
    Form_pg_type form;
    char relkind;

    if (row == NULL)
        return queue;
    form = (Form_pg_type) GETSTRUCT(row);
    *(HolderType *) hash_search(holders->types, &type, HASH_ENTER, NULL) = (HolderType){
        type, form->typtype, form->typtype == TYPTYPE_DOMAIN ? form->typbasetype : form->typelem};
    relkind = get_rel_relkind(form->typrelid);
    if (relkind == RELKIND_RELATION || relkind == RELKIND_PARTITIONED_TABLE || relkind == RELKIND_MATVIEW)
        holders->tables = lappend_oid(holders->tables, form->typrelid);
    ReleaseSysCache(row);
    return lappend_oid(queue, type);
}

Holders
holders_find(Oid kind)
{
    HASHCTL options = {.keysize = sizeof(Oid), .entrysize = sizeof(HolderType), .hcxt = CurrentMemoryContext};
    Holders holders = {kind, hash_create("ckpt holders", 64, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT),
                       NIL};
    Relation depends = table_open(DependRelationId, AccessShareLock);
    List *queue;

    AcceptInvalidationMessages();
    queue = add_type(&holders, NIL, kind);
    for (int i = 0; i < list_length(queue); i++)
    {
        ScanKeyData keys[2];
        SysScanDesc scan;
        HeapTuple row;

        CHECK_FOR_INTERRUPTS();
        ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
                    ObjectIdGetDatum(TypeRelationId));
        ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
                    ObjectIdGetDatum(list_nth_oid(queue, i)));
        scan = systable_beginscan(depends, DependReferenceIndexId, true, NULL, lengthof(keys), keys);
        while ((row = systable_getnext(scan)) != NULL)
        {
            Form_pg_depend user = (Form_pg_depend) GETSTRUCT(row);

            if (user->classid == TypeRelationId)
                queue = add_type(&holders, queue, user->objid);
            else if (user->classid == RelationRelationId && user->objsubid > 0)
                queue = add_type(&holders, queue, get_rel_type_id(user->objid));
        }
        systable_endscan(scan);
    }
    table_close(depends, AccessShareLock);
    list_sort(holders.tables, list_oid_cmp);
    return holders;
}

Holders
holders_lock(Oid kind, LOCKMODE mode)
{
    List *locked = NIL;

    for (;;)
    {
        Holders holders = holders_find(kind);
        ListCell *cell;

        if (equal(holders.tables, locked))
            return holders;
        foreach (cell, holders.tables)
            LockRelationOid(lfirst_oid(cell), mode);
        foreach (cell, locked)
            UnlockRelationOid(lfirst_oid(cell), mode);
        locked = holders.tables;
    }
}

bool
holders_are_locked(Oid kind)
{
    Holders holders = holders_find(kind);
    bool are_locked = true;

    for (int i = 0; i < list_length(holders.tables) && are_locked; i++)
    {
        Relation table = try_relation_open(list_nth_oid(holders.tables, i), AccessShareLock);

        if (table == NULL)
            continue;
        are_locked = CheckRelationLockedByMe(table, ShareLock, true);
        relation_close(table, AccessShareLock);
    }
    return are_locked;
}

const HolderType *
holder_type(const Holders *holders, Oid type)
{
    return hash_search(holders->types, &type, HASH_FIND, NULL);
}
