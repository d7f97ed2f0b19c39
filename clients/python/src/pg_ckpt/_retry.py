"""Which errors a retry can cure, how long to wait before it, and when to give up."""

import logging
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

import psycopg

T = TypeVar("T")

log = logging.getLogger("pg_ckpt")

# SQLSTATEs, and classes of them, that a wait, a new connection and a new look at the position can cure.
_RETRYABLE = ("KP002", "KP003", "KP006", "KP008", "08", "25006", "25P03", "25P04", "40", "53", "55P03", "57")

# Those that say nothing about the batch: a held or paused key, a standby, a full disk and a pending update.
_WAITED_OUT = ("KP006", "KP008", "25006", "53100", "57000")

_MOST_FAILURES = 5

# An error at login, or libpq's own, has only a text. These are libpq's, PostgreSQL's and PgBouncer's words.
_PERMANENT = re.compile(
    r"authentication failed|no password supplied|pg_hba\.conf|not permitted to log in"
    r'|permission denied for database|(role|database) ".*" does not exist|no such (database|user)'
    r"|invalid \w+ value|certificate|number of parameters must be"
)
# One message covers all attempts of a login, with and without TLS and on each host. One of these is enough.
_PASSING = re.compile(
    r"too many (clients|connections)|connection slots|the database system is|no more connections"
)

_FIRST_LOGIN = "No login with this connection string has worked yet."


def state_of(error: BaseException) -> str:
    """The SQLSTATE, also of an error that SQLAlchemy has wrapped. A broken connection is given 08006."""
    cause = getattr(error, "orig", None) or error
    if state := getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None):
        return str(state)
    if getattr(error, "connection_invalidated", False):
        return "08006"
    of_psycopg2 = (type(cause).__module__, type(cause).__name__) == ("psycopg2", "OperationalError")
    if isinstance(cause, psycopg.OperationalError) or of_psycopg2:
        if _PASSING.search(str(cause)) or not _PERMANENT.search(str(cause)):
            return "08006"
    return "XX000"


def is_retryable(error: BaseException) -> bool:
    return state_of(error).startswith(_RETRYABLE)


def is_waited_out(error: BaseException) -> bool:
    return state_of(error) in _WAITED_OUT


def mark_first_login(error: psycopg.Error) -> None:
    error.add_note(_FIRST_LOGIN)


def explain(error: BaseException, text: str) -> None:
    """Adds to an error, and keeps its class. Only a database error's arguments are known to be its text."""
    if isinstance(error, psycopg.Error):
        error.args = (f"{error}\n{text}",)
    else:
        error.add_note(text)


class Backoff:
    """patience is how long a first login may fail: its text, in any language, may mean a wrong password."""

    def __init__(self, patience: timedelta = timedelta(seconds=30)) -> None:
        self.failures = 0
        self._login_deadline = time.monotonic() + patience.total_seconds()

    def delay_after(self, error: Exception) -> float:
        """The seconds to wait before a retry. Raises the error if no retry can cure it."""
        if not is_retryable(error):
            raise error
        if _FIRST_LOGIN in getattr(error, "__notes__", ()) and time.monotonic() > self._login_deadline:
            raise error
        log.warning("retrying after %s: %s", state_of(error), error)
        self.failures += 1
        return random.uniform(0.5, 1) * 0.05 * (1 << min(self.failures, 6))

    def retry(self, action: Callable[[], T]) -> T:
        while True:
            try:
                return action()
            except psycopg.Error as error:
                time.sleep(self.delay_after(error))


class Failures:
    """The errors of the user's own work at one position. One that keeps coming is no outage."""

    def __init__(self) -> None:
        self._position: object = None
        self._counts: Counter[str] = Counter()

    def add(self, error: Exception, position: object, ttl: timedelta | None) -> None:
        """Raises the error once it has come too often. ttl is None for an error outside a transaction."""
        if position != self._position:
            self._position = position
            self._counts.clear()
        state = state_of(error)
        # The server's last words may be lost with the connection that it ends.
        kind = "lost" if state.startswith(("08", "25P03")) else state
        self._counts[kind] += 1
        if self._counts[kind] >= _MOST_FAILURES:
            text = f"This has happened {_MOST_FAILURES} times at position {position}."
            if kind == "lost" and ttl:
                text += (
                    f" The server ends a transaction that waits for ttl ({ttl.total_seconds():g} s) between "
                    "two statements: do slow work before the writes, or raise ttl."
                )
            explain(error, text)
            raise error
