"""DebeziumLoader: every streamed change once and in order, and the sources that it refuses."""

import contextlib
import os
import random
import sys
import time

from ckpt_test import connect, value, wait_until
from debezium_case import DebeziumCase, new_source
from jvm import short_lived
from manual import code_blocks, save_program
from psycopg.conninfo import conninfo_to_dict
from servers import crash_and_restart

ROUNDS = int(os.environ.get("ROUNDS") or 1)


class LoaderCase(DebeziumCase):
    def start(self, conninfo=None, **settings):
        return super().start("ScenarioLoader", conninfo, **{"heartbeat_interval_ms": 50} | settings)

    def renumber(self, first, last):
        """A new primary key makes three records with one offset."""
        expected = []
        with self.source.transaction():
            for number in range(first, last + 1):
                self.source.execute("UPDATE items SET id = -id WHERE id = %s", (number,))
                expected += [("d", number), (None, number), ("c", -number)]
        return expected

    def interleave(self, first, size):
        """A transaction that commits after a later one, so that LSNs fall from one to the next."""
        with connect(self.conninfo) as other, other.transaction():
            other.execute(
                "INSERT INTO items SELECT generate_series(%s::int, %s::int)", (first, first + size - 1)
            )
            expected = self.insert(first + size, first + 2 * size - 1)
            self.source.execute("SELECT pg_logical_emit_message(false, 'lone', 'x')")
            self.source.execute("INSERT INTO ignored VALUES (%s)", (first,))
            other.execute("SELECT pg_logical_emit_message(true, 'within', 'x')")
        return [
            *expected,
            ("m", None),
            *(("c", number) for number in range(first, first + size)),
            ("m", None),
        ]


class ExactlyOnce(LoaderCase):
    def test_resumes_after_every_single_record(self):
        """Every second batch of one record fails, so the engine starts again from each offset."""
        self.db.execute(
            """
            CREATE SEQUENCE attempts;
            CREATE FUNCTION fail_every_second() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
                IF nextval('attempts') % 2 = 0 THEN RAISE serialization_failure; END IF;
                RETURN NULL;
            END $$;
            CREATE TRIGGER fail AFTER INSERT ON changes EXECUTE FUNCTION fail_every_second();
            """
        )
        self.addCleanup(self.db.execute, "DROP TRIGGER fail ON changes; DROP SEQUENCE attempts")
        engine = self.start(max_batch_size=1, snapshot_mode="no_data")
        self.until_streaming(engine)
        expected = self.copy(1, 3) + self.renumber(1, 2) + self.interleave(10, 2) + self.copy(20, 22)
        self.assert_loads(engine, expected)
        self.assertEqual(engine.log().count("retrying after 40001"), len(expected) - 1)

    def test_kills_and_crashes(self):
        seed = random.randrange(10**6)
        print(f"seed {seed} ... ", end="", file=sys.stderr, flush=True)
        chance = random.Random(seed)
        engine = self.start(max_batch_size=37)
        self.until_streaming(engine)
        expected, inside = [], 0
        for number in range(ROUNDS):
            base = number * 100_000 + 1
            for fault, work in zip(
                chance.sample(["kill", "kill", "source", "sink"], 4),
                [
                    lambda: self.copy(base, base + 9_999),
                    lambda: self.insert(base + 10_000, base + 19_999),
                    lambda: self.renumber(base, base + 2_999),
                    lambda: self.interleave(base + 20_000, 5_000),
                ],
            ):
                start = len(expected)
                expected += work()
                goal = start + chance.randrange(1, 5_000)
                engine.until(lambda: self.count() >= goal, "a part of the transaction")
                time.sleep(chance.uniform(0, 0.01))
                if fault != "kill":
                    crash_and_restart(conninfo_to_dict(self.conninfo)["host"] if fault == "source" else None)
                    self.db, self.source = self.enterContext(connect()), self.enterContext(
                        connect(self.conninfo)
                    )
                else:
                    engine.kill()
                    engine.wait()
                inside += self.count() < len(expected)
                if fault == "kill":
                    engine = self.start(max_batch_size=chance.randrange(20, 60))
        expected += self.insert(2**31 - 1, 2**31 - 1)
        engine.until(lambda: self.count() >= len(expected), "every change")
        self.stop(engine)
        self.assertTrue(self.loaded() == expected, f"{self.count()} changes are loaded, of {len(expected)}")
        self.assertGreater(inside, 0)
        print(f"{len(expected):,} changes, {inside} faults in mid-load ... ", end="", file=sys.stderr)

    def test_a_finished_snapshot_is_not_repeated_and_an_unfinished_one_is(self):
        self.insert(1, 3)
        with self.refusing(3):
            self.assertIn('"poison"', self.last_words(self.start(max_batch_size=1)))

        expected = [("r", 1), ("r", 2), ("r", 1), ("r", 2), ("r", 3)]
        self.assert_loads(engine := self.start(), expected)
        engine.kill()
        expected += self.insert(4, 5)
        self.assert_loads(self.start(), expected)


