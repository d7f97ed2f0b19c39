"""What a consumer knows of a partition that it is assigned."""

from dataclasses import dataclass
from typing import NamedTuple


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
    refused_seeks: int = 0
    due: float = 0  # when to try to make it ready
    end: int = 0  # up to here there are no more records, only control records and aborted ones


Assignment = dict[tuple[str | None, int | None], Partition]
