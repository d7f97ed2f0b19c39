"""A real Kafka broker, as one KRaft node on loopback. $CKPT_JARS has its jars."""

import os
import pathlib
import socket
import subprocess
import tempfile

from ckpt_test import TIMEOUT_SECONDS, free_ports, wait_until
from confluent_kafka import KafkaError, KafkaException, Producer, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec
from jvm import java, short_lived

JARS = f"{os.environ['CKPT_JARS']}/*"

SETTINGS = """
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port},\\
    SASL_PLAINTEXT://127.0.0.1:{sasl_port}
advertised.listeners=PLAINTEXT://127.0.0.1:{port},SASL_PLAINTEXT://127.0.0.1:{relay_port}
sasl.enabled.mechanisms=PLAIN,OAUTHBEARER
listener.name.sasl_plaintext.plain.sasl.jaas.config={security}.plain.PlainLoginModule required \\
    user_loader="right";
listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config=\\
    {security}.oauthbearer.OAuthBearerLoginModule required \\
    unsecuredLoginStringClaim_sub="broker";
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT
controller.quorum.voters=1@127.0.0.1:{controller_port}
log.dirs={folder}/data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
group.consumer.min.session.timeout.ms=4000
group.consumer.session.timeout.ms=4000
group.consumer.min.heartbeat.interval.ms=500
group.consumer.heartbeat.interval.ms=500
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=65536
"""


class Broker:
    """Its listener for SASL is advertised at relay_port, for a test that stands between."""

    def __init__(self, relay_port=None):
        self.relay_port = relay_port

    def __enter__(self):
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="kafka."))
        self.port, controller_port, self.sasl_port = free_ports(3)
        self.address = f"127.0.0.1:{self.port}"
        self.config = {"bootstrap.servers": self.address, "enable.metrics.push": False}
        self.settings = self.folder / "server.properties"
        self.settings.write_text(
            SETTINGS.format(
                port=self.port,
                controller_port=controller_port,
                folder=self.folder,
                sasl_port=self.sasl_port,
                relay_port=self.relay_port or self.sasl_port,
                security="org.apache.kafka.common.security",
            )
        )
        self.tool("kafka.tools.StorageTool", "format", "-t", "ckptTestClusterAAAAAAA", "-c", self.settings)
        self.start()
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    def start(self):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                java("kafka.Kafka", self.settings, classpath=JARS), stdout=log, stderr=log
            )

        def listens():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_until(listens, "the broker to listen")
        self.admin = AdminClient(self.config | {"log_level": 0})
        wait_until(lambda: self.admin.list_topics(timeout=TIMEOUT_SECONDS).brokers, "the broker to register")

    def stop(self):
        self.process.terminate()
        self.process.wait(TIMEOUT_SECONDS)

    def tool(self, *arguments):
        result = subprocess.run(short_lived(*arguments, classpath=JARS), capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def create_topic(self, name, partitions, **settings):
        config = {setting.replace("_", "."): str(value) for setting, value in settings.items()}
        self.admin.create_topics([NewTopic(name, partitions, 1, config=config)])[name].result()
        self.await_leaders(name, partitions)

    def await_leaders(self, name, partitions):
        def has_leaders():
            try:
                # The broker learns of a topic after its creation has returned. librdkafka keeps an answer
                # of "no leader" from that moment until something else makes it ask again.
                self.admin.describe_topics(TopicCollection([name]))[name].result()
                return self.ends(name, partitions)
            except KafkaException:
                return None

        wait_until(has_leaders, f"the leaders of {name}")

    def delete_topic(self, name):
        self.admin.delete_topics([name])[name].result()

        def is_gone():
            return name not in self.admin.list_topics(timeout=TIMEOUT_SECONDS).topics

        wait_until(is_gone, f"{name} to be gone")

    def ends(self, topic, partitions):
        places = [TopicPartition(topic, number) for number in range(partitions)]
        futures = self.admin.list_offsets({place: OffsetSpec.latest() for place in places})
        return [futures[place].result().offset for place in places]

    def producer(self, **settings):
        config = {setting.replace("_", "."): value for setting, value in settings.items()}
        return Producer(self.config | {"enable.idempotence": True, "log_level": 0} | config)

    def produce(self, topic, records, producer=None):
        """Sends (partition, key, value), and returns (partition, offset, value) for each."""
        producer = self.producer() if producer is None else producer
        results = []
        for partition, key, text in records:
            producer.produce(topic, text, key, partition, on_delivery=lambda *result: results.append(result))
            if len(producer) > 50_000:
                producer.flush(TIMEOUT_SECONDS)
        assert producer.flush(TIMEOUT_SECONDS) == 0
        errors: list[KafkaError] = [error for error, _ in results if error]
        assert not errors, errors[0]
        return [
            (m.partition(), m.offset(), m.value() and m.value().decode(errors="surrogateescape"))
            for _, m in results
        ]
