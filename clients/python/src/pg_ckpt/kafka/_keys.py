"""The partitions' keys in the database. The server's kafka_ functions have what all languages share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from .._database import Connection, guarded, rows
from .._errors import PositionLost, about
from .._lease import unique_holder
from .._links import milliseconds
from ._partition import Partition, Position, Start, Topic

# A client that freezes inside COPY is not idle. From PostgreSQL 17 its transaction can be ended all the same.
_ADVANCE = """
    CASE current_setting('transaction_timeout', true)
        WHEN '0' THEN set_config('transaction_timeout', %s, true) END,
    ckpt.cursor_advance_batch(%s::text[], %s::numeric[], %s::numeric[], %s::numeric[], %s)
"""


class Keys:
    def __init__(self, ttl: timedelta, longest_batch: timedelta, source: str | None) -> None:
        self._ttl, self._longest_batch, self._holder = ttl, longest_batch, unique_holder()
        self._source = source

    def take(
        self, db: Connection, partition: Partition, topic: Topic, start: Callable[[Partition], Start]
    ) -> bool:
        """Gets a token if need be, and reads the position. False while another consumer's lease is live."""
        key = partition.key
        call = "to_jsonb(ckpt.kafka_take(%s, %s, %s, %s, %s, %s, %s))"
        arguments = (key, partition.token, self._holder, self._ttl, partition.forces, topic.id, self._source)
        with guarded(db, self._ttl, call, *arguments) as taken:
            token, offset, epoch = taken["token"], taken["next_offset"], taken["leader_epoch"]
            if token is None:
                return False
            if offset is None:
                first = start(partition)
                query = "SELECT ckpt.kafka_start(%s, %s, %s, %s, %s, %s, %s)"
                [(offset,)] = rows(db, query, key, token, topic.partitions, *first)
                epoch = first.adopted_epoch
        partition.token, partition.fenced, partition.forces = int(token), False, True
        partition.topic_id, partition.position, partition.end = topic.id, Position(int(offset), epoch), 0
        return True

    def renew(self, db: Connection, partition: Partition) -> None:
        rows(db, "SELECT ckpt.lease_renew(%s, %s, %s)", partition.key, partition.token, self._ttl)

    def report_end(self, db: Connection, partition: Partition, end: int) -> None:
        if end != partition.reported_end:
            rows(db, "SELECT ckpt.status_report(%s, %s, %s)", partition.key, partition.token, end)
            partition.reported_end = end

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
                    note = "SELECT ckpt.kafka_note(%s, %s, jsonb_build_object('leader_epoch', %s::integer))"
                    rows(db, note, partition.key, partition.token, position.leader_epoch)
            yield
        for partition, position in moves.items():
            partition.position = position


def require_position(db: Connection, partition: Partition, bounds: tuple[int, int], reason: str) -> None:
    """Raises, with the repair, unless a position that the broker has refused is sound after all."""
    truncation = reason if "truncation" in reason else None
    query = "SELECT ckpt.kafka_loss(%s, %s, %s, %s, %s)"
    [(loss,)] = rows(db, query, partition.key, partition.position.offset, *bounds, truncation)
    if loss:
        raise about(partition.key, PositionLost, loss)


def describe_bad_record(db: Connection, partition: Partition, offset: int | None) -> str:
    place = partition.key, partition.topic, partition.number, offset, partition.position.offset
    return str(rows(db, "SELECT ckpt.kafka_bad_record(%s, %s, %s, %s, %s)", *place)[0][0])


def _array(numbers: Iterable[int | None]) -> str:
    """psycopg takes a third of the whole call's time to send these as lists."""
    return f"{{{','.join(map(str, numbers))}}}"
