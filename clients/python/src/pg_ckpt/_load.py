"""load, for blocking programs."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any, TypeVar

from ._blocking import finish
from ._lease import Lease
from ._loader import Counts, Loader
from ._retry import log
from ._signals import on_sigterm, terminated

Batch = TypeVar("Batch")


class _Terminated(KeyboardInterrupt):
    """psycopg cancels a running statement for a KeyboardInterrupt."""


def _terminate() -> None:
    raise _Terminated


def load(
    dsn: str,
    key: str,
    read: Callable[[Any], Iterable[tuple[Any, Batch]]],
    write: Callable[[Any, Batch], object],
    *,
    holder: str | None = None,
    ttl: float | timedelta = 30,
    source: str | None = None,
    wait: bool | float = True,
    watermark: bool = False,
    bookmark: tuple[str, int] | None = None,
    source_end: Callable[[], int] | None = None,
    session: Callable[[], Any] | None = None,
    max_rejects: int = 0,
) -> Counts:
    """Loads each batch of a source exactly once, and returns when the source has no more.

    read(position) yields (new position, batch) for all that follows the position, which starts as 0, or as
    None for a watermark or a bookmark. It is called again after each retry. write(db, batch) writes on db,
    and must not commit. holder, ttl, source and wait are as for Lease.

    bookmark is the owner and the version of a position that is any JSON value.
    source_end() gives the cursor position at which the source ends now, for the lag in ckpt.status.
    session() makes the SQLAlchemy Session that write gets, in place of a psycopg Connection.
    max_rejects is how many bad records one batch may set aside in ckpt.rejects.

    SIGTERM rolls the open batch back, releases the lease and raises SystemExit(143).
    """
    lease = Lease(dsn, key, holder=holder, ttl=ttl, source=source, wait=wait)
    loader = Loader(lease, read, write, watermark, bookmark, source_end, session, max_rejects)
    try:
        with on_sigterm(_terminate):
            return finish(loader.run())
    except _Terminated:
        log.info("stopped on SIGTERM")
        raise terminated() from None