class OnCall(LoaderCase):
    def test_pause_standby_and_fence(self):
        engine = self.start(offset_storage_ckpt_ttl_ms=6000)
        self.until_streaming(engine)
        standby = self.start(offset_storage_ckpt_holder="standby")
        expected = self.insert(1, 2)
        self.assert_loads(engine, expected)

        self.db.execute("CALL ckpt.key_pause(%s)", (self.key,))
        held = self.insert(3, 4)
        engine.until_logged("retrying after KP008")
        self.assertEqual(self.loaded(), expected)
        self.db.execute("CALL ckpt.key_resume(%s)", (self.key,))
        self.assert_loads(engine, expected := expected + held)

        # The slot follows the sink, also past changes that the connector leaves out.
        self.source.execute("INSERT INTO ignored VALUES (1)")
        end = value(self.source, "SELECT pg_current_wal_lsn()::text")
        self.source.execute("INSERT INTO ignored VALUES (2)")
        confirmed = "SELECT confirmed_flush_lsn >= %s::pg_lsn FROM pg_replication_slots"
        engine.until(lambda: value(self.source, confirmed, end), "the slot to move")

        standby.until_logged("waiting for the lease")
        self.db.execute("SELECT ckpt.lease_acquire(%s, 'standby', '1 hour', force => true)", (self.key,))
        self.assertIn("Fenced", self.last_words(engine))
        self.assert_loads(standby, expected + self.insert(5, 6))
        self.stop(standby)
        self.assertFalse(self.status("lease_live"))

    def invalidate_slot(self):
        def is_lost():
            for statement in "SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()", "CHECKPOINT":
                self.source.execute(statement)
            return value(self.source, "SELECT wal_status FROM pg_replication_slots") == "lost"

        for setting in 0, -1:
            self.source.execute(f"ALTER SYSTEM SET max_slot_wal_keep_size = {setting}")
            self.source.execute("SELECT pg_reload_conf()")
            wait_until(is_lost, "the slot to be invalidated")

    def test_outlasts_a_source_that_refuses_ordinary_connections_and_stops_from_the_writer(self):
        self.until_streaming(engine := self.start())
        self.addCleanup(self.source.execute, "ALTER ROLE reader CONNECTION LIMIT -1")
        self.source.execute("ALTER ROLE reader CONNECTION LIMIT 0")
        self.source.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'reader'")
        engine.until_logged("retrying after 08001")
        self.source.execute("ALTER ROLE reader CONNECTION LIMIT -1")
        self.source.execute("INSERT INTO items VALUES (1, 'please stop')")
        self.assert_exits(engine, 0)
        self.assertEqual(self.loaded(), [("c", 1)])

    def test_retries_55000_from_the_driver_but_not_from_the_server(self):
        settings = {"snapshot_mode": "no_data", "transforms": "fail", "transforms_fail_type": "FailsOnce"}
        self.until_streaming(engine := self.start(**settings, transforms_fail_by="server"))
        expected = self.insert(1, 2)
        self.assertIn("lastval is not yet defined", self.last_words(engine))

        self.assert_loads(engine := self.start(**settings, transforms_fail_by="driver"), expected)
        self.assertRegex(engine.log(), "retrying after 08006: .* inactive copy")

    def test_refuses_another_server_and_a_slot_that_has_lost_changes(self):
        # So that the one stored offset has neither a snapshot nor a commit before it.
        self.until_streaming(engine := self.start(snapshot_mode="no_data", heartbeat_interval_ms=0))
        self.assert_loads(engine, self.insert(1, 2))
        self.stop(engine)

        other = new_source(self.enterContext(contextlib.ExitStack()))
        self.assertIn("OtherSource", self.last_words(self.start(other)))
        with connect(other) as db:
            self.assertEqual(value(db, "SELECT count(*) FROM pg_replication_slots"), 0)

        self.insert(3, 3)
        self.invalidate_slot()
        self.assertIn("has invalidated the slot", self.last_words(self.start()))
        self.drop_slots()
        self.assertIn("has no slot", self.last_words(self.start()))
        self.source.execute("SELECT pg_create_logical_replication_slot('debezium', 'pgoutput')")
        repair = self.repair_named_by(self.start())
        self.drop_slots()
        self.db.execute("TRUNCATE changes")
        self.db.execute(repair)
        self.assert_loads(self.start(), [("r", 1), ("r", 2), ("r", 3)])

    def test_a_bad_start_names_its_cause(self):
        for cause, settings in {
            "the source at 127.0.0.1": {"database_dbname": "mistyped"},
            "needs write access": {"offset_storage_ckpt_prefix": "elsewhere/"},
            "permission denied for table ignored": {"table_include_list": "public.ignored"},
            "max.batch.size": {"max_batch_size": "many"},
        }.items():
            with self.subTest(cause):
                self.assertIn(cause, self.last_words(self.start(**settings)))


class Manual(LoaderCase):
    def test_the_guides_program(self):
        self.db.execute("".join(code_blocks("docs/guides/debezium.md", "sql")))
        self.insert(1, 1)
        engine = self.spawn(
            short_lived(save_program("docs/guides/debezium.md", "java")),
            JDBC_URL=f"{os.environ['JDBC_URL']}?user=cdc_loader",
            SOURCE_HOST="127.0.0.1",
            SOURCE_PORT=conninfo_to_dict(self.conninfo)["port"],
        )
        query = "SELECT array_agg(event ->> 'op' ORDER BY number) FROM item_events"
        engine.until(lambda: value(self.db, query) == ["r"], "the snapshot")
        self.source.execute("DELETE FROM items")
        engine.until(lambda: value(self.db, query) == ["r", "d"], "the delete")
        engine.terminate()
        self.assert_exits(engine, 143)
