"""DebeziumLoader: every streamed change once and in order, and the sources that it refuses."""

import contextlib
import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from ckpt_test import connect, value, wait_until
from debezium_case import DebeziumCase, new_source
from jvm import short_lived
from manual import code_blocks, save_program
from psycopg.conninfo import conninfo_to_dict
from servers import crash_and_restart

ROUNDS = int(os.environ.get("ROUNDS") or 1)


class LoaderCase(DebeziumCase):
    def setUp(self):
        super().setUp()
        self.db.execute("CALL ckpt.table_guard('changes', 'debezium/')")
        self.addCleanup(self.unguard)

    def unguard(self):
        with connect() as db:
            db.execute("CALL ckpt.table_unguard('changes')")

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
        """Each batch of one record fails once, so the engine starts again from each offset."""
        failing = {"transforms": "fail", "transforms_fail_type": "FailsEachChange"}
        engine = self.start(max_batch_size=1, snapshot_mode="no_data", **failing)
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

    def test_truncate_arrives(self):
        self.until_streaming(engine := self.start())
        expected = self.insert(1, 2)
        self.source.execute("TRUNCATE items, ignored")
        self.assert_loads(engine, [*expected, ("t", None), *self.insert(1, 1)])


class Snapshots(LoaderCase):
    def interrupt_snapshot(self):
        self.insert(1, 3)
        with self.refusing(3):
            self.assertIn('"poison"', self.last_words(self.start(max_batch_size=1, scenario_reset=True)))
        self.assertEqual(self.loaded(), [("r", 1), ("r", 2)])
        self.source.execute("DELETE FROM items WHERE id = 1")

    def test_reset_mends_an_interrupted_snapshot_and_a_finished_one_is_kept(self):
        self.interrupt_snapshot()
        self.assertRegex(f"{self.status('state')} {self.status('last_error')}", '^failing .*"poison"')
        self.assert_loads(engine := self.start(scenario_reset=True), expected := [("r", 2), ("r", 3)])
        engine.kill()
        expected += self.insert(4, 5)
        self.assert_loads(self.start(scenario_reset=True), expected)

    def test_reset_also_runs_for_an_empty_snapshot(self):
        self.interrupt_snapshot()
        self.source.execute("DELETE FROM items")
        self.start(scenario_reset=True).until(lambda: self.count() == 0, "the reset")

    def test_without_reset_it_names_a_repair(self):
        self.interrupt_snapshot()
        self.db.execute(self.repair_named_by(self.start()))
        self.assert_loads(self.start(), [("r", 2), ("r", 3)])

    def test_commit_that_is_in_the_log_but_not_yet_visible(self):
        def waiting_for(event):
            return value(self.source, "SELECT pid FROM pg_stat_activity WHERE wait_event = %s", event)

        self.interrupt_snapshot()
        with connect(self.conninfo) as slow, ThreadPoolExecutor() as pool:
            slow.execute("SET synchronous_commit = on")
            pool.submit(slow.execute, "INSERT INTO items VALUES (4)")
            try:
                wait_until(lambda: waiting_for("SyncRep"), "the commit to be held")
                engine = self.start(scenario_reset=True)
                engine.until(lambda: waiting_for("transactionid") or ("r", 3) in self.loaded(), "a new slot")
            finally:
                self.source.execute("SELECT pg_cancel_backend(%s)", (slow.info.backend_pid,))
        self.until_streaming(engine)
        self.insert(5, 5)
        engine.until(lambda: ("c", 5) in self.loaded(), "the stream")
        self.assertEqual([number for _, number in self.loaded()], [2, 3, 4, 5])

    def test_slot_of_someone_else_is_left_alone(self):
        self.source.execute("SELECT pg_create_logical_replication_slot('debezium', 'pgoutput')")
        self.insert(1, 1)
        self.source.execute(self.repair_named_by(self.start()))
        self.assert_loads(self.start(), [("r", 1)])

    def test_snapshot_outlasts_a_crash_of_the_sink(self):
        self.db.execute(
            """
            CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END $$;
            CREATE TRIGGER hold AFTER INSERT ON changes
                FOR EACH ROW WHEN (NEW.key ->> 'id' = '2') EXECUTE FUNCTION hold();
            SELECT pg_advisory_lock(1);
            """
        )
        self.insert(1, 3)
        engine = self.start(max_batch_size=1)
        self.until_blocked_by(self.db.info.backend_pid, engine)
        crash_and_restart()
        self.db = self.enterContext(connect())
        self.assert_loads(engine, [("r", 1), ("r", 2), ("r", 3)])
        self.assertIn("KP009", engine.log())
        self.db.execute("DROP FUNCTION hold CASCADE")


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

    def test_slot_passes_tables_that_are_not_published(self):
        self.source.execute("CREATE PUBLICATION narrow FOR TABLE items")
        self.addCleanup(self.source.execute, "DROP PUBLICATION narrow")
        confirmed = "SELECT confirmed_flush_lsn >= %s::pg_lsn FROM pg_replication_slots"
        expected = []
        for number, prefixes in enumerate([{}, {"message_prefix_include_list": "other,.*"}]):
            self.until_streaming(engine := self.start(publication_name="narrow", **prefixes))
            self.source.execute("INSERT INTO ignored VALUES (%s)", (number,))
            end = value(self.source, "SELECT pg_current_wal_lsn()::text")
            engine.until(lambda: value(self.source, confirmed, end), "the slot to move")
            self.source.execute("SELECT pg_logical_emit_message(true, 'users own', 'x')")
            expected += [("m", None), *self.insert(number, number)]
            self.assert_loads(engine, expected)
            self.stop(engine)

    def test_status_has_the_backlog_and_a_writer_that_keeps_failing_ends(self):
        self.until_streaming(engine := self.start())
        self.assert_loads(engine, self.insert(1, 1))
        self.stop(engine)
        self.insert(2, 20_000)
        self.db.execute(
            """
            CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                PERFORM pg_advisory_xact_lock_shared(1);
                RAISE serialization_failure;
            END $$;
            CREATE TRIGGER fail AFTER INSERT ON changes EXECUTE FUNCTION fail();
            """
        )
        self.addCleanup(self.db.execute, "DROP FUNCTION fail CASCADE")
        with self.closed_gate(1):
            engine = self.start()
            engine.until(lambda: (self.status("lag") or 0) > 1_000_000, "the lag")
        self.assertIn("times at one position", self.last_words(engine))
        self.assertEqual(self.status("state"), "failing")

    def test_stops_while_it_waits_out_a_pause(self):
        self.until_streaming(engine := self.start())
        self.assert_loads(engine, self.insert(1, 1))
        self.db.execute("CALL ckpt.key_pause(%s)", (self.key,))
        engine.until_logged("retrying after KP008")
        self.stop(engine)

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
        self.source.execute("TRUNCATE items")
        engine.until(lambda: value(self.db, query) == ["r", "d", "t"], "the truncate")
        engine.terminate()
        self.assert_exits(engine, 143)
