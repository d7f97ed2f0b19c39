"""A lease on one key, and the writes that its token guards."""

import json
import math
import os
import secrets
import socket
import threading
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple, Self
from uuid import UUID

import psycopg

from ._blocking import Blocking, finish
from ._canonical import canonical_json
from ._database import SHORT_WAIT, connect, interval, release, report_on, require_on, rows
from ._errors import Busy, Fenced, LeaseEnded, Paused, TimedOut, about
from ._links import Guarded, Link, milliseconds
from ._retry import Backoff, log, state_of
from ._runtimes import BlockingRuntime, Runtime

# Even a worker that will not wait lets a short transaction of another end.
_SHORTEST_WAIT = 0.1


class Bookmark(NamedTuple):
    """A key with no bookmark has the data None, at revision 0."""

    data: Any
    revision: int


def unique_holder() -> str:
    return f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"


class BaseLease:
    """What the blocking Lease and asyncio's share, which is all but their spelling."""

    _runtime: ClassVar[Runtime]
    token: int

    def __init__(
        self,
        dsn: str,
        key: str,
        *,
        holder: str | None = None,
        ttl: float | timedelta = 30,
        source: str | None = None,
        wait: bool | float = True,
    ) -> None:
        if not wait >= 0:
            raise ValueError(f"wait must be True, False or a number of seconds, and is {wait}")
        self.key = key
        self._dsn, self._holder, self._ttl = dsn, holder or unique_holder(), interval(ttl)
        self._source, self._wait = source, math.inf if wait is True else float(wait)
        self._timeout = f"timeout => '{milliseconds(self._ttl)} ms'"
        self._ended: threading.Event | None = None  # None while no lease is held

    @asynccontextmanager
    async def _connection(self, deadline: timedelta) -> AsyncIterator[Link]:
        link = await self._runtime.connect(self._dsn, deadline)
        try:
            yield link
        finally:
            await link.close()

    async def _acquire(self) -> None:
        deadline, backoff = time.monotonic() + self._wait, Backoff(self._ttl)
        while True:
            try:
                if (token := await self._try_to_acquire(deadline - time.monotonic())) is not None:
                    break
                if time.monotonic() >= deadline:
                    raise about(self.key, Busy, f"another worker has the lease on {self.key}")
                log.warning("waiting for the lease on %s", self.key)
                delay = 1.0
            except psycopg.Error as error:
                if time.monotonic() >= deadline:
                    if isinstance(error, Paused | TimedOut):
                        raise about(self.key, Busy, f"{self.key} is not free: {error}") from error
                    raise
                delay = backoff.delay_after(error)
            await self._runtime.sleep(max(0, min(delay, deadline - time.monotonic())))
        self.token, self._process, self._ended = token, os.getpid(), threading.Event()
        log.info("%s has the lease on %s", self._holder, self.key)
        name = f"ckpt lease {self.key}"
        threading.Thread(target=self._renew, args=(token, self._ended), name=name, daemon=True).start()

    async def _try_to_acquire(self, seconds: float) -> int | None:
        timeout = timedelta(seconds=min(self._ttl.total_seconds(), max(seconds, _SHORTEST_WAIT)))
        call = "ckpt.lease_acquire(%s, %s, %s, timeout => %s)"
        async with self._connection(self._ttl) as link:
            await require_on(link)
            async with Guarded(link, self._ttl, call, self.key, self._holder, self._ttl, timeout) as token:
                # In one transaction, so that a worker on the wrong source takes nothing over.
                if token is not None and self._source is not None:
                    check = "SELECT ckpt.source_check(%s, %s, %s::numeric)"
                    await link.row(check, self.key, self._source, str(token))
        return None if token is None else int(token)

    def _renew(self, token: int, ended: threading.Event) -> None:
        """A missed beat risks a takeover, never the data."""
        period = self._ttl / 3
        while not ended.wait(period.total_seconds()):
            try:
                with connect(self._dsn, period) as db:
                    rows(db, "SELECT ckpt.lease_renew(%s, %s, %s)", self.key, token, self._ttl)
            except psycopg.Error as error:
                if not ended.is_set():
                    log.warning("heartbeat failed with %s: %s", state_of(error), error)
                if isinstance(error, Fenced | LeaseEnded):
                    return

    def _forget(self) -> bool:
        """Stops the heartbeat. False if this process has no lease, as a forked child has none."""
        ended, self._ended = self._ended, None
        if ended is None or os.getpid() != self._process:
            return False
        ended.set()
        return True

    async def _release(self) -> None:
        if not self._forget():
            return
        try:
            async with self._connection(SHORT_WAIT) as link:
                await release(link, {self.key: self.token})
        except psycopg.Error as error:
            log.warning("the lease on %s is left to lapse after %s: %s", self.key, state_of(error), error)

    async def _report(self, source_end: int | None, error: BaseException | None) -> None:
        try:
            async with self._connection(SHORT_WAIT) as link:
                await report_on(link, self.key, self.token, source_end, error)
        except psycopg.Error as failure:
            log.info("the status of %s was not reported: %s", self.key, failure)

    async def _cursor(self, link: Link) -> int:
        row = await link.read("SELECT checkpoint_id::text FROM ckpt.cursor_get(%s)", self.key)
        return int(row[0]) if row else 0

    async def _watermark(self, link: Link) -> Any:
        row = await link.read("SELECT ckpt.watermark_get(%s)::text", self.key)
        return json.loads(row[0], parse_float=Decimal) if row and row[0] else None

    async def _bookmark(self, link: Link, owner: str, version: int) -> Bookmark:
        query = "SELECT data::text, revision FROM ckpt.bookmark_get(%s, %s, %s::bigint)"
        row = await link.read(query, self.key, owner, str(version))
        return Bookmark(json.loads(row[0]), row[1]) if row else Bookmark(None, 0)

    def _transaction(self, link: Link) -> Guarded:
        return Guarded(link, self._ttl, "ckpt.fence_check(%s, %s::numeric)::text", self.key, str(self.token))

    def _advance(self, link: Link, expected: int, position: int, digest: bytes | None = None) -> Guarded:
        arguments = [self.key, str(expected), str(position), str(self.token)]
        call = "ckpt.cursor_advance(%s, %s::numeric, %s::numeric, %s::numeric, "
        if digest is not None:
            arguments.append(digest.hex())
            call += "decode(%s, 'hex'), "
        return Guarded(link, self._ttl, f"{call}{self._timeout})::text", *arguments)

    def _advance_watermark(self, link: Link, expected: object, watermark: object) -> Guarded:
        call = f"ckpt.watermark_advance(%s, %s::jsonb, %s::jsonb, %s::numeric, {self._timeout})::text"
        old, new = (
            None if mark is None else canonical_json(plain_watermark(mark)) for mark in (expected, watermark)
        )
        return Guarded(link, self._ttl, call, self.key, old, new, str(self.token))

    def _advance_bookmark(self, link: Link, owner: str, version: int, revision: int, data: object) -> Guarded:
        if revision < 0:
            raise ValueError(f"expected_revision must be 0 or more, and is {revision}")
        call = "ckpt.bookmark_put_returning(%s, %s, %s::bigint, %s::jsonb, %s::numeric, %s::bigint)"
        arguments = self.key, owner, str(version), json.dumps(data, allow_nan=False), str(self.token)
        return Guarded(link, self._ttl, call, *arguments, str(revision))


