"""The exceptions. A class with a code is what psycopg raises for that SQLSTATE, on every connection."""

import psycopg


class Error(psycopg.DatabaseError):
    """The base of all of ckpt's errors."""

    _key: str | None = None

    @property
    def key(self) -> str | None:
        """The key that the error is about."""
        return self._key or self.diag.constraint_name


class Fenced(Error, code="KP001"):
    """Another worker has the key, or an operator has voided the token."""


class PositionMoved(Error, code="KP002"):
    """The stored position is not the one that the write expected."""


class AlreadyCommitted(Error, code="KP003"):
    """This same move has been made already."""


class OtherContent(Error, code="KP004"):
    """This same move has committed before, with another digest."""


class IncompatibleBookmark(Error, code="KP005"):
    """A newer release or another owner wrote the key's bookmark."""


class TimedOut(Error, code="KP006"):
    """Another transaction held the key for too long."""


class OtherSource(Error, code="KP007"):
    """The key's positions belong to another topic, server, file or query."""


class Paused(Error, code="KP008"):
    """An operator has paused or dropped the key."""


class LeaseEnded(Error, code="KP009"):
    """The server has recovered or was restored since the lease was issued. Acquire it again."""


class NoProgress(Error, code="KP010"):
    """The transaction wrote to a guarded table, and moved no position that the guard covers."""


class Busy(Error):
    """The key was not free within the time that wait allows."""


class NotInstalled(Error):
    """The database lacks the extension."""


class PositionLost(Error):
    """The source cannot go on from the stored position. The message names the repair."""


def about(key: str, kind: type[Error], message: str) -> Error:
    """An error that this package found, and not the server."""
    error = kind(message)
    error._key = key
    return error
