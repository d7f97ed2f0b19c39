"""A partition's key in the database.

Its cursor is the next offset to read, and its source is the topic's id. Its bookmark has the leader epoch of
the last record, by which the broker can tell that the log was truncated below the cursor.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from psycopg.types.json import Jsonb

from .._database import Connection, cursor_of, guarded, milliseconds, rows
from .._lease import unique_holder
from ._partition import Partition, Position

_OWNER, _VERSION = "ckpt.kafka", 1

# A takeover waits only this long for a frozen consumer's transaction, so that other partitions go on.
_TAKEOVER_WAIT = timedelta(milliseconds=200)

# A client that freezes inside COPY is not idle. From PostgreSQL 17 its transaction can be ended all the same.
_ADVANCE = """
    CASE current_setting('transaction_timeout', true)
        WHEN '0' THEN set_config('transaction_timeout', %s, true) END,
    ckpt.cursor_advance_batch(%s::text[], %s::numeric[], %s::numeric[], %s::numeric[], %s)
"""


class Keys:
    def __init__(self, ttl: timedelta, longest_batch: timedelta) -> None:
        self._ttl, self._longest_batch, self._holder = ttl, longest_batch, unique_holder()

    def take(
        self, db: Connection, partition: Partition, topic_id: str, first: Callable[[Partition], Position]
    ) -> None:
        """Gets a token if need be, and reads the position. A refusal of the source undoes the takeover."""
        key = partition.key
        call = "coalesce(%s::numeric, ckpt.lease_acquire(%s, %s, %s, force => true, timeout => %s))"
        arguments = (partition.token, key, self._holder, self._ttl, _TAKEOVER_WAIT)
        with guarded(db, self._ttl, call, *arguments) as token:
            rows(db, "SELECT set_config('lock_timeout', %s, true)", milliseconds(_TAKEOVER_WAIT))
            rows(db, "SELECT ckpt.source_check(%s, %s, %s)", key, topic_id, token)
            if (position := _stored_position(db, key)) is None:
                position = first(partition)
                _store_epoch(db, key, token, position.leader_epoch)
                if position.offset:
                    rows(db, "SELECT ckpt.cursor_advance(%s, 0, %s, %s)", key, position.offset, token)
        partition.token, partition.fenced = int(token), False
        partition.topic_id, partition.position, partition.end = topic_id, position, 0

    def renew(self, db: Connection, partition: Partition) -> None:
        rows(db, "SELECT ckpt.lease_renew(%s, %s, %s)", partition.key, partition.token, self._ttl)

    @contextmanager
    def advance(self, db: Connection, moves: dict[Partition, Position]) -> Iterator[None]:
        """Commits the block's writes with these moves."""
        with guarded(
            db,
            self._ttl,
            _ADVANCE,
            milliseconds(self._longest_batch),
            [partition.key for partition in moves],
            _array(partition.position.offset for partition in moves),
            _array(position.offset for position in moves.values()),
            _array(partition.token for partition in moves),
            self._ttl,
        ):
            for partition, position in moves.items():
                if position.leader_epoch != partition.position.leader_epoch:
                    _store_epoch(db, partition.key, partition.token, position.leader_epoch)
            yield
        for partition, position in moves.items():
            partition.position = position


def _array(numbers: Iterable[int | None]) -> str:
    """psycopg takes a third of the whole call's time to send these as lists."""
    return f"{{{','.join(map(str, numbers))}}}"


def _stored_position(db: Connection, key: str) -> Position | None:
    """None for a key that no consumer has started on."""
    cursor = cursor_of(db, key)
    bookmark = rows(db, "SELECT data FROM ckpt.bookmark_get(%s, %s, %s)", key, _OWNER, _VERSION)
    if not bookmark:
        return Position(cursor) if cursor else None
    # After a skip, the cursor can lie beyond the end of the stored epoch, which would look like a truncation.
    if not cursor or rows(db, "SELECT ckpt.commit_outcome(%s, %s)", key, cursor) != [("committed",)]:
        return Position(cursor)
    return Position(cursor, bookmark[0][0]["leader_epoch"])


def _store_epoch(db: Connection, key: str, token: int | None, leader_epoch: int | None) -> None:
    data = Jsonb({"leader_epoch": leader_epoch})
    rows(db, "SELECT ckpt.bookmark_put_returning(%s, %s, %s, %s, %s)", key, _OWNER, _VERSION, data, token)
