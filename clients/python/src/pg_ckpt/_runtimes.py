"""All that differs between a blocking program and one on asyncio."""

import asyncio
import inspect
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, Callable
from datetime import timedelta
from typing import Any

import psycopg

from ._database import connect, connect_async
from ._links import AsyncLink, BlockingLink, Link

END: Any = object()


class Runtime(ABC):
    @abstractmethod
    async def connect(self, dsn: str, deadline: timedelta) -> Link:
        ...

    @abstractmethod
    def link(self, db: Any) -> Link:
        """For a connection or a session of the user's."""

    @abstractmethod
    async def sleep(self, seconds: float) -> None:
        ...

    @abstractmethod
    async def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Calls one of the user's functions."""

    @abstractmethod
    def iterate(self, items: Any) -> Any:
        ...

    @abstractmethod
    async def next(self, items: Any) -> Any:
        """END after the last."""

    async def close(self, items: Any) -> None:
        """Lets a generator clean up before it is called again."""
        if inspect.isgenerator(items):
            items.close()
        elif inspect.isasyncgen(items):
            await items.aclose()

    def _sqlalchemy_link(self, db: Any, is_async: bool) -> Link:
        if not any(base.__module__.startswith("sqlalchemy.") for base in type(db).__mro__):
            raise wrong_connection(db, is_async)
        from ._sqlalchemy_link import link_to

        return link_to(db, is_async)


def wrong_connection(db: object, is_async: bool) -> TypeError:
    own, other, prefix = ("pg_ckpt.aio", "pg_ckpt", "Async") if is_async else ("pg_ckpt", "pg_ckpt.aio", "")
    return TypeError(
        f"{own} works on psycopg's {prefix}Connection and SQLAlchemy's {prefix}Session or "
        f"{prefix}Connection, and not on {type(db).__name__}: see also {other}"
    )


class BlockingRuntime(Runtime):
    async def connect(self, dsn: str, deadline: timedelta) -> Link:
        return BlockingLink(connect(dsn, deadline))

    def link(self, db: Any) -> Link:
        return BlockingLink(db) if isinstance(db, psycopg.Connection) else self._sqlalchemy_link(db, False)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        return function(*arguments)

    def iterate(self, items: Any) -> Any:
        return iter(items)

    async def next(self, items: Any) -> Any:
        return next(items, END)


class AsyncRuntime(Runtime):
    async def connect(self, dsn: str, deadline: timedelta) -> Link:
        return AsyncLink(await connect_async(dsn, deadline))

    def link(self, db: Any) -> Link:
        return AsyncLink(db) if isinstance(db, psycopg.AsyncConnection) else self._sqlalchemy_link(db, True)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        result = function(*arguments)
        return await result if inspect.isawaitable(result) else result

    def iterate(self, items: Any) -> Any:
        return aiter(items) if isinstance(items, AsyncIterable) else iter(items)

    async def next(self, items: Any) -> Any:
        return await anext(items, END) if hasattr(items, "__anext__") else next(items, END)
