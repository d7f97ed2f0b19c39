"""Logins with SASL, lost requests, brokers without topic ids, and the client library's own memory."""

import gc
import sys

from broker_relay import LIST_OFFSETS, SASL_AUTHENTICATE
from confluent_kafka import Uuid
from kafka_case import FAULTS, RELAY, KafkaCase, only_in
from pg_ckpt.kafka._broker import Broker

ZERO_ID = "A" * 22


class BehindRelay(KafkaCase):
    def setUp(self):
        super().setUp()
        RELAY.has_topic_ids, RELAY.loses, RELAY.lost = True, None, 0
        self.create_topic(1)
        self.produce(5)

    def start(self, **settings):
        login = {"sasl_mechanism": "PLAIN", "sasl_username": "loader", "sasl_password": "right"}
        address = {"bootstrap_servers": f"127.0.0.1:{RELAY.port}", "security_protocol": "SASL_PLAINTEXT"}
        return super().start(**address | login | settings)


class Logins(BehindRelay):
    def test_a_wrong_password_ends_the_consumer(self):
        self.assert_exits(consumer := self.start(sasl_password="wrong"), 1)
        self.assertIn("Invalid username or password", consumer.log())

    def test_a_lost_handshake_is_waited_out(self):
        self.assert_loads(consumer := self.start())
        RELAY.loses = SASL_AUTHENTICATE
        RELAY.cut()
        consumer.until(lambda: RELAY.lost > 8, "logins to fail")
        RELAY.loses = None
        self.produce(5)
        self.assert_loads(consumer)

    @only_in("python", "a callback of confluent-kafka")
    def test_a_failed_oauth_refresh_is_waited_out(self):
        self.assert_loads(consumer := self.start(sasl_mechanism="OAUTHBEARER"))
        (FAULTS / "no-token").touch()
        consumer.until(lambda: consumer.log().count("refusing a token") >= 2, "both clients to fail")
        RELAY.cut()
        (FAULTS / "no-token").unlink()
        self.produce(5)
        self.assert_loads(consumer)


class LostRequests(BehindRelay):
    def test_a_lost_question_for_the_end_is_asked_again(self):
        self.assert_loads(consumer := self.start())
        RELAY.loses = LIST_OFFSETS
        consumer.until(lambda: RELAY.lost > 4, "the questions to be lost")
        RELAY.loses = None
        self.produce(5)
        self.assert_loads(consumer)
        consumer.until(lambda: self.status("source_end") == [10], "the new end")


class WithoutTopicIds(BehindRelay):
    def test_needs_a_source_and_keeps_its_position_through_an_upgrade(self):
        RELAY.has_topic_ids = False
        self.assert_exits(consumer := self.start(), 1)
        self.assertIn("gives no id for the topic", consumer.log())
        self.assert_loads(consumer := self.start(source="first"))
        self.stop(consumer)
        self.assertIn("source_reset", self.repair_named_by(self.start(source="second"), "OtherSource"))

        consumer = self.start(source="first")
        self.produce(5)
        self.assert_loads(consumer)
        RELAY.has_topic_ids = True
        RELAY.cut()
        self.produce(5)
        self.assert_loads(consumer)
        self.stop(consumer)
        self.assert_notices_a_new_topic()

    def test_a_stored_zero_id_keeps_its_position(self):
        self.db.execute(
            "SELECT ckpt.source_check(%(key)s, %(id)s, token), ckpt.cursor_advance(%(key)s, 0, 3, token) "
            "FROM ckpt.lease_acquire(%(key)s, 'an earlier release', '1 s') AS token",
            {"key": self.key_of(0), "id": ZERO_ID},
        )
        del self.expected[:3]
        self.assert_loads(consumer := self.start())
        self.stop(consumer)
        self.assert_notices_a_new_topic()

    def assert_notices_a_new_topic(self):
        self.broker.delete_topic(self.topic)
        self.create_topic(1)
        self.produce(30)
        self.db.execute(self.repair_named_by(self.start(), "OtherSource"))
        self.assert_loads(self.start())


@only_in("python", "a leak in confluent-kafka")
class Memory(KafkaCase):
    def test_asking_for_topic_ids_keeps_nothing(self):
        self.create_topic(1)
        broker = Broker(self.broker.config | {"group.id": self.group})
        self.addCleanup(broker.consumer.close)

        def kept_after(calls):
            for _ in range(calls):
                broker.topics([self.topic])
            gc.collect()
            return sum(isinstance(found, Uuid) for found in gc.get_objects()), sys.getallocatedblocks()

        (ids, blocks), (later_ids, later_blocks) = kept_after(200), kept_after(1000)
        self.assertLessEqual(later_ids, ids)
        self.assertLess(later_blocks - blocks, 500)
