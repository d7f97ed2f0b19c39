"""One member of a consumer group.

The rebalance callbacks only note what is assigned. All database work is in the loop, where an error can be
raised and a wait can be cut short. A partition is paused until it is ready: it has a token, its source is
checked, and the consumer has been sent to its stored position. Any doubt makes it not ready again.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from datetime import timedelta
from typing import Any

import psycopg
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition
from psycopg.errors import LockNotAvailable

from .._blocking import finish
from .._database import Connection, connect, release, report, settle_in
from .._errors import Error, Fenced, LeaseEnded, NoProgress, Paused, TimedOut
from .._links import BlockingLink, TransactionEnded
from .._retry import Backoff, explain, is_retryable, is_waited_out, log
from .._writer import Writer, is_fault_of_setup
from ._broker import Broker, end_in
from ._keys import Keys, describe_bad_record, require_position
from ._partition import Assignment, Partition, Position, Topic
from ._poll import Poll, position_after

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
        writer: Writer,
        key_start: str,
        batch_size: int,
        ttl: timedelta,
        source: str | None,
    ) -> None:
        self.dsn, self.writer, self.batch_size, self.ttl = dsn, writer, batch_size, ttl
        self.topics, self.key_start, self.broker = topics, key_start, Broker(config)
        self.keys = Keys(ttl, self.broker.poll_interval, source)
        self.partitions: Assignment = {}
        self.connection: Connection | None = None
        self.backoff = Backoff(ttl)
        self.subscribed = self.rebalanced = False
        self.writing: list[Partition] = []  # those of the user's write that is open, or has just failed
        self.ends: dict[Partition, Future[Any]] = {}
        self.batches_ahead = 0
        self.retry_at = self.renew_at = self.mirror_at = 0.0

    def run(self, stop: threading.Event) -> None:
        process = os.getpid()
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
                    self.broker.tolerate(error.args[0])
                    self.retry_at = time.monotonic() + _HELD_UP_SECONDS
                    self.hold(self.partitions.values())
        except Exception as error:
            self.report(error)
            raise
        finally:
            if os.getpid() == process:  # a child that write has forked shares the parent's sockets
                self.close()

    def report(self, error: Exception) -> None:
        """On the keys that the error is about, or else on all."""
        named = self.named_by(error)
        for partition in [named] if named else self.writing or self.leased():
            if not report(self.dsn, partition.key, partition.token, error=error):
                break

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
        self.writing = []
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
            self.connection = connect(self.dsn, self.ttl)
            finish(settle_in(BlockingLink(self.connection)))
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
        if self.blames_one(error):
            return
        if self.connection and is_retryable(error):
            self.connection.close()
        if self.writing and is_retryable(error) and not is_waited_out(error):
            for partition in self.writing:
                partition.failures.add(error, f"{partition.position.offset} of {partition.key}", self.ttl)
            self.report(error)
        self.retry_at = time.monotonic() + self.backoff.delay_after(error)

    def named_by(self, error: Exception) -> Partition | None:
        key = error.key if isinstance(error, Error) else None
        return next((p for p in self.partitions.values() if p.key == key), None)

    def blames_one(self, error: psycopg.Error) -> bool:
        """Deals with an error that need hold up only one partition."""
        partition = self.named_by(error)
        if partition and isinstance(error, Fenced | LeaseEnded):
            log.warning("%s is acquired again after %s", partition.key, error.sqlstate)
            self.hold([partition])
            partition.token, partition.fenced, partition.reported_end = None, True, None
            partition.forces = isinstance(error, Fenced)
            return True
        if partition and isinstance(error, Paused | TimedOut):
            log.warning("%s waits after %s: %s", partition.key, error.sqlstate, error.diag.message_primary)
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
            self.broker.mirror(p for p in self.leased() if p.topic_id)
            self.report_ends(db)
            self.mirror_at = now + _MIRROR_SECONDS
        if waiting := [p for p in self.partitions.values() if not p.ready and p.due <= now]:
            topics = self.broker.topics({p.topic for p in waiting})
            for partition in sorted(waiting, key=lambda p: p.due):
                self.prepare(db, partition, topics.get(partition.topic))
                if time.monotonic() > now + _HELD_UP_SECONDS:
                    break

    def pass_control_records(self) -> None:
        """Unless the cursor passes them, they show as lag, and as lost once retention has removed them."""
        if behind := [p for p in self.partitions.values() if p.ready and p.end > p.position.offset]:
            self.check_topics()
            if behind := [partition for partition in behind if partition.ready]:
                ends = self.broker.ask_ends(behind)
                self.store([], {p: end_in(ends[p])._replace(offset=p.end) for p in behind})

    def report_ends(self, db: Connection) -> None:
        """Reports the broker's last answers and asks again, so that no batch waits for that."""
        if all(future.done() for future in self.ends.values()):
            leased = [partition for partition in self.leased() if partition.topic_id]
            for partition in leased:
                if answer := self.ends.get(partition):
                    with suppress(KafkaException):
                        self.unless_lost(self.keys.report_end, db, partition, end_in(answer).offset)
            self.ends = self.broker.ask_ends(leased) if leased else {}

    def unless_lost(self, call: Callable[..., None], *arguments: object) -> None:
        try:
            call(*arguments)
        except (Fenced, LeaseEnded) as error:
            if not self.blames_one(error):
                raise

    def renew(self, db: Connection) -> None:
        """Also finds a takeover, a rewind or a re-created topic where no records arrive."""
        for partition in self.leased():
            self.unless_lost(self.keys.renew, db, partition)
        self.check_topics()

    def check_topics(self) -> None:
        """Records do not carry their topic's id, so the broker is asked after they have been fetched.

        A partition whose topic is gone, or has another id, is held. The server judges that when it is taken.
        """
        if ready := [p for p in self.partitions.values() if p.ready]:
            ids = {name: topic.id for name, topic in self.broker.topics({p.topic for p in ready}).items()}
            self.hold(p for p in ready if p.topic_id != ids.get(p.topic))

    def prepare(self, db: Connection, partition: Partition, topic: Topic | None) -> None:
        if topic is None:
            log.warning("%s waits, because the broker no longer has its topic", partition.key)
            partition.topic_id, partition.due = None, time.monotonic() + _HELD_UP_SECONDS
            return
        try:
            if partition.fenced:
                # A stalled consumer can take a lease after it has lost the partition. Only the broker knows
                # which of two is the member, and it refuses the other's commit.
                self.broker.mirror([partition], wait=True)
            if self.keys.take(db, partition, topic, self.broker.start_of):
                self.broker.read_from_position(partition)
                partition.ready, partition.refused_seeks = True, 0
            else:
                log.warning("waiting for the lease on %s", partition.key)
                partition.due = time.monotonic() + _HELD_UP_SECONDS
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
                self.broker.tolerate(error.args[0])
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
        poll = Poll(messages, self.partitions, self.broker.tolerate)
        try:
            self.store(poll.records, poll.moves)
        except Exception as error:
            # Smaller batches would each have a limit of their own, and so get past it.
            if self.writing and _may_be_a_records_fault(error) and error is not self.writer.over_limit:
                self.find_bad_record(poll.records, error)
            raise
        for partition, reason in poll.out_of_range.items():
            require_position(self.db(), partition, self.broker.bounds(partition), reason)
            self.hold([partition])
        if self.batch_size > 1:
            batches = math.ceil(len(messages) / self.batch_size)
            seconds = max((time.monotonic() - began) / batches, _AHEAD_SECONDS / _AHEAD_BATCHES)
            self.batches_ahead = min(int(_AHEAD_SECONDS / seconds), LARGEST_POLL // self.batch_size)

    def store(self, records: list[Message], moves: dict[Partition, Position]) -> None:
        self.writing = []
        if moves:
            with self.keys.advance(db := self.db(), moves):
                self.writing = list(moves) if records else []
                link, rejected = BlockingLink(db), 0
                for start in range(0, len(records), self.batch_size):
                    rejected += finish(
                        self.writer.write(link, records[start : start + self.batch_size], None)
                    )
            self.writing, self.backoff.failures = [], 0
            self.writer.log_committed(rejected)

    def find_bad_record(self, records: list[Message], error: Exception) -> None:
        """Loads the records before the first that fails alone, by halves, and raises that one's error."""
        suspects = self.writing
        parts = [records]
        while parts:
            part = parts.pop()
            if part is not records:
                try:
                    self.store(part, {self.partition_of(record): position_after(record) for record in part})
                    continue
                except Exception as failure:
                    if not (self.writing and _may_be_a_records_fault(failure)):
                        break
                    error = failure
            if len(part) == 1:
                explain(error, describe_bad_record(self.db(), self.partition_of(part[0]), part[0].offset()))
                raise error from error.__cause__
            parts += part[len(part) // 2 :], part[: len(part) // 2]
        self.writing = suspects
        first = records[0]
        explain(
            error,
            f"No single record was found at fault among {len(records)}, of which the first is of topic "
            f"{first.topic()}, partition {first.partition()}, offset {first.offset()}.",
        )
        raise error from error.__cause__

    def partition_of(self, record: Message) -> Partition:
        return self.partitions[record.topic(), record.partition()]

    def close(self) -> None:
        tokens = {p.key: p.token for p in self.partitions.values() if p.token is not None}
        with suppress(KafkaException):
            self.broker.mirror(p for p in self.leased() if p.topic_id)
        if self.connection:
            with suppress(psycopg.Error), self.connection:
                finish(release(BlockingLink(self.connection), tokens))
        self.broker.consumer.close()


def _may_be_a_records_fault(error: Exception) -> bool:
    is_ckpts = isinstance(error, TransactionEnded | NoProgress | Fenced | LeaseEnded)
    return not (is_ckpts or is_retryable(error) or is_fault_of_setup(error))
