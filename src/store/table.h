/*
 * A private table as C sees it. Each is declared once, in the file of its feature, and listed in
 * admin/tables.c.
 */
#ifndef CKPT_STORE_TABLE_H
#define CKPT_STORE_TABLE_H

#include "catalog/pg_type_d.h"
#include "utils/relcache.h"

#include "store/assert.h"

#define MAX_COLUMNS 20
#define MAX_INDEXES 5
#define MAX_INDEX_COLUMNS 4

typedef struct ColumnSpec
{
    const char *name;
    Oid type;
    const char *own_type; /* the name of a type of ckpt's own that is stored as type is, or NULL */
} ColumnSpec;

/* An index is known by its columns, so that it may be rebuilt or renamed. */
typedef struct IndexSpec
{
    int count;
    int columns[MAX_INDEX_COLUMNS];
} IndexSpec;

#define PRIMARY_KEY 0

/* Where the declared columns and indexes are in this database. It holds while the table is locked. */
typedef struct Layout
{
    int column_count;
    AttrNumber attnums[MAX_COLUMNS];
    Oid indexes[MAX_INDEXES]; /* InvalidOid for one that is missing */
    uint32 not_null;          /* a bit for each column */
    bool in_order;            /* the table has exactly the declared columns, in their order */
    bool plain;               /* it has no added column, constraint or index that needs the executor */
    bool fires_on_origin;     /* it has row triggers, by session_replication_role */
    bool fires_on_replica;
} Layout;

struct Pruning;

typedef struct Table
{
    const char *name;
    ColumnSpec columns[MAX_COLUMNS];
    IndexSpec indexes[MAX_INDEXES]; /* the first is the primary key */

    /* Removes the rows that are no longer worth keeping. NULL for a table whose rows stay. */
    void (*prune)(struct Pruning *pruning);
    int prune_index; /* the one in whose order that happens; the primary key by default */

    bool dropped_with_key;  /* key_drop removes the key's rows */
    bool written_under_key; /* a row is inserted or updated only by the holder of its key */

    /* How many of the primary key's columns store_find_own is given, if not all of them. */
    int own_row_columns;

    /* What this connection has found out. */
    Oid oid;
    bool has_layout;
    Layout layout;
} Table;

/* Whether this column of an index is held in a Datum itself. The others have a length word. */
static inline bool
table_key_is_by_value(const Table *table, int index, int place)
{
    Oid type = table->columns[table->indexes[index].columns[place]].type;

    return type != TEXTOID && type != BYTEAOID && type != NUMERICOID;
}

/* Registers the callback that keeps table_oid and the layouts current. */
void tables_init(void);

/* For the triggers on ckpt's tables, which also run while an update is pending, when some tables are missing.
 */
bool table_is(const Table *table, Relation relation);

/* May go stale until the table is locked: ask again then. */
Oid table_oid(Table *table);

/* For a table that has just been locked. Raises 55000 if a declared column cannot be used. */
void table_refresh_layout(Table *table, Relation relation);

/* What would stop a call on this table, which the caller holds, to follow its name in a message. NULL if
 * nothing would. */
const char *table_fault(const Table *table, Relation relation);

/* Raises 55000 if the index is missing. */
Oid table_index(const Table *table, int index);

/* Whether this is a B-tree over exactly the primary key's columns, which no update changes. */
bool table_is_keyed_by(const Table *table, Oid index);

/* Whether a write by this connection would fire any. */
bool has_row_triggers(const Table *table);

void table_raise_altered(const Table *table, const char *fault) __attribute__((noreturn));

#endif
