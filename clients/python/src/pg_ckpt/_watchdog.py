"""A deadline for connections that go silent while TCP stays up, as behind a hung proxy."""

import socket
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg

from ._retry import log

_SHORTEST_DEADLINE = 1.0


class Watched:
    """What a connection tells its watchdog."""

    pgconn: Any
    waits = 0  # odd while it waits for the server
    transaction_id: str | None = None
    ended: threading.Event | None = None

    def watch(self, seconds: float, is_working: Callable[[int, str | None], bool] | None) -> None:
        """Breaks a wait of about that long, unless is_working says that the server is still at it."""
        self.ended = threading.Event()
        # The thread has its own descriptor, since libpq may close its one at any time.
        line = socket.socket(fileno=socket.dup(self.pgconn.socket))
        arguments = (weakref.ref(self), self.ended, line, self.pgconn.backend_pid, seconds, is_working)
        weakref.finalize(self, self.ended.set)
        threading.Thread(target=_watch, args=arguments, name="ckpt watchdog", daemon=True).start()

    def unwatch(self) -> None:
        if self.ended:
            self.ended.set()


def _watch(
    reference: "weakref.ref[Watched]",
    ended: threading.Event,
    line: socket.socket,
    pid: int,
    seconds: float,
    is_working: Callable[[int, str | None], bool] | None,
) -> None:
    seen = silences = 0
    with line:
        while not ended.wait(max(seconds, _SHORTEST_DEADLINE) / 2):
            waits = getattr(reference(), "waits", 0)
            silent = waits % 2 and waits == seen
            if silent and is_working:
                silent = not is_working(pid, getattr(reference(), "transaction_id", None))
            # Twice, because the server may have finished just before it was asked.
            seen, silences = waits, silences + 1 if silent else 0
            if silences >= 2 and getattr(reference(), "waits", 0) == seen:
                log.warning("the database has gone silent, so its connection is closed")
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)
                return


class WatchedConnection(Watched, psycopg.Connection[Any]):
    def wait(self, *arguments: Any, **options: Any) -> Any:
        self.waits += 1
        try:
            return psycopg.Connection.wait(self, *arguments, **options)
        finally:
            self.waits += 1

    def close(self) -> None:
        self.unwatch()
        super().close()


class WatchedAsyncConnection(Watched, psycopg.AsyncConnection[Any]):
    async def wait(self, *arguments: Any, **options: Any) -> Any:
        self.waits += 1
        try:
            return await psycopg.AsyncConnection.wait(self, *arguments, **options)
        finally:
            self.waits += 1

    async def close(self) -> None:
        self.unwatch()
        await super().close()
