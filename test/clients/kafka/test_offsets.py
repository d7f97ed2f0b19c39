"""Where a consumer starts, the gaps that it passes, and the ones that it must not."""

import os
import shutil
import sys
from unittest import mock

from ckpt_test import TIMEOUT_SECONDS, value, wait_until
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import NewPartitions
from jvm import short_lived
from kafka_case import CLIENT, PROTOCOLS, KafkaCase, only_in
from manual import code_blocks, save_program


class Starting(KafkaCase):
    def test_offset_0_and_a_restart(self):
        self.create_topic(2)
        self.produce(1, partitions=[0])
        consumer = self.start()
        self.assert_loads(consumer)
        self.assertEqual(self.loaded(), [(0, 0, "record 0")])
        self.stop(consumer)
        self.assertEqual(set(self.status("lease_live")), {False})

        self.produce(3)
        self.assert_loads(self.start())
        self.assertEqual(self.status("checkpoint_id"), [4, 3])

    def test_latest_counts_only_at_the_first_start(self):
        self.create_topic(2)
        self.send(5, partitions=[0])
        consumer = self.start(auto_offset_reset="latest")
        consumer.until(lambda: self.status("checkpoint_id") == [5, None], "both keys")
        self.stop(consumer)
        self.produce(3)
        self.assert_loads(self.start(auto_offset_reset="latest"))

    def test_a_partition_that_is_added_later_starts_at_its_beginning(self):
        self.protocol = "kip848"
        self.create_topic(2)
        self.send(5)
        # Case does not count.
        settings = {"auto_offset_reset": "LATEST", "group_protocol": "CONSUMER"}
        consumer = self.start(**settings)
        consumer.until(lambda: self.status("checkpoint_id") == [5, 5], "both keys")
        self.stop(consumer)
        self.broker.admin.create_partitions([NewPartitions(self.topic, 4)])[self.topic].result()
        self.broker.await_leaders(self.topic, 4)
        self.produce(3, partitions=range(4))
        self.assert_loads(self.start(**settings))

    def test_adopts_a_group_but_never_its_own_mirror(self):
        self.create_topic(2)
        records = self.send(10)
        earlier = Consumer(self.broker.config | {"group.id": self.group})
        earlier.commit(offsets=[TopicPartition(self.topic, 0, 7)], asynchronous=False)
        earlier.close()
        self.expected = [record for record in records if record[0] == 1 or record[1] >= 7]
        consumer = self.start()
        self.assert_loads(consumer)
        consumer.until(lambda: self.group_offsets() == [10, 10], "the mirror")
        self.stop(consumer)

        self.empty_table()
        self.db.execute("CALL ckpt.cursor_rewind(%s, 0)", (self.key_of(0),))
        self.db.execute("CALL ckpt.key_drop(%s)", (self.key_of(1),))
        self.db.execute("CALL ckpt.key_resume(%s)", (self.key_of(1),))
        self.expected = records
        self.assert_loads(self.start())

    def test_settings_that_would_lose_records_are_overruled(self):
        self.create_topic(1)
        producer = self.broker.producer(transactional_id=self.group)
        producer.init_transactions(TIMEOUT_SECONDS)
        for commits in False, True, False, True, False:
            producer.begin_transaction()
            records = self.send(5, producer=producer)
            (producer.commit_transaction if commits else producer.abort_transaction)(TIMEOUT_SECONDS)
            self.expected += records if commits else []
        consumer = self.start(isolation_level="read_uncommitted", enable_auto_commit=True)
        consumer.until(lambda: self.status("checkpoint_id") == [30], "the cursor to pass the last marker")
        self.assert_loaded()

    def test_two_topics_and_a_mistyped_one(self):
        self.create_topic(1)
        other = f"{self.topic}.other"
        consumer = self.start([self.topic, other])
        self.assert_exits(consumer, 1)
        self.assertIn("does not have all of the topics", consumer.log())

        self.broker.create_topic(other, 1)
        self.produce(300)
        self.broker.produce(other, [(0, None, "other")] * 500)
        consumer = self.start([self.topic, other])
        self.assert_loads(consumer)
        counts = "SELECT count(*), count(DISTINCT record_offset) FROM records WHERE value = 'other'"
        consumer.until(lambda: self.db.execute(counts).fetchone() == (500, 500), "the other topic")


