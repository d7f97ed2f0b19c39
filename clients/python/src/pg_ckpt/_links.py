"""One interface to the connections that a transaction can run on, and that transaction."""

import os
from abc import ABC, abstractmethod
from datetime import timedelta
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from ._watchdog import Watched

Row = tuple[Any, ...]

ALREADY_OPEN = "the connection is already in a transaction: commit or roll back first"
ENDED = "the writes committed or rolled back their transaction, which they must leave to ckpt"

# The server announces each change of this setting, and a local value ends with its transaction, on which it
# has no effect. So it shows without a further round trip that the transaction is still the same.
_MARK = "default_transaction_read_only"
_MARK_NAME = _MARK.encode()


class TransactionEnded(psycopg.ProgrammingError):
    """Part of the batch may have committed."""


class Link(ABC):
    """db is what the user writes on. Parameters are text or NULL, so that every driver sends them alike."""

    db: Any

    @abstractmethod
    async def row(self, query: str, *parameters: str | None) -> Row | None:
        """The first row."""

    @abstractmethod
    async def begin(self) -> None:
        ...

    @abstractmethod
    async def prepare_commit(self) -> bool:
        """Sends what is pending. True if the transaction is known to be the one that began."""

    @abstractmethod
    async def end(self, error: BaseException | None) -> None:
        """Commits, or after an error rolls back."""

    @abstractmethod
    async def begin_savepoint(self) -> None:
        ...

    @abstractmethod
    async def end_savepoint(self, keep: bool) -> None:
        ...

    @abstractmethod
    async def close(self) -> None:
        ...

    async def read(self, query: str, *parameters: str | None) -> Row | None:
        """As row, but leaves no transaction open that was not open before."""
        return await self.row(query, *parameters)

    async def keep_in_transactions(self) -> None:
        """Turns autocommit off for good, which spares each batch from doing so."""


class _PsycopgLink(Link):
    _can_mark = False  # known once this link has begun a transaction

    def _check_idle(self) -> None:
        pgconn = self.db.pgconn
        if pgconn.pipeline_status:
            raise psycopg.ProgrammingError(
                "the connection is in pipeline mode, where a refusal would come only after the writes: "
                "open db.pipeline() inside this block, and not around it"
            )
        if pgconn.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            raise psycopg.ProgrammingError(ALREADY_OPEN)
        self._can_mark = pgconn.parameter_status(_MARK_NAME) == b"off"

    async def prepare_commit(self) -> bool:
        # In these cases psycopg would report no error, and the batch would count as committed.
        status = self.db.pgconn.transaction_status
        if status == TransactionStatus.UNKNOWN:
            raise psycopg.OperationalError("the connection was lost during the batch")
        if status == TransactionStatus.INERROR:
            raise psycopg.ProgrammingError("the writes caught a database error, which ends the transaction")
        if status != TransactionStatus.INTRANS:
            raise TransactionEnded(ENDED)
        return bool(self._can_mark and self.db.pgconn.parameter_status(_MARK_NAME) == b"on")

    @abstractmethod
    async def _command(self, statements: str) -> None:
        ...

    async def begin_savepoint(self) -> None:
        await self._command("SAVEPOINT ckpt_records")

    async def end_savepoint(self, keep: bool) -> None:
        try:
            await self._command(f"{'' if keep else 'ROLLBACK TO ckpt_records; '}RELEASE ckpt_records")
        except psycopg.errors.InvalidSavepointSpecification:
            raise TransactionEnded(ENDED) from None

    def _is_idle(self) -> bool:
        return bool(self.db.pgconn.transaction_status == TransactionStatus.IDLE)


