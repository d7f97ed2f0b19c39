"""The package's own connections, and the calls that every client makes on them."""

import inspect
import re
import traceback
from datetime import timedelta
from functools import partial
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import tuple_row

from ._blocking import Blocking, finish
from ._errors import NotInstalled
from ._links import BlockingLink, Guarded, Link, milliseconds
from ._retry import log, mark_first_login
from ._watchdog import WatchedAsyncConnection, WatchedConnection

Connection = psycopg.Connection[Any]

DEFAULT_TTL = timedelta(seconds=30)

# A release or a report must not hold up an exit.
SHORT_WAIT = timedelta(seconds=2)

_DEFAULTS = {
    "fallback_application_name": "pg_ckpt",
    "client_encoding": "UTF8",
    "keepalives_idle": "10",
    "tcp_user_timeout": "60000",
}

# The connection strings that have worked in this process. A failure of one of these is an outage.
_proven: set[str] = set()


def _options(dsn: str, deadline: timedelta) -> dict[str, Any]:
    given = conninfo_to_dict(re.sub(r"^postgresql\+\w+://", "postgresql://", dsn))  # SQLAlchemy's spelling
    timeout = {"connect_timeout": "2" if deadline == SHORT_WAIT else "10"}
    # A pooler in transaction mode may not keep prepared statements.
    return {**_DEFAULTS, **timeout, **given, "autocommit": True, "prepare_threshold": None}


def _note_failure(dsn: str, error: psycopg.Error) -> None:
    if dsn not in _proven:
        mark_first_login(error)


def _open(dsn: str, deadline: timedelta) -> WatchedConnection:
    try:
        db = WatchedConnection.connect(**_options(dsn, deadline))
    except psycopg.Error as error:
        _note_failure(dsn, error)
        raise
    _proven.add(dsn)
    return db


def connect(dsn: str, deadline: timedelta = DEFAULT_TTL) -> Connection:
    """A wait of about the deadline breaks the connection, unless the server is still working."""
    db = _open(dsn, deadline)
    db.watch(deadline.total_seconds(), partial(_is_working, dsn))
    return db


async def connect_async(dsn: str, deadline: timedelta) -> psycopg.AsyncConnection[Any]:
    try:
        db = await WatchedAsyncConnection.connect(**_options(dsn, deadline))
    except psycopg.Error as error:
        _note_failure(dsn, error)
        raise
    _proven.add(dsn)
    db.watch(deadline.total_seconds(), partial(_is_working, dsn))
    return db


def _is_working(dsn: str, pid: int, transaction_id: str | None) -> bool:
    """Behind a pooler only the transaction's id finds the backend."""
    query = (
        "SELECT FROM pg_catalog.pg_stat_activity WHERE (pid = %s OR backend_xid = %s::xid8::xid) "
        "AND wait_event_type IS DISTINCT FROM 'Client'"
    )
    try:
        with _open(dsn, DEFAULT_TTL) as db:
            db.watch(SHORT_WAIT.total_seconds(), None)
            return db.execute(query, (pid, transaction_id)).rowcount > 0
    except psycopg.Error as error:
        # A server that has no connection to spare is alive.
        return bool(re.search("too many|connection slots", str(error)))


async def settle_in(link: Link) -> None:
    """Readies a connection for many batches. A pooler makes up the process id that it tells at login."""
    await require_on(link)
    if await link.row("SELECT pg_backend_pid()") == (link.db.info.backend_pid,):
        link.db.prepare_threshold = 5


def rows(db: Connection, query: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Runs a query, whatever row and cursor factories the connection's owner has set."""
    with psycopg.Cursor(db, row_factory=tuple_row) as cursor:
        return cursor.execute(query, parameters).fetchall()


async def require_on(link: Link) -> None:
    """Raises NotInstalled, or 57000 while an update is pending, when a newer function would be unknown."""
    try:
        await link.row("SELECT ckpt.has_access('', 'read')")
    except (psycopg.errors.InvalidSchemaName, psycopg.errors.UndefinedFunction):
        raise NotInstalled(
            f'the database "{link.db.info.dbname}" lacks the extension ckpt: '
            "run CREATE EXTENSION ckpt CASCADE there"
        ) from None


def require(db: Connection) -> None:
    finish(require_on(BlockingLink(db)))


def as_text(number: object) -> str | None:
    return None if number is None else str(number)


def text_of(error: BaseException) -> str:
    """It may quote a record, whose bytes need not be text."""
    lines = "".join(traceback.format_exception_only(error)).strip()
    return lines.replace("\0", " ").encode(errors="replace").decode()


async def report_on(
    link: Link, key: str, token: int | None, source_end: int | None, error: BaseException | None
) -> None:
    text = None if error is None else text_of(error)
    call = "SELECT ckpt.status_report(%s, %s::numeric, %s::numeric, %s)::text"
    await link.read(call, key, as_text(token), as_text(source_end), text)


def report(
    dsn: str,
    key: str,
    token: int | None,
    *,
    source_end: int | None = None,
    error: BaseException | None = None,
) -> bool:
    """Tells ckpt.status, on a connection of its own. A failure is only logged. False for an outage."""
    try:
        with connect(dsn, SHORT_WAIT) as db:
            finish(report_on(BlockingLink(db), key, token, source_end, error))
    except psycopg.Error as failure:
        log.info("the status of %s was not reported: %s", key, failure)
        return not isinstance(failure, psycopg.OperationalError)
    return True


async def release(link: Link, tokens: dict[str, int]) -> None:
    async with Guarded(link, SHORT_WAIT, "set_config('lock_timeout', %s, true)", milliseconds(SHORT_WAIT)):
        for key in sorted(tokens):
            await link.row("SELECT ckpt.lease_release(%s, %s::numeric)", key, str(tokens[key]))


def interval(ttl: float | timedelta) -> timedelta:
    span = ttl if isinstance(ttl, timedelta) else timedelta(seconds=ttl)
    if span < timedelta(milliseconds=1):
        raise ValueError(f"ttl must be at least a millisecond, and is {ttl}")
    return span


def guarded(db: Connection, ttl: timedelta, call: str, *parameters: object) -> Blocking[Any]:
    """A transaction that starts with this call, gives its result, and commits or raises."""
    return Blocking(Guarded(BlockingLink(db), ttl, call, *parameters))


def check_written(result: object) -> None:
    if result is None:
        return
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError(
            "write must do its writes before it returns, so it cannot be a generator, or async outside "
            "pg_ckpt.aio"
        )


def cursor_of(db: Connection, key: str) -> int:
    found = rows(db, "SELECT checkpoint_id FROM ckpt.cursor_get(%s)", key)
    return int(found[0][0]) if found else 0
