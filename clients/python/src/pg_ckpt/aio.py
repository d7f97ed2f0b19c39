"""Lease and load for asyncio, on psycopg's AsyncConnection or SQLAlchemy's AsyncSession."""

import asyncio
import inspect
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager
from datetime import timedelta
from typing import Any, Self, TypeVar, cast

from ._into import Into
from ._lease import BaseLease, Bookmark
from ._loader import Counts, Loader
from ._runtimes import AsyncRuntime
from ._signals import is_awaited, on_sigterm, terminated

__all__ = ["Lease", "load"]

Batch = TypeVar("Batch")


class Lease(BaseLease):
    """pg_ckpt.Lease, for async with. Its blocks are for async with too, and its other calls are awaited."""

    _runtime = AsyncRuntime()

    async def __aenter__(self) -> Self:
        await self._acquire()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._release()

    async def cursor(self, db: Any) -> int:
        return await self._cursor(self._runtime.link(db))

    async def watermark(self, db: Any) -> Any:
        return await self._watermark(self._runtime.link(db))

    async def bookmark(self, db: Any, owner: str, version: int) -> Bookmark:
        return await self._bookmark(self._runtime.link(db), owner, version)

    def transaction(self, db: Any) -> AbstractAsyncContextManager[object]:
        return self._transaction(self._runtime.link(db))

    def advance(
        self, db: Any, expected: int, position: int, *, digest: bytes | None = None
    ) -> AbstractAsyncContextManager[object]:
        return self._advance(self._runtime.link(db), expected, position, digest)

    def advance_watermark(
        self, db: Any, expected: object, watermark: object
    ) -> AbstractAsyncContextManager[object]:
        return self._advance_watermark(self._runtime.link(db), expected, watermark)

    def advance_bookmark(
        self, db: Any, owner: str, version: int, expected_revision: int, data: object
    ) -> AbstractAsyncContextManager[int]:
        return self._advance_bookmark(self._runtime.link(db), owner, version, expected_revision, data)

    async def report(self, *, source_end: int | None = None, error: BaseException | None = None) -> None:
        await self._report(source_end, error)


async def load(
    dsn: str,
    key: str,
    read: Callable[[Any], AsyncIterable[tuple[Any, Batch]] | Iterable[tuple[Any, Batch]]],
    write: Callable[[Any, Batch], Awaitable[object]],
    *,
    holder: str | None = None,
    ttl: float | timedelta = 30,
    source: str | None = None,
    wait: bool | float = True,
    watermark: bool = False,
    bookmark: tuple[str, int] | None = None,
    source_end: Callable[[], Awaitable[int] | int] | None = None,
    session: Callable[[], Any] | None = None,
    max_rejects: int = 0,
) -> Counts:
    """pg_ckpt.load, where read may be an async generator and write is async.

    Cancelling it rolls the open batch back and releases the lease. So does SIGTERM, after which
    asyncio.run raises SystemExit(143).
    """
    lease = Lease(dsn, key, holder=holder, ttl=ttl, source=source, wait=wait)
    loader = Loader(lease, read, _awaited(write), watermark, bookmark, source_end, session, max_rejects)
    loop, task, signalled = asyncio.get_running_loop(), asyncio.current_task(), asyncio.Event()
    assert task

    def cancel() -> None:
        signalled.set()
        loop.call_soon_threadsafe(task.cancel)

    try:
        with on_sigterm(cancel):
            return await loader.run()
    finally:
        if signalled.is_set():
            # The exit stops the loop, so it is left to the last load to have released its lease. It comes
            # from a callback, since asyncio would log it as a task's error.
            if not is_awaited():
                loop.call_soon(_exit)
            await loop.create_future()


def _exit() -> None:
    raise terminated()


def _awaited(write: Callable[[Any, Batch], Awaitable[object]]) -> Callable[[Any, Batch], Awaitable[object]]:
    """A plain function would leave its statements unawaited, and the position would move without them."""
    if isinstance(write, Into):
        return cast(Callable[[Any, Batch], Awaitable[object]], write)

    def checked(db: Any, batch: Batch) -> Awaitable[object]:
        if not inspect.isawaitable(writes := write(db, batch)):
            raise TypeError("the write of pg_ckpt.aio.load must be async")
        return writes

    return checked
