"""What a consumer knows of a partition that it is assigned."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .._retry import Failures


class Position(NamedTuple):
    offset: int
    leader_epoch: int | None = None


class Topic(NamedTuple):
    id: str
    partitions: int


class Start(NamedTuple):
    """The offsets that a new key can start at, as kafka_start takes them."""

    adopted: int | None = None
    adopted_epoch: int | None = None
    earliest: int | None = None
    latest: int | None = None


@dataclass(eq=False)
class Partition:
    topic: str
    number: int
    key: str
    token: int | None = None
    topic_id: str | None = None
    position: Position = Position(0)
    ready: bool = False  # whether the consumer reads from the stored position
    fenced: bool = False  # whether the broker has to confirm the membership before the next takeover
    forces: bool = True  # whether that takeover ends a live lease
    refused_seeks: int = 0
    due: float = 0  # when to try to make it ready
    end: int = 0  # up to here there are no more records, only control records and aborted ones
    reported_end: int | None = None
    failures: Failures = field(default_factory=Failures)


Assignment = dict[tuple[str | None, int | None], Partition]