def plain_watermark(mark: object) -> object:
    if isinstance(mark, list | tuple):
        return [plain_watermark(item) for item in mark]
    if isinstance(mark, float):  # its exact value, as the shortest digits would come back as another number
        return Decimal(mark)
    if isinstance(mark, date):
        return mark.isoformat()
    return str(mark) if isinstance(mark, UUID) else mark


class Lease(BaseLease):
    """A context manager that waits for the key's lease, renews it from a thread, and releases it.

    holder names this worker. One that restarts under the same name takes its key back at once.
    ttl, in seconds, is how long a dead worker keeps the key.
    source says what the key's positions are positions in. Another one raises OtherSource.
    wait is False, or a number of seconds, to raise Busy instead of waiting on.

    db is a psycopg Connection, or a SQLAlchemy Session or Connection.
    """

    _runtime = BlockingRuntime()

    def __enter__(self) -> Self:
        finish(self._acquire())
        return self

    def __exit__(self, *exception: object) -> None:
        finish(self._release())

    def cursor(self, db: Any) -> int:
        """The key's cursor as last committed, or 0 for none."""
        return finish(self._cursor(self._runtime.link(db)))

    def watermark(self, db: Any) -> Any:
        """The key's watermark as last committed, or None. A fraction is a Decimal, and a time a string."""
        return finish(self._watermark(self._runtime.link(db)))

    def bookmark(self, db: Any, owner: str, version: int) -> Bookmark:
        """The key's bookmark as last committed, in that version."""
        return finish(self._bookmark(self._runtime.link(db), owner, version))

    def transaction(self, db: Any) -> AbstractContextManager[object]:
        """Commits the block's writes on db, unless another worker has taken the key."""
        return Blocking(self._transaction(self._runtime.link(db)))

    def advance(
        self, db: Any, expected: int, position: int, *, digest: bytes | None = None
    ) -> AbstractContextManager[object]:
        """Commits the block's writes on db with a move of the cursor. A refusal comes before the block."""
        return Blocking(self._advance(self._runtime.link(db), expected, position, digest))

    def advance_watermark(
        self, db: Any, expected: object, watermark: object
    ) -> AbstractContextManager[object]:
        """As advance, for a number, a string, a time, a UUID, or a tuple of those."""
        return Blocking(self._advance_watermark(self._runtime.link(db), expected, watermark))

    def advance_bookmark(
        self, db: Any, owner: str, version: int, expected_revision: int, data: object
    ) -> AbstractContextManager[int]:
        """As advance, for any JSON value. The block is given the new revision."""
        link = self._runtime.link(db)
        return Blocking(self._advance_bookmark(link, owner, version, expected_revision, data))

    def report(self, *, source_end: int | None = None, error: BaseException | None = None) -> None:
        """Tells ckpt.status where the source ends, or why this worker is failing. It never raises."""
        finish(self._report(source_end, error))