class BlockingLink(_PsycopgLink):
    def __init__(self, db: psycopg.Connection[Any]) -> None:
        self.db = db
        # Whatever row and cursor factories the connection's owner has set.
        self._cursor = psycopg.Cursor(db, row_factory=tuple_row)

    async def row(self, query: str, *parameters: str | None) -> Row | None:
        return self._cursor.execute(query, parameters).fetchone()

    async def _command(self, statements: str) -> None:
        self._cursor.execute(statements, prepare=False)

    async def read(self, query: str, *parameters: str | None) -> Row | None:
        if self.db.autocommit:
            return await self.row(query, *parameters)
        with self.db.transaction():
            return await self.row(query, *parameters)

    async def begin(self) -> None:
        self._check_idle()
        # With autocommit, what the writes send after a ROLLBACK of their own would commit.
        self._autocommit = self.db.autocommit
        if self._autocommit:
            self.db.autocommit = False
        self._block = self.db.transaction()
        self._block.__enter__()

    async def end(self, error: BaseException | None) -> None:
        try:
            self._block.__exit__(error and type(error), error, None)
        finally:
            if self._autocommit and self._is_idle():
                self.db.autocommit = True

    async def keep_in_transactions(self) -> None:
        self.db.autocommit = False

    async def close(self) -> None:
        self.db.close()


class AsyncLink(_PsycopgLink):
    def __init__(self, db: psycopg.AsyncConnection[Any]) -> None:
        self.db = db
        self._cursor = psycopg.AsyncCursor(db, row_factory=tuple_row)

    async def row(self, query: str, *parameters: str | None) -> Row | None:
        await self._cursor.execute(query, parameters)
        return await self._cursor.fetchone()

    async def _command(self, statements: str) -> None:
        await self._cursor.execute(statements, prepare=False)

    async def read(self, query: str, *parameters: str | None) -> Row | None:
        if self.db.autocommit:
            return await self.row(query, *parameters)
        async with self.db.transaction():
            return await self.row(query, *parameters)

    async def begin(self) -> None:
        self._check_idle()
        self._autocommit = self.db.autocommit
        if self._autocommit:
            await self.db.set_autocommit(False)
        self._block = self.db.transaction()
        await self._block.__aenter__()

    async def end(self, error: BaseException | None) -> None:
        try:
            await self._block.__aexit__(error and type(error), error, None)
        finally:
            if self._autocommit and self._is_idle():
                await self.db.set_autocommit(True)

    async def keep_in_transactions(self) -> None:
        await self.db.set_autocommit(False)

    async def close(self) -> None:
        await self.db.close()


def milliseconds(span: timedelta) -> str:
    """As a setting's value, which is a 32-bit integer."""
    return str(min(span // timedelta(milliseconds=1), 2**31 - 1))


@lru_cache
def _first_statement(ttl: timedelta, call: str) -> str:
    return (
        f"SELECT CASE WHEN set_config('idle_in_transaction_session_timeout', '{milliseconds(ttl)}', true) "
        f"|| set_config('{_MARK}', 'on', true) IS NOT NULL THEN pg_current_xact_id()::text END, {call}"
    )


class Guarded:
    """A transaction that starts with this call, gives its result, and commits or raises.

    If the process freezes in it for ttl, the server ends it, so that a takeover can go on.
    """

    def __init__(self, link: Link, ttl: timedelta, call: str, *parameters: Any) -> None:
        self._link, self._statement, self._parameters = link, _first_statement(ttl, call), parameters

    async def __aenter__(self) -> Any:
        link, self._process = self._link, os.getpid()
        await link.begin()
        try:
            row = await link.row(self._statement, *self._parameters)
        except BaseException as error:
            await link.end(error)
            raise
        assert row
        self._id = row[0]
        if isinstance(link.db, Watched):
            link.db.transaction_id = self._id
        return row[-1]

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        link = self._link
        if os.getpid() != self._process:  # a forked child shares its parent's socket
            _inherited.append(link)
            return
        if error is not None and not isinstance(error, psycopg.Rollback):
            return await link.end(error)
        try:
            if error is not None:  # psycopg would swallow it
                raise psycopg.ProgrammingError("the writes rolled the batch back") from error
            if not await link.prepare_commit():
                if await link.row("SELECT pg_current_xact_id_if_assigned()::text") != (self._id,):
                    raise TransactionEnded(ENDED)
        except BaseException as refusal:
            await link.end(refusal)
            raise
        await link.end(None)


# What a forked child must not let go of: psycopg rolls back a block that is collected while it is open.
_inherited: list[Link] = []
