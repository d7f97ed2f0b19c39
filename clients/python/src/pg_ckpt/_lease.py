"""A lease on one key, and the writes that its token guards."""

import json
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Self
from uuid import UUID

import psycopg

from ._canonical import canonical_json
from ._database import Connection, connect, cursor_of, guarded, interval, milliseconds, require, rows
from ._errors import Fenced
from ._retry import Backoff, log, state_of

# A release only spares the next worker a wait, so it must not hold up an exit.
_RELEASE_WAIT = timedelta(seconds=2)


def unique_holder() -> str:
    return f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"


def release(db: Connection, tokens: dict[str, int]) -> None:
    with guarded(db, _RELEASE_WAIT, "set_config('lock_timeout', %s, true)", milliseconds(_RELEASE_WAIT)):
        for key in sorted(tokens):
            rows(db, "SELECT ckpt.lease_release(%s, %s)", key, tokens[key])


class Lease:
    """A context manager that waits for the key's lease, renews it from a thread, and releases it.

    holder names this worker. One that restarts under the same name takes its key back at once.
    ttl, in seconds, is how long a dead worker keeps the key.
    source says what the key's positions are positions in. Another one raises OtherSource.
    """

    token: int

    def __init__(
        self,
        dsn: str,
        key: str,
        *,
        holder: str | None = None,
        ttl: float | timedelta = 30,
        source: str | None = None,
    ) -> None:
        self.key = key
        self._dsn, self._holder, self._ttl = dsn, holder or unique_holder(), interval(ttl)
        self._source = source

    def __enter__(self) -> Self:
        while (token := Backoff().retry(self._acquire)) is None:
            log.warning("waiting for the lease on %s", self.key)
            time.sleep(1)
        self.token = token
        log.info("%s has the lease on %s", self._holder, self.key)
        self._ended = threading.Event()
        self._heartbeat = threading.Thread(target=self._renew, name=f"ckpt lease {self.key}", daemon=True)
        self._heartbeat.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        self._heartbeat.join(_RELEASE_WAIT.total_seconds())
        try:
            with connect(self._dsn) as db:
                release(db, {self.key: self.token})
        except psycopg.Error as error:
            log.warning("the lease on %s is left to lapse after %s: %s", self.key, state_of(error), error)

    def _acquire(self) -> int | None:
        with connect(self._dsn) as db:
            require(db)
            call = "ckpt.lease_acquire(%s, %s, %s, timeout => %s)"
            with guarded(db, self._ttl, call, self.key, self._holder, self._ttl, self._ttl) as token:
                # In one transaction, so that a worker on the wrong source takes nothing over.
                if token is not None and self._source is not None:
                    rows(db, "SELECT ckpt.source_check(%s, %s, %s)", self.key, self._source, token)
        return None if token is None else int(token)

    def _renew(self) -> None:
        """A missed beat risks a takeover, never the data."""
        while not self._ended.wait(self._ttl.total_seconds() / 3):
            try:
                with connect(self._dsn) as db:
                    rows(db, "SELECT ckpt.lease_renew(%s, %s, %s)", self.key, self.token, self._ttl)
            except psycopg.Error as error:
                log.warning("heartbeat failed with %s: %s", state_of(error), error)
                if isinstance(error, Fenced):
                    return

    def cursor(self, db: Connection) -> int:
        """The key's cursor as last committed, or 0 for none."""
        with db.transaction():
            return cursor_of(db, self.key)

    def watermark(self, db: Connection) -> Any:
        """The key's watermark as last committed, or None. A fraction is a Decimal, and a time a string."""
        with db.transaction():
            [(text,)] = rows(db, "SELECT ckpt.watermark_get(%s)::text", self.key)
        return None if text is None else json.loads(text, parse_float=Decimal)

    @contextmanager
    def transaction(self, db: Connection) -> Iterator[None]:
        """Commits the block's writes on db, unless another worker has taken the key."""
        with guarded(db, self._ttl, "ckpt.fence_check(%s, %s)", self.key, self.token):
            yield

    @contextmanager
    def advance(
        self, db: Connection, expected: int, position: int, *, digest: bytes | None = None
    ) -> Iterator[None]:
        """Commits the block's writes on db with a move of the cursor. A refusal comes before the block."""
        call = "ckpt.cursor_advance(%s, %s, %s, %s, %s, %s)"
        with guarded(db, self._ttl, call, self.key, expected, position, self.token, digest, self._ttl):
            yield

    @contextmanager
    def advance_watermark(self, db: Connection, expected: object, watermark: object) -> Iterator[None]:
        """As advance, for a number, a string, a time, a UUID, or a tuple of those."""
        call = "ckpt.watermark_advance(%s, %s::jsonb, %s::jsonb, %s, %s)"
        old, new = (None if mark is None else canonical_json(_plain(mark)) for mark in (expected, watermark))
        with guarded(db, self._ttl, call, self.key, old, new, self.token, self._ttl):
            yield


def _plain(mark: object) -> object:
    if isinstance(mark, list | tuple):
        return [_plain(item) for item in mark]
    if isinstance(mark, date):
        return mark.isoformat()
    return str(mark) if isinstance(mark, UUID) else mark
