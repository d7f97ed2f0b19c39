/* The table that a call loads: its columns, and the quickest way in that acts as an INSERT for each record.
 */
#ifndef CKPT_STATE_INGEST_TARGET_H
#define CKPT_STATE_INGEST_TARGET_H

#include "nodes/primnodes.h"
#include "utils/relcache.h"

#include "codec/span.h"

typedef enum OnConflict
{
    CONFLICT_REJECT,
    CONFLICT_IGNORE,
    CONFLICT_UPDATE
} OnConflict;

/* From the quickest to the one that is always right. */
typedef enum WriteWay
{
    WRITE_DIRECTLY, /* many rows to a page, as COPY does */
    WRITE_IN_GROUPS,
    WRITE_ONE_BY_ONE /* something could tell that rows came in one statement */
} WriteWay;

typedef struct Column
{
    Span name;
    int place; /* in the table's rows, from 0 */
    Oid type;
    Oid base_type; /* under any domains */
    int32 base_typmod;
    Expr *default_value; /* or NULL */
    bool takes_no_value; /* generated, or computed by a view */
    bool is_in_key;      /* found out only for CONFLICT_UPDATE */
} Column;

typedef struct Target
{
    Relation relation;
    TupleDesc row_type; /* a copy, which no subtransaction has to pin */
    Column *columns;    /* in the order of jsonb's keys */
    int column_count;
    const Column *doc_column; /* or NULL */
    OnConflict on_conflict;
    bool ignores_extra_fields;

    WriteWay way;
    bool *null_is_default; /* by place: writing NULL there is the same as leaving the column out */
} Target;

/* Locks it as INSERT does. doc_column's data is NULL for none. */
Target target_open(Oid table, Span doc_column, OnConflict on_conflict, bool ignores_extra_fields);
void target_close(Target *target);

/* Raises if a default fails, among the columns that are not given. It leaves out those that could write. */
void target_try_defaults(const Target *target, const bool *given);

#endif
