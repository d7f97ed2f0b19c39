"""The table that records go into."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import psycopg
from psycopg import sql

from .._database import Connection, connect, require, rows
from ._files import BadFile
from ._output import Refusal, describe, note

_COLUMNS = """
WITH RECURSIVE typed (place, name, type) AS (
    SELECT attnum, attname::text, atttypid FROM pg_catalog.pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT place, name, typbasetype FROM typed JOIN pg_catalog.pg_type AS t ON t.oid = type
    WHERE typtype = 'd')
SELECT name, CASE WHEN typname IN ('json', 'jsonb') THEN 'json'
                  WHEN typname IN ('int2', 'int4', 'int8') THEN 'integer'
                  WHEN typname IN ('numeric', 'float4', 'float8', 'money') THEN 'number'
                  WHEN typname IN ('date', 'timestamp', 'timestamptz') THEN 'date'
                  WHEN typcategory = 'S' THEN 'text' ELSE 'other' END
FROM typed JOIN pg_catalog.pg_type AS t ON t.oid = type WHERE typtype <> 'd' ORDER BY place
"""

# PostgreSQL would read these by its setting DateStyle, or take seconds since 1970 for a far year.
_ANY_ORDER = r"\d\d?[-./ ]\d\d?[-./ ]\d\d"
_EPOCH = r"\d{9,13}(?:[^\dT ]|$)"


@dataclass(frozen=True)
class Destination:
    """What the user has said about the table."""

    table: str
    doc_column: str | None = None
    extra_fields: Literal["reject", "ignore"] = "reject"
    on_conflict: Literal["reject", "ignore", "update"] = "reject"
    dates: str | None = None


@contextmanager
def session(dsn: str) -> Iterator[Connection]:
    with connect(dsn) as db:
        require(db)
        db.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        yield db


@contextmanager
def as_usage() -> Iterator[None]:
    """An error in here is about an argument, though its SQLSTATE may be that of bad data."""
    try:
        yield
    except psycopg.DataError as error:
        raise Refusal(describe(error)) from None


class Target:
    """columns gives the sort of each column that a field can go to."""

    def __init__(self, db: Connection, key: str, destination: Destination) -> None:
        self.key, self.destination = key, destination
        self.ignores_extra_fields = destination.extra_fields == "ignore"
        with as_usage():
            self.name: str = rows(db, "SELECT %s::regclass::text", destination.table)[0][0]
            self.ingest_lines(db, b"", "", 1, 0)
        self.columns: dict[str, str] = {} if destination.doc_column else dict(rows(db, _COLUMNS, self.name))
        self._doubtful = _EPOCH if destination.dates else f"(?:{_ANY_ORDER}|{_EPOCH})"
        self._date_fields = [name for name, sort in self.columns.items() if sort == "date"]
        names = {json.dumps(name, ensure_ascii=a) for name in self._date_fields for a in (True, False)}
        self._doubtful_field = rf'(?:{"|".join(map(re.escape, names))})\s*:\s*"? *{self._doubtful}'

    def advise_guard(self, db: Connection) -> None:
        query = """SELECT FROM ckpt.guards WHERE target = %s::regclass
                   OR target IN (SELECT pg_catalog.pg_partition_ancestors(%s::regclass))"""
        if not rows(db, query, self.name, self.name):
            call = sql.SQL("CALL ckpt.table_guard({}, {});").format(self.name, self.key).as_string(db)
            note(
                f"{self.name} has no guard, so another program could load the same rows. To add one:\n{call}"
            )

    def order_dates(self, db: Connection) -> None:
        """For this transaction."""
        if self.destination.dates:
            rows(db, "SELECT pg_catalog.set_config('DateStyle', %s, true)", f"ISO, {self.destination.dates}")

    def check_dates(self, lines: bytes, line_of: Callable[[int], int | None]) -> None:
        """line_of gives the place in the file of each of these lines, which count from 0."""
        if not self._date_fields:
            return
        from ._scalars import has_match

        if not has_match(lines, self._doubtful_field):
            return
        for number, line in enumerate(lines.split(b"\n")):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue  # the server says what is wrong with it
            for field in self._date_fields if isinstance(record, dict) else ():
                value = str(record.get(field)).strip()
                if re.match(self._doubtful, value):
                    cure = "is a number: write it as a date"
                    if not re.match(_EPOCH, value):
                        cure = "needs --dates dmy or --dates mdy, to say which comes first"
                    raise BadFile(f'"{value[:60]}" in the column "{field}" {cure}', line_of(number))

    def _call(self, db: Connection, start: str, *arguments: object) -> tuple[int, int]:
        to = self.destination
        *records, max_rejects = arguments
        [(loaded, rejected)] = rows(
            db,
            f"SELECT * FROM ckpt.{start}, %s::text, %s, %s, %s::bigint)",
            *(self.key, self.name, *records, to.doc_column, to.on_conflict, to.extra_fields, max_rejects),
        )
        return loaded, rejected

    def ingest_lines(
        self, db: Connection, lines: bytes, origin: str, first: int, most: int
    ) -> tuple[int, int]:
        return self._call(db, "ingest_lines(%s, %s::regclass, %b, %s, %s::bigint", lines, origin, first, most)

    def ingest(
        self, db: Connection, records: Sequence[bytes | None], origins: Sequence[str | None], most: int
    ) -> tuple[int, int]:
        return self._call(db, "ingest(%s, %s::regclass, %b::bytea[], %s::text[]", records, origins, most)
