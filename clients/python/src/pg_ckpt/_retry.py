"""Which errors a retry can cure, and how long to wait before it."""

import logging
import random
import re
import time
from collections.abc import Callable
from typing import TypeVar

import psycopg

T = TypeVar("T")

log = logging.getLogger("pg_ckpt")

# SQLSTATEs, and classes of them, that a wait, a new connection and a new look at the position can cure.
_RETRYABLE = ("KP002", "KP003", "KP006", "KP008", "08", "25006", "25P03", "25P04", "40", "53", "55P03", "57")

# An error at login, or libpq's own, has only a text. These are libpq's, PostgreSQL's and PgBouncer's words.
_PERMANENT = re.compile(
    r"authentication failed|no password supplied|pg_hba\.conf|not permitted to log in"
    r'|permission denied for database|(role|database) ".*" does not exist|no such (database|user)'
    r"|invalid \w+ value|certificate|number of parameters must be"
)


def state_of(error: psycopg.Error) -> str:
    """The SQLSTATE. psycopg gives none for a connection that failed or broke."""
    if error.sqlstate:
        return error.sqlstate
    if isinstance(error, psycopg.OperationalError) and not _PERMANENT.search(str(error)):
        return "08006"
    return "XX000"


class Backoff:
    def __init__(self) -> None:
        self.failures = 0

    def delay_after(self, error: psycopg.Error) -> float:
        """The seconds to wait before a retry. Raises the error if no retry can cure it."""
        state = state_of(error)
        if not state.startswith(_RETRYABLE):
            raise error
        log.warning("retrying after %s: %s", state, error)
        self.failures += 1
        return random.uniform(0.5, 1) * 0.05 * (1 << min(self.failures, 6))

    def retry(self, action: Callable[[], T], attempts: int | None = None) -> T:
        while True:
            try:
                return action()
            except psycopg.Error as error:
                if self.failures + 1 == attempts:
                    raise
                time.sleep(self.delay_after(error))