class Gaps(KafkaCase):
    def test_compaction(self):
        self.create_topic(1, cleanup_policy="compact", segment_ms=1, min_cleanable_dirty_ratio=0)
        self.broker.produce(self.topic, [(0, "kept", "first")] + [(0, "changing", str(n)) for n in range(50)])

        def compacted():
            self.broker.produce(self.topic, [(0, "roll", "a new segment")])
            reader = Consumer(self.broker.config | {"group.id": "reader"})
            reader.assign([TopicPartition(self.topic, 0, 1)])
            offset = reader.poll(TIMEOUT_SECONDS).offset()
            reader.close()
            return offset == 50

        wait_until(compacted, "the cleaner")
        consumer = self.start()
        consumer.until(lambda: self.status("checkpoint_id") == self.broker.ends(self.topic, 1), "the end")
        self.assertEqual(self.loaded()[:2], [(0, 0, "first"), (0, 50, "49")])

    def delete_below(self, offset):
        for future in self.broker.admin.delete_records([TopicPartition(self.topic, 0, offset)]).values():
            future.result()

    def test_retention_past_the_cursor(self):
        self.create_topic(1)
        consumer = self.start()
        consumer.until(lambda: self.status("source IS NOT NULL") == [True], "the key")
        # The second time round there is a cursor.
        for lost_from in 0, 10:
            self.stop(consumer)
            self.expected += self.send(10)[4:]
            self.delete_below(lost_from + 4)
            repair = self.repair_named_by(self.start(), "PositionLost")
            self.assertEqual(
                repair, f"CALL ckpt.cursor_skip('{self.key_of(0)}', {lost_from}, {lost_from + 4});"
            )
            self.db.execute(repair)
            self.assert_loads(consumer := self.start())

    def lose_records_past_the_cursor(self):
        self.create_topic(1)
        self.produce(5)
        self.assert_loads(consumer := self.start())
        self.stop(consumer)
        self.send(10)
        self.delete_below(9)

    @only_in("python", "a setting of confluent-kafka")
    def test_old_style_reset_setting_is_overruled(self):
        self.lose_records_past_the_cursor()
        consumer = self.start(default_topic_config={"auto.offset.reset": "earliest"})
        self.assertIn("cursor_skip", self.repair_named_by(consumer, "PositionLost"))

    @only_in("python", "librdkafka reports a loss only once")
    def test_loss_is_reported_although_its_event_was_dropped(self):
        self.lose_records_past_the_cursor()
        for self.protocol in PROTOCOLS:
            with self.subTest(self.protocol), mock.patch.dict(os.environ, FAIL_FIRST_POLL="1"):
                consumer = self.start()
                self.assertIn("cursor_skip", self.repair_named_by(consumer, "PositionLost"))
                self.assertIn("retrying after 40001", consumer.log())

    def test_corrupt_batch_stops_the_consumer(self):
        self.create_topic(1)
        self.produce(1)
        self.broker.produce(self.topic, [(0, None, "about to rot")])
        self.send(1)
        [segment] = (self.broker.folder / "data" / f"{self.topic}-0").glob("*.log")
        with open(segment, "r+b") as file:
            file.seek(file.read().index(b"about to rot"))
            file.write(b"A")
        consumer = self.start(check_crcs=True)
        self.assert_exits(consumer, 1)
        self.assertRegex(consumer.log(), "_BAD_MSG|is corrupt")
        self.assertIn(self.status("checkpoint_id"), ([None], [1]))

    def test_retention_before_the_first_start_is_no_loss(self):
        self.create_topic(1)
        self.expected = self.send(10)[4:]
        self.delete_below(4)
        self.assert_loads(self.start())

    def recreate(self):
        self.broker.delete_topic(self.topic)
        self.create_topic(1)
        return self.send(50)

    def test_recreated_topic(self):
        self.create_topic(1)
        self.produce(20)
        self.assert_loads(consumer := self.start())
        self.stop(consumer)
        records = self.recreate()
        repair = self.repair_named_by(self.start(), "OtherSource")
        self.assert_loaded()
        self.db.execute(repair)
        self.expected += records
        self.assert_loads(self.start())

        described = self.broker.tool(
            "org.apache.kafka.tools.TopicCommand", "--bootstrap-server", self.broker.address,
            "--describe", "--topic", self.topic,
        )  # fmt: skip
        self.assertIn(f"TopicId: {self.status('source')[0]}\t", described)

    def test_topic_recreated_under_a_running_consumer(self):
        self.create_topic(1)
        self.produce(20)
        self.assert_loads(consumer := self.start())
        self.recreate()
        self.assertIn("source_reset", self.repair_named_by(consumer, "OtherSource"))
        self.assert_loaded()

    def test_a_deleted_topic_holds_up_no_other(self):
        self.protocol = "eager"
        self.create_topic(2)
        self.broker.create_topic(doomed := f"{self.topic}.doomed", 2)
        self.produce(5)
        # Without a look at the metadata, no rebalance comes to its aid.
        consumer = self.start([self.topic, doomed], topic_metadata_refresh_interval_ms=300_000)
        self.assert_loads(consumer)
        self.broker.delete_topic(doomed)
        for _ in range(3):
            self.produce(5)
            self.assert_loads(consumer)
        self.stop(consumer)

    def test_log_truncated_and_grown_past_the_cursor(self):
        """As after an unclean election: the new leader lacks the last records, and takes new ones."""
        self.create_topic(1)
        log, saved = self.broker.folder / "data" / f"{self.topic}-0", self.broker.folder / "saved"
        kept = self.send(10)
        shutil.copytree(log, saved)
        self.expected = kept + self.send(10)
        self.assert_loads(consumer := self.start())
        self.stop(consumer)

        self.broker.stop()
        shutil.rmtree(log)
        saved.rename(log)
        self.broker.start()
        replacements = self.send(30)
        repair = self.repair_named_by(consumer := self.start(), "PositionLost")
        self.assertIn("end offset is 10", consumer.log())
        self.assert_loaded()
        self.db.execute(repair.replace("OFFSET", "10"))
        self.expected += replacements
        self.assert_loads(consumer := self.start())
        self.stop(consumer)

        # A skip over the end of an epoch is no truncation.
        self.db.execute("CALL ckpt.cursor_rewind(%s, 0)", (self.key_of(0),))
        self.db.execute(
            "SELECT ckpt.bookmark_put_returning(%(key)s, 'ckpt.kafka', 1, '{\"leader_epoch\": 0}', "
            "ckpt.lease_acquire(%(key)s, 'test', '1 s', force => true))",
            {"key": self.key_of(0)},
        )
        self.db.execute("CALL ckpt.cursor_skip(%s, 0, 35)", (self.key_of(0),))
        self.expected += replacements[-5:]
        self.assert_loads(self.start())


