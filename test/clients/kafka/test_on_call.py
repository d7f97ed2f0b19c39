"""What an operator does to a running group, and sees of it."""

import re
import signal

from ckpt_test import connect, value
from kafka_case import KafkaCase
from servers import crash_and_restart


class OnCall(KafkaCase):
    def setUp(self):
        super().setUp()
        self.create_topic(2)
        self.produce(10)
        self.consumer = self.start()
        self.assert_loads(self.consumer)

    def call(self, procedure, *arguments):
        self.db.execute(f"CALL ckpt.{procedure}(%s{', %s' * len(arguments)})", (self.key_of(0), *arguments))

    def test_pause_holds_up_one_partition_and_shows_as_lag(self):
        self.call("key_pause")
        held = self.send(5, partitions=[0])
        self.consumer.until_logged("waits after KP008")
        self.produce(5, partitions=[1])
        self.assert_loads(self.consumer)
        self.consumer.until(lambda: self.status("lag") == [5, 0], "the lag")

        self.stop(self.consumer)
        self.produce(5, partitions=[1])
        self.assert_loads(consumer := self.start())
        consumer.until(lambda: self.group_offsets() == [10, 20], "the mirror")
        table = self.broker.tool(
            "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
            *("--bootstrap-server", self.broker.address, "--describe", "--group", self.group),
        )
        heading, *lines = (line.split() for line in table.splitlines() if line.strip())
        lags = {line[heading.index("PARTITION")]: line[heading.index("LAG")] for line in lines}
        self.assertEqual(lags, {"0": "5", "1": "0"})

        self.call("key_resume")
        self.expected += held
        self.assert_loads(consumer)

    def test_skip(self):
        self.call("key_pause")
        self.expected += self.send(5, partitions=[0])[2:]
        self.call("cursor_skip", 10, 12)
        self.call("key_resume")
        self.assert_loads(self.consumer)

        self.call("cursor_skip", 15, 16)
        self.expected += self.send(5, partitions=[0])[1:]
        self.assert_loads(self.consumer)

    def test_poison_record_stops_the_consumer_until_it_is_skipped(self):
        self.stop(self.consumer)
        self.produce(13, partitions=[0])
        self.broker.produce(self.topic, [(0, None, "poison")])
        later = self.send(4, partitions=[0])
        self.assert_exits(consumer := self.start(), 1)
        self.assertRegex(consumer.log(), f"(?s)a poison record.*topic {self.topic}, partition 0, offset 23")
        self.assert_loaded()
        self.assertEqual(self.status("state")[0], "failing")
        self.db.execute(re.search(r"CALL .*;", self.status("last_error")[0])[0])
        self.expected += later
        self.assert_loads(self.start())

    def test_a_write_that_always_fails_stops_the_consumer(self):
        self.broker.produce(self.topic, [(0, None, "deadlock")])
        self.assert_exits(self.consumer, 1)
        self.assertRegex(self.status("last_error")[0], "always a deadlock\nThis has happened 5 times")

    def test_acquires_again_after_a_crash(self):
        self.consumer.freeze()
        crash_and_restart()
        self.db = self.enterContext(connect())
        self.consumer.send_signal(signal.SIGCONT)
        self.produce(5)
        self.assert_loads(self.consumer)
        self.assertIn("acquired again after KP009", self.consumer.log())

    def test_rewind_while_no_records_arrive(self):
        with self.db.transaction():
            self.call("cursor_rewind", 4)
            self.db.execute("DELETE FROM records WHERE partition = 0 AND record_offset >= 4")
        self.assert_loads(self.consumer)

    def test_a_stolen_lease_is_taken_back(self):
        self.db.execute("SELECT ckpt.lease_acquire(%s, 'zombie', '1 hour', force => true)", (self.key_of(0),))
        self.produce(5)
        self.assert_loads(self.consumer)

    def test_leases_stay_live(self):
        first = self.status("lease_expires_at")
        later = "SELECT min(lease_expires_at) > %s FROM ckpt.status WHERE starts_with(key, %s)"
        self.consumer.until(lambda: value(self.db, later, max(first), self.key_of("")), "a renewal")

    def test_missing_grant_stops_the_consumer(self):
        self.addCleanup(self.db.execute, "CALL ckpt.grant_access('loader', 'write', 'kafka/')")
        self.db.execute("CALL ckpt.revoke_access('loader', 'kafka/')")
        self.assert_exits(self.consumer, 1)
        self.assertIn("needs write access", self.consumer.log())
