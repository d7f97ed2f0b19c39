import signal

from ckpt_test import value
from cli_case import CliCase
from confluent_kafka import Producer
from kafka_broker import Broker


class Consuming(CliCase):
    def test_a_topic_with_a_bad_record(self):
        self.key = "kafka/warehouse/"
        self.create("id integer CONSTRAINT small CHECK (id < 10)")
        broker = self.enterContext(Broker())
        broker.create_topic("orders", 1)
        producer = Producer(broker.config)
        for number in 1, 11, 2:
            producer.produce("orders", f'{{"id": {number}}}')
        producer.flush()
        arguments = ["consume", "--brokers", broker.address, "--group=warehouse", "--into=sink", "orders"]
        arguments += ["-X", "enable.metrics.push=false"]

        self.assertIn("no.such", self.command(*arguments, "-X", "no.such=1", exits=2).stderr)
        self.assertIn("--max-rejects", self.command(*arguments, exits=1).stderr)
        process = self.spawn(["pg-ckpt", *arguments, "--max-rejects=1"], PGUSER="postgres")
        process.until(lambda: value(self.db, "SELECT count(*) = 2 FROM sink"), "the good records")
        process.send_signal(signal.SIGINT)
        self.assert_exits(process, 0)

        [found] = self.results("status", "kafka/warehouse")
        self.assertEqual(
            [(row["rejects"], row["position"]) for row in found["pipelines"]], [(1, None), (0, 3)]
        )
        self.db.execute("ALTER TABLE sink DROP CONSTRAINT small")
        self.command("rejects", self.key, "--retry", "--into=sink")
        self.assertEqual(self.rows(), [(1,), (2,), (11,)])