class Manual(KafkaCase):
    def test_the_guides_program(self):
        self.db.execute("".join(code_blocks("docs/guides/kafka.md", "sql")))
        self.broker.create_topic("clicks", 1)
        self.broker.produce(
            "clicks", [(0, "key", v) for v in ('{"page": "/home"}', None, '{"page": "/cart"}')]
        )
        program = save_program("docs/guides/kafka.md", CLIENT)
        consumer = self.spawn(
            short_lived(program) if CLIENT == "java" else [sys.executable, program],
            BROKERS=self.broker.address,
            DATABASE_URL="user=clicks_loader",
            JDBC_URL=f"{os.environ.get('JDBC_URL')}?user=clicks_loader",
        )
        consumer.until(
            lambda: value(self.db, "SELECT array_agg(page) FROM clicks") == ["/home", "/cart"], "the rows"
        )
        self.broker.produce("clicks", [(0, "only a tombstone", None)])
        cursor = "SELECT checkpoint_id FROM ckpt.cursor_get('kafka/warehouse/clicks/0')"
        consumer.until(lambda: value(self.db, cursor) == 4, "the tombstone")
        origins = "SELECT array_agg(origin ORDER BY origin) FROM ckpt.rejects WHERE key = 'kafka/warehouse/'"
        self.assertEqual(value(self.db, origins), ["clicks/0:1", "clicks/0:3"])
        consumer.terminate()
        self.assert_exits(consumer, 143 if CLIENT == "java" else 0)
        self.assertFalse(
            value(self.db, "SELECT lease_live FROM ckpt.status WHERE key = 'kafka/warehouse/clicks/0'")
        )
