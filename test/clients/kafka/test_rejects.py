"""Each record of a topic ends once in the table or in ckpt.rejects, and only a bad one there."""

import json
import signal

from ckpt_test import value
from example_case import AT_COMMIT, AT_INSERT
from kafka_case import KafkaCase, only_in

BAD = [
    b'{"id": 1, "tex',
    b'{"id": -1, "text": "\\u0000"}',
    b'{"id": -2, "text": "\0"}',
    b'{"id": -3, "text": "\xff"}',
    None,
    b"",
    b'{"id": "four"}',
    b'{"id": -5, "text": "refused"}',
]

# A record that was written twice would show as a reject.
SETUP = f"""
    DROP TABLE IF EXISTS events;
    CREATE TABLE events (id integer PRIMARY KEY, text text CHECK (text <> 'refused'));
    CALL ckpt.table_guard('events', 'kafka/');
    GRANT INSERT ON events TO loader;
    CREATE OR REPLACE FUNCTION pass_gate() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN PERFORM pg_advisory_xact_lock_shared(TG_ARGV[0]::bigint); RETURN NULL; END $$;
    CREATE TRIGGER at_insert AFTER INSERT ON events
        FOR EACH ROW WHEN (NEW.text = 'gate') EXECUTE FUNCTION pass_gate({AT_INSERT});
    CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON events INITIALLY DEFERRED
        FOR EACH ROW WHEN (NEW.text = 'gate') EXECUTE FUNCTION pass_gate({AT_COMMIT});
"""


