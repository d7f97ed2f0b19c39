"""The attempts at writing one DataFrame, and the transaction of each."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import psycopg

from .._database import Connection, connect, guarded
from .._retry import Backoff, Failures, is_retryable, is_waited_out

T = TypeVar("T")

# How long a driver that freezes in its transaction holds up the next one.
IDLE_LIMIT = timedelta(seconds=30)


class Attempts:
    """Waits out an outage or a pause, but gives up on writes that keep failing in one way."""

    def __init__(self, dsn: str, position: object, report: Callable[[Exception], None] | None = None) -> None:
        self._dsn, self._position, self._report = dsn, position, report
        self._failures = Failures()
        self.writing = False

    def run(self, action: Callable[[Connection], T]) -> T:
        backoff = Backoff()
        while True:
            self.writing = False
            try:
                with connect(self._dsn) as db:
                    return action(db)
            except psycopg.Error as error:
                if self.writing and is_retryable(error) and not is_waited_out(error):
                    self._failures.add(error, self._position, None)
                    if self._report:
                        self._report(error)
                time.sleep(backoff.delay_after(error))

    @contextmanager
    def transaction(self, db: Connection, call: str, *parameters: object) -> Iterator[Any]:
        """As guarded. Spark will not offer these rows again, so a crash must not undo the commit."""
        with guarded(db, IDLE_LIMIT, call, *parameters) as result:
            self.writing = True
            db.execute(
                "SELECT set_config('synchronous_commit', 'on', true) "
                "WHERE current_setting('synchronous_commit') <> 'remote_apply'"
            )
            yield result
