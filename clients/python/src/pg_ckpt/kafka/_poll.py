"""The messages of one poll, sorted into new records and events."""

from collections.abc import Callable, Iterator
from itertools import filterfalse, groupby

from confluent_kafka import KafkaError, Message

from ._partition import Assignment, Partition, Position


class Poll:
    def __init__(
        self, messages: list[Message], assignment: Assignment, tolerate: Callable[[KafkaError], None]
    ) -> None:
        self._tolerate = tolerate
        self.records: list[Message] = []
        self.moves: dict[Partition, Position] = {}
        self.out_of_range: dict[Partition, str] = {}
        # Messages come in runs of one partition, and a plain run costs no step in Python for each.
        for topic, of_topic in groupby(messages, Message.topic):
            for number, of_partition in groupby(of_topic, Message.partition):
                partition = assignment.get((topic, number))
                self._add(partition if partition and partition.ready else None, list(of_partition))

    def _add(self, partition: Partition | None, run: list[Message]) -> None:
        if any(map(Message.error, run)):
            for message in run:
                if error := message.error():
                    self._add_event(partition, error, message)
            run = list(filterfalse(Message.error, run))
        if not (partition and run):
            return
        reached = self.moves.get(partition, partition.position).offset
        if (run[0].offset(), run[-1].offset()) != (reached, reached + len(run) - 1):
            run = list(_without_repeats(run, reached))
        if run:
            self.records += run
            self.moves[partition] = position_after(run[-1])

    def _add_event(self, partition: Partition | None, error: KafkaError, event: Message) -> None:
        if error.code() == KafkaError._PARTITION_EOF:
            if partition:
                partition.end = event.offset() or 0
        elif error.code() in (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION):
            if partition:
                self.out_of_range[partition] = error.str()
        else:
            self._tolerate(error)


def position_after(record: Message) -> Position:
    return Position((record.offset() or 0) + 1, record.leader_epoch())


def _without_repeats(records: list[Message], reached: int) -> Iterator[Message]:
    for record in records:
        if (offset := record.offset() or 0) >= reached:
            reached = offset + 1
            yield record
