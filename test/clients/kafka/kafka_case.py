"""What the Kafka scenarios share: one broker, a topic and a group for each test, and consumers.

$CLIENT says whether the consumers are in python or in java.
"""

import atexit
import contextlib
import functools
import itertools
import json
import os
import pathlib
import re
import sys
import tempfile
import unittest

from broker_relay import BrokerRelay
from ckpt_test import connect, value
from confluent_kafka import ConsumerGroupTopicPartitions
from example_case import ExampleCase
from jvm import short_lived
from kafka_broker import Broker

RELAY = BrokerRelay()
FAULTS = pathlib.Path(tempfile.mkdtemp())
CLIENT = os.environ.get("CLIENT", "python")

CLASSIC = {"session.timeout.ms": 4000, "heartbeat.interval.ms": 300}
PROTOCOLS = {
    "eager": CLASSIC | {"partition.assignment.strategy": "range"},
    "cooperative": CLASSIC | {"partition.assignment.strategy": "cooperative-sticky"},
    "kip848": {"group.protocol": "consumer"},
}

JAVA_ASSIGNORS = {"range": "RangeAssignor", "cooperative-sticky": "CooperativeStickyAssignor"}


def only_in(client, reason):
    return unittest.skipIf(CLIENT != client, reason)


def python_consumer(config):
    config = {"fetch.wait.max.ms": 100, "topic.metadata.refresh.interval.ms": 1000} | config
    return [sys.executable, pathlib.Path(__file__).with_name("consumer.py"), json.dumps(config)]


def java_consumer(config):
    config = config | {"fetch.max.wait.ms": 100}
    config["metadata.max.age.ms"] = config.pop("topic.metadata.refresh.interval.ms", 1000)
    if password := config.pop("sasl.password", None):
        config["sasl.jaas.config"] = (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="{config.pop("sasl.username")}" password="{password}";'
        )
    for part in "key", "value":
        config.setdefault(f"{part}.deserializer", "org.apache.kafka.common.serialization.StringDeserializer")
    if assignor := JAVA_ASSIGNORS.get(config.get("partition.assignment.strategy")):
        config["partition.assignment.strategy"] = f"org.apache.kafka.clients.consumer.{assignor}"
    return short_lived("ScenarioConsumer", json.dumps(config))


CONSUMERS = {"python": python_consumer, "java": java_consumer}


@functools.cache
def shared_broker():
    with connect() as db:
        db.execute(
            """
            CREATE TABLE records (topic text, partition integer, record_offset bigint, value text);
            CALL ckpt.table_guard('records', 'kafka/');
            CREATE ROLE loader LOGIN;
            GRANT INSERT ON records TO loader;
            CALL ckpt.grant_access('loader', 'write', 'kafka/');
            """
        )
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    broker = stack.enter_context(Broker(RELAY.port))
    RELAY.broker_port = broker.sasl_port
    return broker


class KafkaCase(ExampleCase):
    protocol = "cooperative"

    def setUp(self):
        super().setUp()
        self.broker = shared_broker()
        self.topic = self.group = self.id().partition(".")[2]
        self.numbers = itertools.count()
        self.expected = []
        self.empty_table()

    def empty_table(self):
        self.db.execute("BEGIN; CALL ckpt.table_waive('records'); TRUNCATE records; COMMIT")

    def create_topic(self, partitions, **settings):
        self.partitions = partitions
        self.broker.create_topic(self.topic, partitions, **settings)

    def key_of(self, partition):
        return f"kafka/{self.group}/{self.topic}/{partition}"

    def send(self, count, partitions=None, producer=None):
        """Sends that many records to each partition, and returns them as they should be loaded."""
        places = list(partitions or range(self.partitions)) * count
        records = [(place, None, f"record {next(self.numbers)}") for place in places]
        return self.broker.produce(self.topic, records, producer)

    def produce(self, *arguments, **options):
        self.expected += self.send(*arguments, **options)

    def start(self, topics=None, client=CLIENT, **settings):
        config = self.broker.config | {"group.id": self.group, "max.poll.records": 20}
        config |= PROTOCOLS[self.protocol] | {name.replace("_", "."): s for name, s in settings.items()}
        return self.spawn([*CONSUMERS[client](config), *(topics or [self.topic])], FAULTS=str(FAULTS))

    def stop(self, consumer):
        consumer.terminate()
        self.assert_exits(consumer, 0)

    def order_freeze(self, consumer, place):
        (FAULTS / "new").write_text(place)
        (FAULTS / "new").rename(FAULTS / str(consumer.pid))

    def is_frozen(self, consumer):
        return os.waitid(os.P_PID, consumer.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT)

    def loaded(self):
        query = "SELECT partition, record_offset, value FROM records WHERE topic = %s"
        return sorted(self.db.execute(query, (self.topic,)))

    def assert_loads(self, consumer):
        count = "SELECT count(*) FROM records WHERE topic = %s"
        consumer.until(lambda: value(self.db, count, self.topic) >= len(self.expected), "every record")
        self.assert_loaded()

    def assert_loaded(self):
        loaded, expected = self.loaded(), sorted(self.expected)
        self.assertTrue(loaded == expected, f"{len(loaded)} records are loaded, of {len(expected)}")

    def status(self, column):
        query = f"SELECT {column} FROM ckpt.status WHERE starts_with(key, %s) ORDER BY length(key), key"
        return [found for (found,) in self.db.execute(query, (self.key_of(""),))]

    def holders(self):
        """The process id of each partition's holder, or None where it has none."""
        return [holder and int(holder.split()[1]) for holder in self.status("holder")]

    def group_offsets(self):
        futures = self.broker.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(self.group)])
        return [
            p.offset for p in sorted(futures[self.group].result().topic_partitions, key=lambda p: p.partition)
        ]

    def repair_named_by(self, consumer, error):
        """The SQL at the end of the error that stopped the consumer."""
        self.assert_exits(consumer, 1)
        found = re.findall(
            rf"^(?:pg_)?ckpt[.$\w]*{error}: .*: ((?:BEGIN|CALL)\b.*?;)$", consumer.log(), re.MULTILINE
        )
        self.assertTrue(found, consumer.log())
        return found[-1]
