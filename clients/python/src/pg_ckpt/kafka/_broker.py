"""The consumer's settings, and what it asks and tells the broker."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from datetime import timedelta
from typing import Any

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec

from .._retry import log
from ._partition import Partition, Position, Start, Topic
from ._topic_ids import take_id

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
    KafkaError.INCONSISTENT_GROUP_PROTOCOL,
    KafkaError.INVALID_SESSION_TIMEOUT,
    KafkaError.TOPIC_EXCEPTION,
    # librdkafka skips the records that it cannot read.
    KafkaError._BAD_MSG,
    KafkaError._BAD_COMPRESSION,
    KafkaError._NOT_IMPLEMENTED,
}

# A wrong password, but also a handshake that was cut off and a token that could not be refreshed.
_LOGIN_FAILED = {KafkaError._AUTHENTICATION, KafkaError.SASL_AUTHENTICATION_FAILED}

_STARTS_AT_END = dict.fromkeys(("earliest", "smallest", "beginning", "error"), False) | dict.fromkeys(
    ("latest", "largest", "end"), True
)


def _flattened(config: Mapping[str, Any]) -> dict[str, Any]:
    """confluent-kafka would let these old spellings overrule the forced settings."""
    flat = {**config, **config.get("default.topic.config", {})}
    flat.pop("default.topic.config", None)
    if "topic.auto.offset.reset" in flat:
        flat["auto.offset.reset"] = flat.pop("topic.auto.offset.reset")
    return flat


def end_in(answer: Future[Any]) -> Position:
    """Waits for one of ask_ends's answers. After a lost connection it may have no offset, and no error."""
    end = answer.result()
    if end.offset < 0:
        raise KafkaException(KafkaError(KafkaError._TRANSPORT, "the broker did not tell a partition's end"))
    return Position(end.offset, end.leader_epoch)


class Broker:
    def __init__(self, config: Mapping[str, Any]) -> None:
        config = _flattened(config)

        def word(name: str, default: str = "") -> str:
            """In librdkafka, case does not count."""
            return str(config.get(name) or default).strip().lower()

        if (reset := word("auto.offset.reset", "earliest")) not in _STARTS_AT_END:
            raise ValueError(f"auto.offset.reset must be earliest or latest, and is {reset}")
        self._starts_at_end = _STARTS_AT_END[reset]
        self._incremental = word("group.protocol") == "consumer" or "cooperative" in word(
            "partition.assignment.strategy"
        )
        self.poll_interval = timedelta(milliseconds=int(config.get("max.poll.interval.ms", 300_000)))
        self._has_logged_in = False
        self.consumer = Consumer({"logger": log, "error_cb": self.tolerate, **config, **_FORCED})
        for_admin: dict[str, Any] = {
            name: value
            for name, value in config.items()
            if not name.startswith(_NOT_FOR_ADMIN) and name not in (*_FORCED, "on_commit")
        }
        self._admin = AdminClient(for_admin, logger=log)

    def tolerate(self, error: KafkaError) -> None:
        """Logs an error that librdkafka or a retry overcomes, and raises any other."""
        never_worked = error.code() in _LOGIN_FAILED and not self._has_logged_in
        if error.fatal() or error.code() in _NEEDS_A_PERSON or never_worked:
            raise KafkaException(error)
        log.warning("Kafka reports %s: %s", error.name(), error.str())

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

    def topics(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those of them that exist."""
        futures = self._admin.describe_topics(TopicCollection(list(names)), request_timeout=_WAIT_SECONDS)
        found = {}
        for name, future in futures.items():
            try:
                description = future.result()
                found[name] = Topic(take_id(description), len(description.partitions))
            except KafkaException as error:
                if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise
        self._has_logged_in = True
        return found

    def refuse_unknown(self, topics: list[str]) -> None:
        """A consumer would wait for a mistyped topic for ever. One that starts with ^ is a pattern."""
        names = [topic for topic in topics if not topic.startswith("^")]
        try:
            if names and set(names) - set(self.topics(names)):
                raise ValueError(f"the broker does not have all of the topics {names}")
        except KafkaException as error:
            self.tolerate(error.args[0])

    def ask_ends(self, partitions: list[Partition]) -> dict[Partition, Future[Any]]:
        """Goes by cached leaders. After a failure, topics refreshes them."""
        places = {p: TopicPartition(p.topic, p.number) for p in partitions}
        futures = self._admin.list_offsets(
            dict.fromkeys(places.values(), OffsetSpec.latest()),
            isolation_level=IsolationLevel.READ_COMMITTED,
            request_timeout=_WAIT_SECONDS,
        )
        return {partition: futures[place] for partition, place in places.items()}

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

    def start_of(self, partition: Partition) -> Start:
        """Where a new key starts: at the offset of the group's earlier consumer, if it had one."""
        [committed] = self.consumer.committed(
            [TopicPartition(partition.topic, partition.number)], _WAIT_SECONDS
        )
        if committed.error:
            raise KafkaException(committed.error)
        if committed.offset >= 0 and committed.metadata != _MIRRORED:
            log.info("%s adopts the group's offset %d", partition.key, committed.offset)
            return Start(committed.offset, committed.leader_epoch)
        earliest, latest = self.bounds(partition)
        return Start(earliest=earliest, latest=latest if self._starts_at_end else None)

    def mirror(self, partitions: Iterable[Partition], wait: bool = False) -> None:
        """Commits the positions to the group, for tools that show lag. The broker refuses a non-member."""
        offsets = [TopicPartition(p.topic, p.number, p.position.offset, _MIRRORED) for p in partitions]
        if offsets and not wait:
            self.consumer.commit(offsets=offsets, asynchronous=True)
        elif offsets:
            for result in self.consumer.commit(offsets=offsets, asynchronous=False):
                if result.error:
                    raise KafkaException(result.error)
