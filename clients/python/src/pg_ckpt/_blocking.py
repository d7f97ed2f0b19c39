"""The logic is written once, as coroutines. On blocking connections they never suspend, and need no loop."""

from collections.abc import Awaitable
from contextlib import AbstractAsyncContextManager
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def finish(work: Awaitable[T]) -> T:
    try:
        work.__await__().send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise TypeError("this connection is for asyncio: use pg_ckpt.aio")


class Blocking(Generic[T]):
    """An async context manager as a plain one."""

    def __init__(self, manager: AbstractAsyncContextManager[T]) -> None:
        self._manager = manager

    def __enter__(self) -> T:
        return finish(self._manager.__aenter__())

    def __exit__(self, *exception: Any) -> None:
        finish(self._manager.__aexit__(*exception))
