"""One member of a consumer group.

The rebalance callbacks only note what is assigned. All database work is in the loop, where an error can be
raised and a wait can be cut short. A partition is paused until it is ready: it has a token, its source is
checked, and the consumer has been sent to its stored position. Any doubt makes it not ready again.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

import psycopg
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition
from psycopg.errors import LockNotAvailable

from .._database import Connection, check_written, connect, prepare_unless_pooled, require
from .._errors import Error, Fenced, OtherSource, Paused, TimedOut
from .._lease import release
from .._retry import Backoff, log
from ._broker import Broker, tolerate
from ._keys import Keys
from ._partition import Assignment, Partition, Position
from ._poll import Poll
from ._repairs import position_lost, topic_recreated

_POLL_SECONDS = 0.1
LARGEST_POLL = 1_000_000  # confluent-kafka's limit
_MIRROR_SECONDS = 1
_HELD_UP_SECONDS = 1
_SEEKS_BEFORE_REJOINING = 10

# In a backlog, further batches share the first one's transaction and its check of the topics' ids: as many
# as can be written in this time, up to this number.
_AHEAD_SECONDS, _AHEAD_BATCHES = 0.2, 9


class Member:
    def __init__(
        self,
        dsn: str,
        config: Mapping[str, Any],
        topics: list[str],
        write: Callable[[Connection, list[Message]], object],
        key_start: str,
        batch_size: int,
        ttl: timedelta,
    ) -> None:
        self.dsn, self.write, self.batch_size, self.ttl = dsn, write, batch_size, ttl
        self.topics, self.key_start, self.broker = topics, key_start, Broker(config)
        self.keys = Keys(ttl, longest_batch=self.broker.poll_interval)
        self.partitions: Assignment = {}
        self.connection: Connection | None = None
        self.backoff = Backoff()
        self.subscribed = self.rebalanced = self.writing = False
        self.batches_ahead = 0
        self.retry_at = self.renew_at = self.mirror_at = 0.0

    def run(self, stop: threading.Event) -> None:
        try:
            self.broker.refuse_unknown(self.topics)
            while not stop.is_set():
                try:
                    self.step()
                except psycopg.Error as error:
                    self.recover(error)
                except KafkaException as error:
                    if self.writing:  # the user's own, as from a deserializer
                        raise
                    tolerate(error.args[0])
                    self.retry_at = time.monotonic() + _HELD_UP_SECONDS
                    self.hold(self.partitions.values())
        finally:
            self.close()

    def subscribe(self) -> None:
        self.broker.consumer.subscribe(self.topics, on_assign=self.on_assign, on_revoke=self.on_revoke)
        self.subscribed = True

    def on_assign(self, _: Consumer, assigned: list[TopicPartition]) -> None:
        self.rebalanced = True
        self.broker.assign_paused(assigned)
        for place in assigned:
            key = f"{self.key_start}/{place.topic}/{place.partition}"
            self.partitions[place.topic, place.partition] = Partition(place.topic, place.partition, key)
        log.info("assigned %d partitions, and has %d", len(assigned), len(self.partitions))

    def on_revoke(self, _: Consumer, revoked: list[TopicPartition]) -> None:
        self.rebalanced = True
        for place in revoked:
            self.partitions.pop((place.topic, place.partition), None)

    def step(self) -> None:
        self.writing = False
        if not (self.subscribed or self.partitions):
            self.subscribe()
        # Polling goes on while the database is away, or the group would expel this member.
        if time.monotonic() >= self.retry_at:
            self.keep_up(self.db())
        messages = self.broker.consumer.consume(self.batch_size, _POLL_SECONDS)
        if len(messages) == self.batch_size and self.batches_ahead:
            messages += self.broker.consumer.consume(self.batch_size * self.batches_ahead, 0)
        if self.rebalanced:
            # These may date from before the rebalance.
            self.rebalanced = False
            self.hold(self.partitions.values())
        elif messages:
            self.load(messages)

    def db(self) -> Connection:
        if self.connection is None or self.connection.closed:
            self.connection = connect(self.dsn)
            require(self.connection)
            prepare_unless_pooled(self.connection)
        return self.connection

    def leased(self) -> list[Partition]:
        return [partition for partition in self.partitions.values() if partition.token is not None]

    def hold(self, partitions: Iterable[Partition]) -> None:
        for partition in partitions:
            if partition.ready:
                partition.ready = False
                self.broker.pause(partition)

    def recover(self, error: psycopg.Error) -> None:
        """The failed batch is read again, from the positions that the database has."""
        self.hold(self.partitions.values())
        if not self.blames_one(error):
            self.retry_at = time.monotonic() + self.backoff.delay_after(error)
            if self.connection:
                self.connection.close()

    def blames_one(self, error: psycopg.Error) -> bool:
        """Deals with an error that need hold up only one partition."""
        key = error.key if isinstance(error, Error) else None
        partition = next((p for p in self.partitions.values() if p.key == key), None)
        if partition and isinstance(error, Fenced):
            log.warning("%s was taken over or rewound", key)
            self.hold([partition])
            partition.token, partition.fenced = None, True
            return True
        if partition and isinstance(error, Paused | TimedOut):
            log.warning("%s waits after %s: %s", key, error.sqlstate, error.diag.message_primary)
            partition.due = time.monotonic() + _HELD_UP_SECONDS
            return True
        return False

    def keep_up(self, db: Connection) -> None:
        now = time.monotonic()
        if now >= self.renew_at:
            self.renew(db)
            self.renew_at = now + self.ttl.total_seconds() / 3
        if now >= self.mirror_at:
            self.broker.serve_admin()
            self.pass_control_records()
            self.broker.mirror(self.leased())
            self.mirror_at = now + _MIRROR_SECONDS
        if waiting := [p for p in self.partitions.values() if not p.ready and p.due <= now]:
            topic_ids = self.broker.topic_ids({p.topic for p in waiting})
            for partition in sorted(waiting, key=lambda p: p.due):
                self.prepare(db, partition, topic_ids[partition.topic])
                if time.monotonic() > now + _HELD_UP_SECONDS:
                    break

    def pass_control_records(self) -> None:
        """Unless the cursor passes them, they show as lag, and as lost once retention has removed them."""
        if behind := [p for p in self.partitions.values() if p.ready and p.end > p.position.offset]:
            epochs = self.broker.leader_epochs(behind)
            self.store([], {p: Position(p.end, epoch) for p, epoch in zip(behind, epochs)})

    def renew(self, db: Connection) -> None:
        """Also finds a takeover, a rewind or a re-created topic where no records arrive."""
        for partition in self.leased():
            try:
                self.keys.renew(db, partition)
            except Fenced as error:
                self.blames_one(error)
        self.check_topics()

    def check_topics(self) -> None:
        """Records do not carry their topic's id, so the broker is asked after they have been fetched."""
        if partitions := [p for p in self.partitions.values() if p.ready]:
            topic_ids = self.broker.topic_ids({p.topic for p in partitions})
            for partition in partitions:
                if partition.topic_id != topic_ids[partition.topic]:
                    raise topic_recreated(partition, topic_ids[partition.topic])

    def prepare(self, db: Connection, partition: Partition, topic_id: str) -> None:
        try:
            if partition.fenced:
                # A stalled consumer can take a lease after it has lost the partition. Only the broker knows
                # which of two is the member, and it refuses the other's commit.
                self.broker.mirror([partition], wait=True)
            self.keys.take(db, partition, topic_id, self.broker.first_position)
            self.broker.read_from_position(partition)
            partition.ready, partition.refused_seeks = True, 0
        except OtherSource as error:
            raise topic_recreated(partition, topic_id) from error
        except LockNotAvailable:
            log.warning("%s waits for another transaction", partition.key)
            partition.due = time.monotonic() + _HELD_UP_SECONDS
        except Error as error:
            if not self.blames_one(error):
                raise
        except KafkaException as error:
            if error.args[0].code() == KafkaError._STATE:
                self.await_start(partition)
            else:
                tolerate(error.args[0])
                partition.due = time.monotonic() + _HELD_UP_SECONDS

    def await_start(self, partition: Partition) -> None:
        """librdkafka has not started the partition yet, or has stopped it at an offset out of range."""
        partition.refused_seeks += 1
        partition.due = time.monotonic() + _POLL_SECONDS * partition.refused_seeks
        if partition.refused_seeks >= _SEEKS_BEFORE_REJOINING and self.subscribed:
            log.warning("%s does not start, so this consumer joins the group again", partition.key)
            self.broker.consumer.unsubscribe()
            self.subscribed = False

    def load(self, messages: list[Message]) -> None:
        self.check_topics()
        began = time.monotonic()
        poll = Poll(messages, self.partitions)
        self.store(poll.records, poll.moves)
        for partition, reason in poll.out_of_range.items():
            if error := position_lost(partition, *self.broker.bounds(partition), reason):
                raise error
            self.hold([partition])
        if self.batch_size > 1:
            batches = math.ceil(len(messages) / self.batch_size)
            seconds = max((time.monotonic() - began) / batches, _AHEAD_SECONDS / _AHEAD_BATCHES)
            self.batches_ahead = min(int(_AHEAD_SECONDS / seconds), LARGEST_POLL // self.batch_size)

    def store(self, records: list[Message], moves: dict[Partition, Position]) -> None:
        if moves:
            with self.keys.advance(db := self.db(), moves):
                self.writing = True
                for start in range(0, len(records), self.batch_size):
                    check_written(self.write(db, records[start : start + self.batch_size]))
                self.writing = False
            self.backoff.failures = 0

    def close(self) -> None:
        tokens = {p.key: p.token for p in self.partitions.values() if p.token is not None}
        with suppress(KafkaException):
            self.broker.mirror(self.leased())
        if self.connection:
            with suppress(psycopg.Error), self.connection:
                release(self.connection, tokens)
        self.broker.consumer.close()
