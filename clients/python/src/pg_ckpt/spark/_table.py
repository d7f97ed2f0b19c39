"""The table that a DataFrame goes to, and the statements that write its rows in the caller's transaction."""

from psycopg import generators
from psycopg.sql import SQL, Composable, Identifier
from pyspark.sql.types import StructField, StructType

from .._database import Connection, rows
from ._columns import csv_of, is_nested, postgres_type
from ._fit import Type, columns_of, require_fit, require_times_fit
from ._rows import Rows

# COPY refuses views and row security, passes over rules, and overwrites a column that is always generated.
_DESCRIBE = """
    SELECT c.oid, nspname, relname, relkind IN ('r', 'p') AND NOT relrowsecurity AND NOT relhasrules
           AND NOT EXISTS (SELECT FROM pg_catalog.pg_attribute
                           WHERE attrelid = c.oid AND attidentity = 'a' AND attname = ANY (%s::name[]))
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE c.oid = %s::text::regclass
"""

_WAITING = Identifier("pg_temp", "ckpt_rows")


class Table:
    def __init__(self, db: Connection, table: str, schema: StructType, merge: str | None = None) -> None:
        """Raises unless the table has room for all that the schema can hold."""
        [(oid, namespace, name, self._copy_acts_as_insert)] = rows(db, _DESCRIBE, schema.names, table)
        self.name = Identifier(namespace, name).as_string(db)
        self._db, self._merge = db, merge
        types = columns_of(db, oid)
        if merge is None and (missing := [name for name in schema.names if name not in types]):
            raise ValueError(f"the table {table} has no columns {missing}, but {list(types)}")
        self._columns: list[tuple[StructField, Type]] = []
        for field in schema:
            own = postgres_type(field)
            self._columns.append((field, column := types.get(field.name, Type(own, own))))
            require_fit(field, column)

    def write(self, batch: Rows) -> None:
        if not batch:
            return
        db, names = self._db, SQL(", ").join(Identifier(field.name) for field, _ in self._columns)
        converts = any(_needs_conversion(*column) for column in self._columns)
        if self._merge is None and self._copy_acts_as_insert and not converts:
            self._copy(batch, SQL("{} ({})").format(SQL(self.name), names))
            return
        query = self._set_aside(batch)
        if self._merge is None:
            db.execute(SQL("INSERT INTO {} ({}) {}").format(SQL(self.name), names, query))
        else:
            db.execute(SQL("CREATE TEMPORARY VIEW batch AS {}").format(query))
            db.execute(self._merge)
            db.execute("DROP VIEW pg_temp.batch")

    def _set_aside(self, batch: Rows) -> Composable:
        """Copies the rows to a temporary table, and returns a query for them in their columns' types."""
        definitions, values = [], []
        for number, (field, column) in enumerate(self._columns):
            name, wanted = Identifier(f"c{number}"), SQL(column.name)
            value: Composable = name
            if _needs_conversion(field, column):
                convert = SQL("(SELECT v FROM json_to_record(json_build_object('v', {})) AS r (v {}))")
                value, wanted = convert.format(name, wanted), SQL("json")
            definitions.append(SQL("{} {}").format(name, wanted))
            values.append(SQL("{} AS {}").format(value, Identifier(field.name)))
        create = SQL("CREATE TEMPORARY TABLE {} ({}) ON COMMIT DROP")
        self._db.execute(create.format(_WAITING, SQL(", ").join(definitions)))
        self._copy(batch, _WAITING)
        return SQL("SELECT {} FROM {}").format(SQL(", ").join(values), _WAITING)

    def _copy(self, batch: Rows, target: Composable) -> None:
        with self._db.cursor().copy(SQL("COPY {} FROM STDIN (FORMAT csv)").format(target)) as copy:
            for piece in batch:
                for (field, column), values in zip(self._columns, piece.columns):
                    require_times_fit(field, column, values)
                text = csv_of(piece)
                # Else libpq would hold all that the server has not yet taken.
                self._db.wait(generators.send(self._db.pgconn))
                copy.write(text)


def _needs_conversion(field: StructField, column: Type) -> bool:
    """A nested value comes as JSON, which COPY does not read as an array or a composite."""
    return is_nested(field.dataType) and column.base not in ("json", "jsonb")
