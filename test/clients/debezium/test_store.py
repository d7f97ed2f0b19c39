"""CkptOffsetStore in a plain engine, and moving in from Debezium's JDBC store."""

import contextlib
import os
import signal

from ckpt_test import connect, free_ports, value
from debezium_case import DebeziumCase, new_source
from manual import code_blocks
from servers import crash_and_restart

SINK = f"{os.environ['JDBC_URL']}?user=loader"


class Store(DebeziumCase):
    def start(self, program="ScenarioEngine", **settings):
        store = {"offset_storage": "ckpt.debezium.CkptOffsetStore", "offset_storage_ckpt_url": SINK}
        store |= {"heartbeat_interval_ms": 50, "message_prefix_exclude_list": "ckpt.heartbeat"}
        return super().start(program, **store | settings)

    def assert_stores(self, engine, expected):
        """Also waits for a heartbeat after the last commit, so that the next engine repeats nothing."""
        self.assert_loads(engine, expected)
        lsn = value(self.db, "SELECT value #> '{source,lsn}' FROM changes ORDER BY number DESC")
        field = "lsn" if expected[-1][0] == "r" else "lsn_commit"
        least = lsn + (field == "lsn_commit")
        engine.until(lambda: (self.offset() or {}).get(field, 0) >= least, "the offset")

    def test_a_restart_inside_a_change_repeats_its_transaction(self):
        """Left to itself, the connector would skip the insert of the new primary key."""
        self.insert(1, 1)
        with self.refusing(2):
            engine = self.start(max_batch_size=1, heartbeat_interval_ms=0)
            self.assert_stores(engine, [("r", 1)])
            before = self.insert(100, 100)
            self.source.execute("UPDATE items SET id = 2 WHERE id = 1")
            self.assertIn('"poison"', self.last_words(engine))
        deleted, last = [("d", 1), (None, 1)], self.insert(101, 101)
        self.assert_loads(self.start(), [("r", 1), *before, *deleted, *deleted, ("c", 2), *last])

    def test_history_standby_and_fence(self):
        self.insert(1, 1)
        engine = self.start(offset_storage_ckpt_ttl_ms=6000, heartbeat_interval_ms=0)
        self.assert_stores(engine, expected := [("r", 1)])
        standby = self.start(offset_storage_ckpt_holder="standby", offset_storage_ckpt_ttl_ms=3_600_000)
        standby.until_logged("waiting for the lease")

        # With nothing to write, this engine learns of it when it renews its lease.
        self.db.execute("SELECT ckpt.lease_acquire(%s, 'standby', '1 hour', force => true)", (self.key,))
        self.assertIn("Fenced", self.last_words(engine))
        self.assert_stores(standby, expected + self.insert(2, 3))
        history = "SELECT count(DISTINCT data) FROM ckpt.bookmark_history WHERE key = %s"
        self.assertGreaterEqual(value(self.db, history, self.key), 2)

        # This one's next renewal is far off, so it learns of it from a flush.
        self.db.execute("SELECT ckpt.lease_acquire(%s, 'third', '1 hour', force => true)", (self.key,))
        offset = self.offset()
        self.insert(4, 4)
        self.assertIn("Fenced", self.last_words(standby))
        self.assertEqual(self.offset(), offset)

    def test_store_refuses_a_replaced_source(self):
        self.insert(1, 1)
        self.assert_stores(engine := self.start(), [("r", 1)])
        self.stop(engine)
        offset = self.offset()
        other = new_source(self.enterContext(contextlib.ExitStack()))
        self.assertIn("OtherSource", self.last_words(self.start(conninfo=other)))
        with connect(other) as db:
            self.assertEqual(value(db, "SELECT count(*) FROM pg_replication_slots"), 0)
        self.assertEqual(self.offset(), offset)

    def test_store_notices_a_source_that_is_replaced_under_a_running_engine(self):
        [port] = free_ports(1)
        with contextlib.ExitStack() as stack:
            first = new_source(stack, port)
            engine = self.start(conninfo=first, retriable_restart_connector_wait_ms=1000)
            engine.until(self.offset, "an offset")
            engine.freeze()
        new_source(self.enterContext(contextlib.ExitStack()), port)
        engine.send_signal(signal.SIGCONT)
        self.assertIn("OtherSource", self.last_words(engine))

    def test_store_outlasts_a_crash_of_its_database(self):
        self.insert(1, 1)
        self.assert_stores(engine := self.start(offset_storage_ckpt_ttl_ms=3000), [("r", 1)])
        crash_and_restart()
        self.db = self.enterContext(connect())
        engine.until_logged("acquiring again")
        self.assert_stores(engine, [("r", 1), *self.insert(2, 2)])

    def test_adopts_a_jdbc_table_without_a_new_snapshot(self):
        self.insert(1, 2)
        jdbc = "io.debezium.storage.jdbc.offset.JdbcOffsetBackingStore"
        login = {"url": SINK, "user": "loader", "password": "unused"}
        engine = self.start(
            offset_storage=jdbc,
            **{f"offset_storage_jdbc_connection_{name}": text for name, text in login.items()},
        )
        self.assert_loads(engine, expected := [("r", 1), ("r", 2)])
        self.assert_loads(engine, expected := expected + self.insert(3, 4) + self.insert(5, 6))
        committed = (
            "SELECT offset_val::jsonb -> 'lsn_commit' > to_jsonb(max((value #> '{source,lsn}')::bigint))"
        )
        committed += " FROM debezium_offset_storage, changes GROUP BY offset_val"
        engine.until(lambda: value(self.db, committed), "a heartbeat after the last commit")
        self.stop(engine)

        [recipe] = [
            sql for sql in code_blocks("docs/guides/moving-in.md", "sql") if "VIEW debezium_offsets" in sql
        ]
        self.db.execute(recipe)
        # The loader goes on from the same import, and the store from the loader's offset.
        for number, program in enumerate(["ScenarioEngine", "ScenarioLoader", "ScenarioEngine"], 7):
            expected += self.insert(number, number)
            self.assert_stores(engine := self.start(program), expected)
            self.stop(engine)
            self.assertFalse(self.status("lease_live"))

    def test_a_bad_start_names_its_cause(self):
        [closed] = free_ports(1)
        for cause, settings in {
            "have no offset.storage.ckpt.url": {"offset_storage_ckpt_url": ""},
            f"127.0.0.1:{closed} refused": {
                "offset_storage_ckpt_url": f"jdbc:postgresql://127.0.0.1:{closed}/x"
            },
            "needs write access": {"offset_storage_ckpt_prefix": "elsewhere/"},
        }.items():
            with self.subTest(cause):
                self.assertIn(cause, self.last_words(self.start(**settings)))
