"""Transactions on SQLAlchemy's sessions and connections, with any of its PostgreSQL drivers."""

import itertools
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

import psycopg
from sqlalchemy import Connection, TextClause, event, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.orm import Session, scoped_session

from ._errors import Error
from ._links import ALREADY_OPEN, ENDED, Link, Row, TransactionEnded
from ._retry import state_of
from ._runtimes import wrong_connection

T = TypeVar("T")


def link_to(db: Any, is_async: bool) -> Link:
    target = db() if isinstance(db, scoped_session) or hasattr(db, "session_factory") else db
    inner = getattr(target, "sync_session", None) or getattr(target, "sync_connection", None) or target
    if not isinstance(inner, Session | Connection) or is_async == (inner is target):
        raise wrong_connection(db, is_async)
    return _AlchemyLink(target, inner)


@lru_cache
def _statement(query: str) -> TextClause:
    numbers = itertools.count()
    return text(re.sub("%s", lambda _: f"CAST(:p{next(numbers)} AS text)", query))


def _own_error(error: BaseException | None) -> Error | None:
    """ckpt's class for an error that SQLAlchemy has wrapped."""
    if not isinstance(error, DBAPIError) or not (state := state_of(error)).startswith("KP"):
        return None
    if isinstance(error.orig, Error):
        return error.orig
    own = psycopg.errors.lookup(state)(str(error.orig))
    assert isinstance(own, Error)
    # psycopg2 has the fields in diag. SQLAlchemy wraps asyncpg's error once more.
    fields = getattr(error.orig, "diag", None) or getattr(error.orig, "__cause__", None)
    own._key = getattr(fields, "constraint_name", None)
    return own


def _refuse_commit(connection: Connection) -> None:
    # SQLAlchemy sends no ROLLBACK after a commit that failed.
    connection.invalidate()
    raise TransactionEnded(ENDED)


class _AlchemyLink(Link):
    def __init__(self, db: Any, inner: Session | Connection) -> None:
        self.db, self._inner = db, inner
        self._connection: Connection | None = None

    async def _run(self, action: Callable[[], T]) -> T:
        try:
            result: T = action() if self.db is self._inner else await self.db.run_sync(lambda _: action())
        except DBAPIError as error:
            if own := _own_error(error):
                raise own from None
            raise
        except OSError as error:  # asyncpg's, for a server that is down
            raise psycopg.OperationalError(f"the connection failed: {error!r}") from error
        return result

    def _connect(self) -> Connection:
        return self._inner.connection() if isinstance(self._inner, Session) else self._inner

    def _row(self, query: str, parameters: tuple[str | None, ...]) -> Row | None:
        named = {f"p{number}": parameter for number, parameter in enumerate(parameters)}
        connection = self._connect()
        try:
            row = connection.execute(_statement(query), named).first()
        except DBAPIError as error:
            self._replace_after(error, connection)
            raise
        return None if row is None else tuple(row)

    @staticmethod
    def _replace_after(error: BaseException, connection: Connection) -> None:
        """The connection may have an outdated library, so the pool must not hand it out again."""
        if state_of(error).startswith("57") and not connection.closed:
            connection.invalidate()

    async def row(self, query: str, *parameters: str | None) -> Row | None:
        return await self._run(lambda: self._row(query, parameters))

    async def read(self, query: str, *parameters: str | None) -> Row | None:
        if self._inner.in_transaction():
            return await self.row(query, *parameters)
        try:
            row = await self.row(query, *parameters)
        except BaseException:
            await self._run(self._inner.rollback)
            raise
        await self._run(self._inner.commit)
        return row

    async def begin(self) -> None:
        await self._run(self._begin)

    def _begin(self) -> None:
        if self._inner.in_transaction():
            raise psycopg.ProgrammingError(ALREADY_OPEN)
        self._transaction = self._inner.begin()
        try:
            connection = self._connect()
            if getattr(connection.connection.dbapi_connection, "autocommit", False):
                raise psycopg.ProgrammingError(
                    "with the isolation level AUTOCOMMIT, the position would commit without its rows"
                )
        except BaseException:
            self._inner.rollback()
            raise
        self._connection = connection
        event.listen(connection, "commit", _refuse_commit)

    async def prepare_commit(self) -> bool:
        if self._inner.get_transaction() is not self._transaction:
            raise TransactionEnded(ENDED)
        if isinstance(self._inner, Session):
            await self._run(self._inner.flush)
        return False

    async def begin_savepoint(self) -> None:
        self._savepoint = await self._run(self._inner.begin_nested)

    async def end_savepoint(self, keep: bool) -> None:
        if self._inner.get_transaction() is not self._transaction:
            raise TransactionEnded(ENDED)
        await self._run(self._savepoint.commit if keep else self._savepoint.rollback)

    async def end(self, error: BaseException | None) -> None:
        await self._run(lambda: self._end(error))
        if own := _own_error(error):
            raise own from None

    def _end(self, error: BaseException | None) -> None:
        assert self._connection
        event.remove(self._connection, "commit", _refuse_commit)
        try:
            if error is None:
                self._inner.commit()
            else:
                self._replace_after(error, self._connection)
        finally:
            # After a commit that failed too, so that the session can be used again.
            with suppress(SQLAlchemyError):
                self._inner.rollback()

    async def close(self) -> None:
        with suppress(SQLAlchemyError, psycopg.Error):
            await self._run(self._inner.close)