class RejectsScenario:
    protocol = "kip848"

    def setUp(self):
        super().setUp()
        self.db.execute(SETUP)
        self.create_topic(2)
        self.good, self.bad = [], []

    def start(self, max_rejects=20, **settings):
        return super().start(writer=self.writer, max_rejects=max_rejects, **settings)

    def event(self, text="é"):
        self.good.append((next(self.numbers), text))
        return json.dumps({"id": self.good[-1][0], "text": text}, ensure_ascii=False).encode()

    def publish(self, partition, records):
        """Each record comes with whether it is bad."""
        sent = self.broker.produce(self.topic, [(partition, "key", record) for record, _ in records])
        for (_, offset, _), (record, is_bad) in zip(sent, records, strict=True):
            if is_bad:
                self.bad.append((f"{self.topic}/{partition}:{offset}", record))

    def publish_mixed(self, partition, last="é"):
        records = [(first := self.event(), False), (first, True)]
        for record in BAD:
            records += (record, True), (self.event(), False)
        self.publish(partition, [*records, (self.event(last), False)])

    def stored(self):
        query = "SELECT origin, record FROM ckpt.rejects WHERE key = %s"
        rejects = self.db.execute(query, (f"kafka/{self.group}/",)).fetchall()
        return sorted(self.db.execute("TABLE events")), sorted(rejects, key=lambda reject: reject[0])

    def assert_each_once(self, consumer):
        reached = lambda: sum(filter(None, self.status("checkpoint_id")))  # noqa: E731
        consumer.until(lambda: reached() == len(self.good) + len(self.bad), "every record")
        self.assertEqual(self.stored(), (self.good, sorted(self.bad)))

    def test_bad_records_are_set_aside(self):
        self.publish_mixed(0)
        self.publish_mixed(1)
        self.assert_each_once(consumer := self.start())
        consumer.until_logged("set aside in ckpt.rejects")

    def test_kills_and_takeovers(self):
        consumer = self.start()
        for gate, fault in (
            (AT_INSERT, signal.SIGKILL),
            (AT_COMMIT, signal.SIGKILL),
            (AT_INSERT, signal.SIGSTOP),
        ):
            with self.closed_gate(gate) as keeper:
                self.publish_mixed(0, last="gate")
                self.until_blocked_by(keeper, consumer)
                if fault == signal.SIGSTOP:
                    consumer.freeze()
                else:
                    consumer.kill()
                    consumer.wait()
            self.publish_mixed(1)
            victim, consumer = consumer, self.start()
            self.assert_each_once(consumer)

        victim.send_signal(signal.SIGCONT)
        victim.until(lambda: set(self.holders()) == {victim.pid, consumer.pid}, "the frozen one to be back")
        self.publish_mixed(0)
        self.publish_mixed(1)
        self.assert_each_once(victim)

    def test_too_many_stop_the_consumer(self):
        self.publish(0, [(self.event(), False), (BAD[0], True), (BAD[4], True), (self.event(), False)])
        self.assert_exits(consumer := self.start(max_rejects=1), 1)
        self.assertRegex(self.status("last_error")[0], f"(?s){self.topic}/0:1.*more than max_?[rR]ejects")
        self.assertEqual(self.stored(), ([], []), consumer.log())
        self.assert_each_once(self.start(max_rejects=2))

    def test_by_default_the_first_stops_it(self):
        self.publish(0, [(self.event(), False), (BAD[0], True), (self.event(), False)])
        self.assert_exits(self.start(max_rejects=0), 1)
        self.assertIn("partition 0, offset 1.", self.status("last_error")[0])
        self.assertEqual(self.stored(), (self.good[:1], []))

    def test_a_missing_partition_costs_no_record(self):
        self.db.execute(
            "DROP TABLE events; CREATE TABLE events (id integer, text text) PARTITION BY LIST (id)"
        )
        self.db.execute("GRANT INSERT ON events TO loader")
        self.publish(0, [(self.event(), False)])
        self.assert_exits(self.start(), 1)
        self.assertIn("no partition", self.status("last_error")[0])
        self.assertEqual(self.stored(), ([], []))

    def test_no_other_failure_costs_a_record(self):
        self.db.execute("REVOKE INSERT ON events FROM loader")
        self.publish(0, [(self.event("gate"), False)])
        self.assert_exits(consumer := self.start(), 1)
        self.assertRegex(consumer.log(), "permission denied")
        self.assertNotIn("cursor_skip", consumer.log())
        self.db.execute("GRANT INSERT ON events TO loader")

        with self.closed_gate(AT_INSERT) as keeper:
            backend = self.until_blocked_by(keeper, consumer := self.start())
            value(self.db, "SELECT pg_terminate_backend(%s)", backend)
            self.until_gone(backend)
        self.assert_each_once(consumer)

        self.db.execute(
            """
            CREATE OR REPLACE FUNCTION deadlock() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN RAISE deadlock_detected; END';
            CREATE TRIGGER deadlock BEFORE INSERT ON events EXECUTE FUNCTION deadlock();
            """
        )
        self.publish(0, [(self.event(), False)])
        self.assert_exits(consumer, 1)
        self.assertRegex(self.status("last_error")[0], "deadlock_detected")
        self.assertEqual(self.stored(), (self.good[:1], []))


class Into(RejectsScenario, KafkaCase):
    writer = "into"

    def test_options(self):
        self.db.execute(
            "ALTER TABLE events ADD doc jsonb, ALTER id SET DEFAULT 7; GRANT ALL ON events TO loader"
        )
        for self.writer, record, row in (
            ("documents", b"[1]", (7, None, [1])),
            ("updates", b'{"id": 7, "text": "new", "other": 0}', (7, "new", [1])),
        ):
            self.publish(0, [(record, False)])
            consumer = self.start(max_rejects=0)
            consumer.until(lambda row=row: self.stored() == ([row], []), "the row")
            self.stop(consumer)

    @only_in("java", "has deserializers")
    def test_another_format_is_refused(self):
        consumer = self.start(value_deserializer="org.apache.kafka.common.serialization.LongDeserializer")
        self.assert_exits(consumer, 1)
        self.assertIn("value.deserializer must be", consumer.log())


class OwnWrite(RejectsScenario, KafkaCase):
    writer = "own"
