"""The loop that reads, writes and retries."""

import signal
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any, TypeVar

from ._database import Connection, check_written, connect
from ._lease import Lease
from ._retry import Backoff, log
from ._signals import on_sigterm

Batch = TypeVar("Batch")


class _Terminated(KeyboardInterrupt):
    """psycopg cancels a running statement for a KeyboardInterrupt."""


def _terminate() -> None:
    raise _Terminated


def load(
    dsn: str,
    key: str,
    read: Callable[[Any], Iterable[tuple[Any, Batch]]],
    write: Callable[[Connection, Batch], object],
    *,
    holder: str | None = None,
    ttl: float | timedelta = 30,
    source: str | None = None,
    watermark: bool = False,
) -> None:
    """Loads each batch of a source exactly once, and returns when the source has no more.

    read(position) yields (new position, batch) for all that follows the position, which starts as 0, or as
    None for a watermark. It is called again after each retry. write(db, batch) writes on db, and must not
    commit. holder, ttl and source are as for Lease.

    SIGTERM rolls the open batch back, releases the lease and raises SystemExit(143).
    """
    lease = Lease(dsn, key, holder=holder, ttl=ttl, source=source)
    backoff = Backoff()
    advance: Any = lease.advance_watermark if watermark else lease.advance

    def resume() -> None:
        with connect(dsn) as db:
            # Only the stored position knows whether a COMMIT that got no reply has landed.
            position = lease.watermark(db) if watermark else lease.cursor(db)
            for following, batch in read(position):
                with advance(db, position, following):
                    check_written(write(db, batch))
                position, backoff.failures = following, 0

    try:
        # The token outlives a connection. Acquiring again would hide a takeover.
        with on_sigterm(_terminate), lease:
            backoff.retry(resume)
    except _Terminated:
        log.info("stopped on SIGTERM")
        # A return would tell the caller that everything is loaded.
        raise SystemExit(128 + signal.SIGTERM) from None
