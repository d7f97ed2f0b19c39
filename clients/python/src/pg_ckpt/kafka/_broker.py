"""The consumer's settings, and what it asks and tells the broker."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from confluent_kafka import (
    Consumer,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec

from .._retry import log
from ._partition import Partition, Position

_WAIT_SECONDS = 10

# Marks the offsets that this package commits, which it must never take for those of an earlier consumer.
_MIRRORED = "ckpt"

_FORCED = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "isolation.level": "read_committed",
    # Gaps between offsets are legal, so ckpt could not see the jump that any other value makes.
    "auto.offset.reset": "error",
    # The end of a partition takes the cursor past trailing control records and aborted transactions.
    "enable.partition.eof": True,
}

_NOT_FOR_ADMIN = ("group.", "auto.", "fetch.", "queued.", "session.", "heartbeat.", "max.p", "partition.")

_NEEDS_A_PERSON = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.SASL_AUTHENTICATION_FAILED,
    KafkaError.INCONSISTENT_GROUP_PROTOCOL,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError.TOPIC_EXCEPTION,
    KafkaError._AUTHENTICATION,
    # librdkafka skips the records that it cannot read.
    KafkaError._BAD_MSG,
    KafkaError._BAD_COMPRESSION,
    KafkaError._NOT_IMPLEMENTED,
}


def tolerate(error: KafkaError) -> None:
    """Logs an error that librdkafka or a retry overcomes, and raises any other."""
    if error.fatal() or error.code() in _NEEDS_A_PERSON:
        raise KafkaException(error)
    log.warning("Kafka reports %s: %s", error.name(), error.str())


class Broker:
    def __init__(self, config: Mapping[str, Any]) -> None:
        # confluent-kafka would let these old-style settings overrule the forced ones.
        config = {**config, **config.get("default.topic.config", {})}
        config.pop("default.topic.config", None)
        self.poll_interval = timedelta(milliseconds=int(config.get("max.poll.interval.ms", 300_000)))
        self._starts_at_end = config.get("auto.offset.reset") in ("latest", "largest", "end")
        self._incremental = config.get("group.protocol") == "consumer" or "cooperative" in config.get(
            "partition.assignment.strategy", ""
        )
        self.consumer = Consumer({"logger": log, "error_cb": tolerate, **config, **_FORCED})
        for_admin: dict[str, Any] = {
            name: value
            for name, value in config.items()
            if not name.startswith(_NOT_FOR_ADMIN) and name not in (*_FORCED, "on_commit")
        }
        self._admin = AdminClient(for_admin, logger=log)

    def assign_paused(self, partitions: list[TopicPartition]) -> None:
        # librdkafka would look up a logical offset, such as the beginning, and a late answer can undo a seek.
        at_zero = [TopicPartition(p.topic, p.partition, 0) for p in partitions]
        (self.consumer.incremental_assign if self._incremental else self.consumer.assign)(at_zero)
        self.consumer.pause(at_zero)

    def pause(self, partition: Partition) -> None:
        self.consumer.pause([TopicPartition(partition.topic, partition.number)])

    def read_from_position(self, partition: Partition) -> None:
        offset, epoch = partition.position
        place = TopicPartition(partition.topic, partition.number, offset, "", -1 if epoch is None else epoch)
        self.consumer.seek(place)
        self.consumer.resume([place])

    def topic_ids(self, topics: Iterable[str]) -> dict[str, str]:
        futures = self._admin.describe_topics(TopicCollection(list(topics)), request_timeout=_WAIT_SECONDS)
        return {topic: _id_of(future.result()) for topic, future in futures.items()}

    def refuse_unknown(self, topics: list[str]) -> None:
        """A consumer would wait for a mistyped topic for ever. One that starts with ^ is a pattern."""
        try:
            if names := [topic for topic in topics if not topic.startswith("^")]:
                self.topic_ids(names)
        except KafkaException as error:
            if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise ValueError(f"the broker does not have all of the topics {names}") from error
            tolerate(error.args[0])

    def leader_epochs(self, partitions: list[Partition]) -> list[int | None]:
        """Goes by cached leaders. After a failure, topic_ids refreshes them."""
        places = [TopicPartition(p.topic, p.number) for p in partitions]
        futures = self._admin.list_offsets(
            {place: OffsetSpec.latest() for place in places}, request_timeout=_WAIT_SECONDS
        )
        return [futures[place].result().leader_epoch for place in places]

    def serve_admin(self) -> None:
        """Lets the admin client log, and refresh an OAuth token."""
        self._admin.poll(0)

    def bounds(self, partition: Partition) -> tuple[int, int]:
        """The first offset that the broker still has, and the one after its last."""
        found = self.consumer.get_watermark_offsets(
            TopicPartition(partition.topic, partition.number), _WAIT_SECONDS
        )
        if found is None:
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
        return found

    def first_position(self, partition: Partition) -> Position:
        """Where a new key starts: at the offset of the group's earlier consumer, if it had one."""
        [committed] = self.consumer.committed(
            [TopicPartition(partition.topic, partition.number)], _WAIT_SECONDS
        )
        if committed.error:
            raise KafkaException(committed.error)
        if committed.offset >= 0 and committed.metadata != _MIRRORED:
            log.info("%s adopts the group's offset %d", partition.key, committed.offset)
            return Position(committed.offset, committed.leader_epoch)
        return Position(self.bounds(partition)[1 if self._starts_at_end else 0])

    def mirror(self, partitions: Iterable[Partition], wait: bool = False) -> None:
        """Commits the positions to the group, for tools that show lag. The broker refuses a non-member."""
        offsets = [TopicPartition(p.topic, p.number, p.position.offset, _MIRRORED) for p in partitions]
        if offsets and not wait:
            self.consumer.commit(offsets=offsets, asynchronous=True)
        elif offsets:
            for result in self.consumer.commit(offsets=offsets, asynchronous=False):
                if result.error:
                    raise KafkaException(result.error)


def _id_of(description: Any) -> str:
    """As Kafka's own tools print it. librdkafka uses the other alphabet of base64."""
    return str(description.topic_id).replace("+", "-").replace("/", "_")
