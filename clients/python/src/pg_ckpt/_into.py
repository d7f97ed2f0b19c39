"""The ready write, on ckpt.ingest."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

import psycopg
from psycopg.adapt import Dumper
from psycopg.pq import Format
from psycopg.rows import tuple_row

from ._blocking import finish
from ._records import values_of

# The key of the batch that a user's own write is writing.
writing_key: ContextVar[str] = ContextVar("pg_ckpt.writing_key")

_INGEST = (
    "SELECT rejected FROM ckpt.ingest(%s, %s::text::regclass, %b, string_to_array(%s, E'\\n'), "
    "%s, %s, %s, %s::bigint)"
)

# An array holds at most 1 GB, and both sides keep copies of it.
_CALL_BYTES = 32 << 20

_BYTEA = psycopg.postgres.types["bytea"]
_length = struct.Struct("!i").pack


@dataclass
class _ByteaArray:
    values: list[Any]


class _ByteaArrayDumper(Dumper):
    """psycopg's own takes several steps in Python for each element."""

    format, oid = Format.BINARY, _BYTEA.array_oid

    def dump(self, array: _ByteaArray) -> bytes:
        values = array.values
        parts = [struct.pack("!5i", 1, 0, _BYTEA.oid, len(values), 1)] * (2 * len(values) + 1)
        if None in values:
            parts[1::2] = [_length(-1 if value is None else len(value)) for value in values]
            parts[2::2] = [value or b"" for value in values]
        else:
            parts[1::2], parts[2::2] = map(_length, map(len, values)), values
        return b"".join(parts)


def _calls(values: list[bytes | None], start: int, end: int) -> Iterator[slice]:
    if end - start > 1 and sum(map(len, filter(None, values[start:end]))) > _CALL_BYTES:
        yield from _calls(values, start, (start + end) // 2)
        yield from _calls(values, (start + end) // 2, end)
    elif end > start:
        yield slice(start, end)


def records_of(batch: Any) -> list[Any]:
    if isinstance(batch, str | bytes | bytearray | memoryview | Mapping) or not isinstance(batch, Iterable):
        raise TypeError(f"into takes a batch that is a list of records, and not {type(batch).__name__}")
    return batch if isinstance(batch, list) else list(batch)


@dataclass(frozen=True)
class Into:
    table: str
    doc_column: str | None
    on_conflict: str
    extra_fields: str

    def __call__(self, db: Any, batch: Iterable[Any]) -> Any:
        """As part of a user's own write. It raises for a bad record, which the caller then looks for."""
        if (key := writing_key.get(None)) is None:
            raise TypeError("into is a write for load and consume: elsewhere, call ckpt.ingest in SQL")
        work = self.ingest(db, key, records_of(batch), None, 0)
        return work if isinstance(db, psycopg.AsyncConnection) else finish(work)

    async def ingest(
        self, db: Any, key: str, records: list[Any], origins: list[str] | None, max_rejects: int
    ) -> int:
        """Returns how many records it has set aside."""
        if not isinstance(db, psycopg.Connection | psycopg.AsyncConnection):
            raise TypeError("into writes on a connection of psycopg, so it goes with no session")
        values, rejected = values_of(records), 0
        for part in _calls(values, 0, len(values)):
            arguments = (
                *(key, self.table, _ByteaArray(values[part]), origins and "\n".join(origins[part])),
                *(self.doc_column, self.on_conflict, self.extra_fields, max_rejects - rejected),
            )
            rejected += await _call(db, arguments)
        return rejected


async def _call(
    db: psycopg.Connection[Any] | psycopg.AsyncConnection[Any], arguments: tuple[Any, ...]
) -> int:
    cursor = db.cursor(row_factory=tuple_row)
    cursor.adapters.register_dumper(_ByteaArray, _ByteaArrayDumper)
    if isinstance(cursor, psycopg.AsyncCursor):
        [(rejected,)] = await (await cursor.execute(_INGEST, arguments)).fetchall()
    else:
        [(rejected,)] = cursor.execute(_INGEST, arguments).fetchall()
    return int(rejected)


def into(
    table: str,
    doc_column: str | None = None,
    on_conflict: Literal["reject", "ignore", "update"] = "reject",
    extra_fields: Literal["reject", "ignore"] = "reject",
) -> Into:
    """A write for load, aio.load and consume. Its records are JSON, as bytes, strings or Kafka messages.

    table is spelled as in SQL. A record's fields go to the columns of their names, or the whole record goes
    to doc_column. on_conflict is for a duplicate key, and extra_fields for a field without a column.
    """
    if on_conflict not in ("reject", "ignore", "update"):
        raise ValueError(f"on_conflict must be reject, ignore or update, and is {on_conflict!r}")
    if extra_fields not in ("reject", "ignore"):
        raise ValueError(f"extra_fields must be reject or ignore, and is {extra_fields!r}")
    return Into(table, doc_column, on_conflict, extra_fields)
