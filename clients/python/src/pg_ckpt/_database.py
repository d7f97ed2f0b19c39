"""Connections, and the transaction that every guarded write runs in."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from ._errors import NotInstalled
from ._retry import log

Connection = psycopg.Connection[Any]

_DEFAULTS = {
    "fallback_application_name": "pg_ckpt",
    "client_encoding": "UTF8",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "tcp_user_timeout": "60000",
}


def connect(dsn: str) -> Connection:
    options: dict[str, Any] = _DEFAULTS | conninfo_to_dict(dsn)
    # A pooler in transaction mode may not keep prepared statements.
    return psycopg.connect(autocommit=True, prepare_threshold=None, **options)


def prepare_unless_pooled(db: Connection) -> None:
    """A pooler makes up the process id that it tells its client at login."""
    if rows(db, "SELECT pg_backend_pid()") == [(db.info.backend_pid,)]:
        db.prepare_threshold = 5


def rows(db: Connection, query: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Runs a query, whatever row and cursor factories the connection's owner has set."""
    with psycopg.Cursor(db, row_factory=tuple_row) as cursor:
        return cursor.execute(query, parameters).fetchall()


def require(db: Connection) -> None:
    """Raises NotInstalled, or 57000 while an update is pending, when a newer function would be unknown."""
    try:
        rows(db, "SELECT ckpt.has_access('', 'read')")
    except (psycopg.errors.InvalidSchemaName, psycopg.errors.UndefinedFunction):
        raise NotInstalled(
            f'the database "{db.info.dbname}" lacks the extension ckpt: run CREATE EXTENSION ckpt CASCADE there'
        ) from None


def report(
    dsn: str, key: str, token: int | None, *, source_end: int | None = None, error: BaseException | None = None
) -> None:
    """Tells ckpt.status, on a connection of its own. A report that fails is only logged."""
    text = None if error is None else f"{type(error).__name__}: {error}"
    try:
        with connect(dsn) as db:
            rows(db, "SELECT ckpt.status_report(%s, %s, %s, %s)", key, token, source_end, text)
    except psycopg.Error as failure:
        log.info("the status of %s was not reported: %s", key, failure)


def interval(ttl: float | timedelta) -> timedelta:
    span = ttl if isinstance(ttl, timedelta) else timedelta(seconds=ttl)
    if span < timedelta(milliseconds=1):
        raise ValueError(f"ttl must be at least a millisecond, and is {ttl}")
    return span


def milliseconds(span: timedelta) -> str:
    """As a setting's value, which is a 32-bit integer."""
    return str(min(span // timedelta(milliseconds=1), 2**31 - 1))


@contextmanager
def guarded(db: Connection, ttl: timedelta, call: str, *parameters: object) -> Iterator[Any]:
    """A transaction that starts with this call, yields its result, and commits or raises.

    If the process freezes in it for ttl, the server ends it, so that a takeover can go on.
    """
    status = db.info.transaction_status
    if status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
        raise psycopg.ProgrammingError(
            "the connection is already in a transaction: commit or roll back first"
        )
    with db.transaction():
        query = f"SELECT set_config('idle_in_transaction_session_timeout', %s, true), {call}"
        [(*_, result)] = rows(db, query, milliseconds(ttl), *parameters)
        try:
            yield result
        except psycopg.Rollback as error:  # which psycopg would swallow
            raise psycopg.ProgrammingError("the writes rolled the batch back") from error
        # In both cases psycopg would report no error, and the batch would count as committed.
        if db.closed:
            raise psycopg.OperationalError("the connection was lost during the batch")
        if db.info.transaction_status != TransactionStatus.INTRANS:
            raise psycopg.ProgrammingError("the writes caught a database error, or ended the transaction")


def check_written(result: object) -> None:
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError("write must do its writes before it returns, so it cannot be async or a generator")


def cursor_of(db: Connection, key: str) -> int:
    found = rows(db, "SELECT checkpoint_id FROM ckpt.cursor_get(%s)", key)
    return int(found[0][0]) if found else 0
