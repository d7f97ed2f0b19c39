"""The table in which one batch waits. Only the rows of task attempts that Spark accepted are published."""

import hashlib
import re
import secrets

import psycopg
from psycopg.sql import SQL, Composable, Composed, Identifier, Literal
from pyspark.sql.types import StructType

from .._database import Connection, rows
from ._columns import is_nested, postgres_type


class Staging:
    def __init__(
        self, db: Connection, key: str, token: int, table: str, columns: StructType, schema: str | None
    ) -> None:
        [(oid, table_schema, name)] = rows(
            db,
            "SELECT c.oid, nspname, relname FROM pg_catalog.pg_class c "
            "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE c.oid = %s::text::regclass",
            table,
        )
        self._table, self._target = table, Identifier(table_schema, name)
        self._target_types: dict[str, str] = dict(
            rows(
                db,
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_catalog.pg_attribute "
                "WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped",
                oid,
            )
        )
        self._columns, self._schema, self._token = columns, schema or table_schema, token
        self._prefix = f"ckpt_stage_{hashlib.sha256(key.encode()).hexdigest()[:16]}_"
        self._name = Identifier(self._schema, f"{self._prefix}{token}_{secrets.token_hex(4)}")

    def create(self, db: Connection, every_column_has_a_place: bool) -> None:
        """The columns have the table's types, so that COPY parses and checks the values, in parallel."""
        missing = [name for name in self._columns.names if name not in self._target_types]
        if missing and every_column_has_a_place:
            raise ValueError(
                f"the table {self._table} has no columns {missing}, but {list(self._target_types)}"
            )
        definitions: list[Composable] = [SQL("attempt bigint")]
        for number, field in enumerate(self._columns):
            own_type = postgres_type(field)
            staged = "json" if is_nested(field.dataType) else self._target_types.get(field.name, own_type)
            # A type's name is the server's own text, with its quotes.
            definitions.append(SQL("{} {}").format(Identifier(f"c{number}"), SQL(staged)))
        create = SQL("CREATE UNLOGGED TABLE {} ({}) WITH (autovacuum_enabled = off)")
        db.execute(create.format(self._name, SQL(", ").join(definitions)))

    def copy_statement(self) -> Composed:
        return SQL("COPY {} FROM STDIN (FORMAT csv)").format(self._name)

    def _values(self) -> Composable:
        values = []
        for number, field in enumerate(self._columns):
            value: Composable = Identifier(f"c{number}")
            wanted = self._target_types.get(field.name, "jsonb")
            if is_nested(field.dataType) and wanted in ("json", "jsonb"):
                value = SQL("{}::{}").format(value, SQL(wanted))
            elif is_nested(field.dataType):
                # This turns JSON into arrays and composite types.
                convert = SQL("(SELECT v FROM json_to_record(json_build_object('v', {})) AS r (v {}))")
                value = convert.format(value, SQL(wanted))
            values.append(SQL("{} AS {}").format(value, Identifier(field.name)))
        return SQL(", ").join(values)

    def publish(self, db: Connection, attempts: dict[int, int], merge: str | None) -> None:
        """attempts has the count of rows of each attempt that Spark accepted."""
        winners = SQL("{} WHERE attempt = ANY ({}::bigint[])").format(self._name, Literal(list(attempts)))
        [(count,)] = db.execute(SQL("SELECT count(*) FROM {}").format(winners))
        if count != sum(attempts.values()):
            raise RuntimeError(
                f"{count} of the batch's {sum(attempts.values())} rows are in the staging table, which a "
                "crash of the server empties. Nothing was committed: start the query again"
            )
        batch = SQL("SELECT {} FROM {}").format(self._values(), winners)
        if merge is None:
            names = SQL(", ").join(map(Identifier, self._columns.names))
            db.execute(SQL("INSERT INTO {} ({}) {}").format(self._target, names, batch))
        elif count:
            db.execute(SQL("CREATE TEMPORARY VIEW batch AS {}").format(batch))
            db.execute(merge)
            db.execute("DROP VIEW pg_temp.batch")

    def drop_finished(self, db: Connection) -> None:
        """Drops this table and those of earlier drivers, but for one that a slow task still writes to."""
        query = (
            "SELECT tablename FROM pg_catalog.pg_tables WHERE schemaname = %s AND starts_with(tablename, %s)"
        )
        for (name,) in rows(db, query, self._schema, self._prefix):
            parts = re.fullmatch(r"(\d+)_[0-9a-f]{8}", name.removeprefix(self._prefix))
            if parts and int(parts[1]) <= self._token:
                try:
                    with db.transaction():
                        db.execute("SET LOCAL lock_timeout = '10ms'")
                        db.execute(SQL("DROP TABLE IF EXISTS {}").format(Identifier(self._schema, name)))
                except psycopg.errors.LockNotAvailable:
                    pass
