"""The indexes and columns that the administrator adds to ckpt's tables, and the checks on them."""

# {time} is a timestamp column that no other index has, so that only this index can answer a search for it.
INDEXES = {
    "unique": "UNIQUE INDEX {name} ON {table} ({primary_key_reversed})",
    "partial": "INDEX {name} ON {table} ({time}) WHERE key < 'c' OR key > 'l'",
    "expression": "INDEX {name} ON {table} (md5(key), ({time} AT TIME ZONE 'UTC'))",
    "brin": "INDEX {name} ON {table} USING brin ({time}) WITH (pages_per_range = 1)",
    "gin": "INDEX {name} ON {table} USING gin ((ARRAY[{time}]))",
    "hash": "INDEX {name} ON {table} USING hash ({time})",
}
# A constant default is not written to the rows that exist. A volatile one rewrites the table.
COLUMNS = {
    "plain": "text",
    "default": "text NOT NULL DEFAULT 'extra'",
    "volatile": "float8 NOT NULL DEFAULT random()",
}

EXTRA_INDEXES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'i' AND relname ^@ 'extra' ORDER BY oid"""
EXTRA_COLUMNS = """
    SELECT attrelid::regclass::text, attname, atthasdef FROM pg_attribute JOIN pg_class ON oid = attrelid
    WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'r' AND attname ^@ 'extra' ORDER BY 1, 2"""
PLACES_FOR_AN_INDEX = """
    SELECT attrelid::regclass::text, attname,
           (SELECT string_agg(pg_get_indexdef(conindid, n, true), ', ' ORDER BY n DESC)
            FROM pg_constraint, generate_subscripts(conkey, 1) AS n
            WHERE conrelid = attrelid AND contype = 'p')
    FROM pg_attribute
    WHERE attrelid = ANY (%s::regclass[]) AND atttypid = 'timestamptz'::regtype
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass
                                              AND (refobjid, refobjsubid) = (attrelid, attnum))
    ORDER BY 1, 2"""

# This raises if a B-tree disagrees with its table.
CHECK_BTREES = """
    SELECT bt_index_check(c.oid, heapallindexed => true)
    FROM pg_class AS c JOIN pg_index ON indexrelid = c.oid JOIN pg_am AS am ON am.oid = relam
    WHERE relnamespace = 'ckpt'::regnamespace AND amname = 'btree' AND indisvalid"""
OTHER_INDEXES = """
    SELECT relname, amname, indrelid::regclass::text, attname
    FROM pg_class AS c JOIN pg_index ON indexrelid = c.oid JOIN pg_am AS am ON am.oid = relam
    JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = c.oid
    JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
    WHERE relnamespace = 'ckpt'::regnamespace AND amname <> 'btree' AND indisvalid"""


def searches(connection):
    """For each index but the B-trees: whether it finds the newest rows, or None if no plan uses it."""
    for index, method, table, time in connection.execute(OTHER_INDEXES).fetchall():
        newest = f"ARRAY(SELECT {time} FROM {table} ORDER BY 1 DESC NULLS LAST LIMIT 200)"
        condition = f"ARRAY[{time}] && {newest}" if method == "gin" else f"{time} = ANY ({newest})"
        query = f"""SELECT count(*) = (SELECT count(*) FILTER (WHERE {condition}) FROM {table})
                    FROM {table} WHERE {condition}"""
        with connection.transaction(force_rollback=True):
            connection.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
            used = any(index in line for (line,) in connection.execute(f"EXPLAIN {query}"))
            found = connection.execute(query).fetchone()[0] if used else None
        yield index, found


def faults_in_extras(connection):
    """The anomalies, each with an example."""
    connection.execute(CHECK_BTREES)
    for index, found in searches(connection):
        if found is False:
            yield "wrong_index", index
    for table, column, has_default in connection.execute(EXTRA_COLUMNS).fetchall():
        if (
            has_default
            and connection.execute(f"SELECT count({column}) < count(*) FROM {table}").fetchone()[0]
        ):
            yield "wrong_column", f"{table}.{column}"
