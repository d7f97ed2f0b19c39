"""A partition's key in the database.

Its cursor is the next offset to read, and its source is the topic's id. Its bookmark has the leader epoch of
the last record, by which the broker can tell that the log was truncated below the cursor.
"""

from dataclasses import dataclass
from typing import NamedTuple

from psycopg.types.json import Jsonb

from .._database import Connection, cursor_of, rows

_OWNER, _VERSION = "ckpt.kafka", 1


class Position(NamedTuple):
    offset: int
    leader_epoch: int | None = None


@dataclass(eq=False)
class Partition:
    topic: str
    number: int
    key: str
    token: int | None = None
    topic_id: str | None = None
    position: Position = Position(0)
    ready: bool = False  # whether the consumer reads from the stored position
    fenced: bool = False
    due: float = 0  # when to try to make it ready
    end: int = 0  # up to here there are no more records, only control records and aborted ones


def stored_position(db: Connection, key: str) -> Position | None:
    """None for a key that no consumer has started on."""
    cursor = cursor_of(db, key)
    bookmark = rows(db, "SELECT data FROM ckpt.bookmark_get(%s, %s, %s)", key, _OWNER, _VERSION)
    if not bookmark:
        return Position(cursor) if cursor else None
    # After a skip, the cursor can lie beyond the end of the stored epoch, which would look like a truncation.
    if not cursor or rows(db, "SELECT ckpt.commit_outcome(%s, %s)", key, cursor) != [("committed",)]:
        return Position(cursor)
    return Position(cursor, bookmark[0][0]["leader_epoch"])


def store_epoch(db: Connection, key: str, token: int | None, leader_epoch: int | None) -> None:
    data = Jsonb({"leader_epoch": leader_epoch})
    rows(db, "SELECT ckpt.bookmark_put_returning(%s, %s, %s, %s, %s)", key, _OWNER, _VERSION, data, token)
