"""The loop that reads, writes and retries, for both runtimes."""

import os
import time
from collections.abc import Awaitable, Callable, Mapping, Sized
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ._database import report_on, settle_in
from ._errors import Fenced, LeaseEnded
from ._lease import BaseLease
from ._links import Link
from ._positions import Bookmark, Cursor, Position, Watermark
from ._retry import Backoff, Failures, is_retryable, is_waited_out, log, state_of
from ._runtimes import END
from ._writer import Writer

T = TypeVar("T")

_REPORT_SECONDS = 10


@dataclass
class Counts:
    """What one load has committed. A batch that is no list, or the like, counts as one record."""

    batches: int = 0
    records: int = 0
    rejected: int = 0  # of those records


def _size_of(batch: object) -> int:
    if type(batch) is list or isinstance(batch, Sized) and not isinstance(batch, str | bytes | Mapping):
        return len(batch)
    return 1


class Loader:
    def __init__(
        self,
        lease: BaseLease,
        read: Callable[[Any], Any],
        write: Callable[[Any, Any], object],
        watermark: bool,
        bookmark: tuple[str, int] | None,
        source_end: Callable[[], Any] | None,
        session: Callable[[], Any] | None,
        max_rejects: int,
    ) -> None:
        if watermark and bookmark:
            raise ValueError("the position is a watermark or a bookmark, and not both")
        if source_end and (watermark or bookmark):
            raise ValueError("source_end is a cursor position, so it goes with no watermark or bookmark")
        self.position: Position = Watermark(lease) if watermark else Cursor(lease)
        if bookmark:
            self.position = Bookmark(lease, *bookmark)
        self.lease, self.runtime, self.read = lease, lease._runtime, read
        self.writer = Writer(self.runtime, write, lease.key, max_rejects)
        self.source_end, self.session = source_end, session
        self.backoff, self.failures, self.counts = Backoff(lease._ttl), Failures(), Counts()
        self.link: Link | None = None
        self.process, self.report_at = os.getpid(), 0.0
        self.reading = self.writing = False  # whose fault an error is
        self.unconfirmed: tuple[object, int, int] | None = None  # a position and counts, during its COMMIT

    async def run(self) -> Counts:
        await self.lease._acquire()
        try:
            while True:
                try:
                    await self.resume()
                    return self.counts
                except Exception as error:
                    await self.disconnect()
                    await self.recover(error)
        finally:
            await self.disconnect()
            await self.lease._release()

    async def recover(self, error: Exception) -> None:
        """Returns when it is time for another attempt."""
        if os.getpid() != self.process:
            raise error
        if isinstance(error, LeaseEnded) and error.key in (None, self.lease.key):
            # Only for this error. Otherwise the token outlives a connection, so that a takeover shows.
            log.warning("acquiring again after KP009: %s", error)
            self.lease._forget()
            return await self.lease._acquire()
        is_own_failure = self.reading or self.writing and not is_waited_out(error)
        try:
            if is_own_failure and is_retryable(error):
                self.failures.add(error, self.position.value, self.lease._ttl if self.writing else None)
            delay = self.backoff.delay_after(error)
        finally:
            if is_own_failure or not is_retryable(error):
                await self.lease._report(None, error)
        await self.runtime.sleep(delay)

    async def connect(self) -> Link:
        if self.session:
            self.link = self.runtime.link(self.session())
        else:
            self.link = await self.runtime.connect(self.lease._dsn, self.lease._ttl)
            await settle_in(self.link)
            await self.link.keep_in_transactions()
        return self.link

    async def disconnect(self) -> None:
        link, self.link = self.link, None
        if link and os.getpid() == self.process:
            await link.close()

    async def on_live_connection(self, action: Callable[[Link], Awaitable[T]]) -> T:
        """The server may have ended the connection while read was slow. What was read is still good."""
        assert self.link
        try:
            return await action(self.link)
        except Exception as error:
            if self.writing or not state_of(error).startswith(("08", "57P")):
                raise
            log.info("reconnecting after %s: %s", state_of(error), error)
        await self.disconnect()
        return await action(await self.connect())

    async def resume(self) -> None:
        self.reading = self.writing = False
        # Only the stored position knows whether a COMMIT that got no reply has landed.
        start = await self.position.read(await self.connect())
        if self.unconfirmed and self.position.is_at(self.unconfirmed[0]):
            self.count(*self.unconfirmed[1:])
        self.unconfirmed = None

        self.reading = True
        batches = self.runtime.iterate(await self.runtime.call(self.read, start))
        try:
            while True:
                if self.source_end and time.monotonic() >= self.report_at:
                    await self.lease._report(await self.runtime.call(self.source_end), None)
                    self.report_at = time.monotonic() + _REPORT_SECONDS
                if (item := await self.runtime.next(batches)) is END:
                    break
                self.reading = False
                if self.position.is_news(*item):
                    await self.on_live_connection(partial(self.store, *item))
                self.reading = True
        finally:
            await self.runtime.close(batches)
        end = await self.runtime.call(self.source_end) if self.source_end else self.position.value
        self.reading = False
        await self.on_live_connection(partial(self.confirm, end))

    async def store(self, following: object, batch: object, link: Link) -> None:
        size = _size_of(batch)
        async with self.position.advance(link, following) as result:
            self.writing = True
            rejected = await self.writer.write(link, batch, self.position.place())
            self.unconfirmed = following, size, rejected
        self.writing, self.unconfirmed, self.backoff.failures = False, None, 0
        self.position.reached(following, result)
        self.count(size, rejected)

    def count(self, size: int, rejected: int) -> None:
        self.counts.batches += 1
        self.counts.records += size
        self.counts.rejected += rejected
        self.writer.log_committed(rejected)

    async def confirm(self, end: Any, link: Link) -> None:
        """Raises LeaseEnded if a restore has undone batches since the last one."""
        key, token = self.lease.key, self.lease.token
        try:
            if isinstance(self.position, Cursor):
                await report_on(link, key, token, end, None)
            else:
                renew = "SELECT ckpt.lease_renew(%s, %s::numeric, %s::interval)::text"
                await link.read(renew, key, str(token), f"{self.lease._ttl.total_seconds():f} s")
        except Fenced:
            log.info("%s was taken over after its last batch", key)
