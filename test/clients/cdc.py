#!/usr/bin/python3
"""Kills the change-data-capture example at every step, and compares its sink with its source."""

import itertools
import random
import re
import time
import unittest

from ckpt_test import connect, state_of, value, wait_until
from example_case import AT_COMMIT, AT_INSERT, ExampleCase, create_sink
from servers import crash_and_restart, other_server

SOURCE = "dbname=shop user=postgres"
RANDOM_KILLS = 15
CHANGES = """
    SELECT change ->> 'action', (coalesce(change -> 'columns', change -> 'identity') -> 0 -> 'value')::numeric
    FROM changes ORDER BY commit_lsn, ordinal
"""


def setUpModule():
    with connect() as db:
        create_sink(
            db, "docs/guides/workers.md", "changes", "NEW.change @? '$.columns[*] ? (@.value == \"gate\")'"
        )
        db.execute("CALL ckpt.table_guard('changes', 'example/')")
        db.execute("CREATE DATABASE shop")
        approved = "SELECT current_setting('output_plugin_libraries', true)"
        if value(db, approved) is not None:  # older minor releases have no such list
            db.execute("ALTER SYSTEM SET output_plugin_libraries = wal2json")
            db.execute("SELECT pg_reload_conf()")
            wait_until(lambda: value(db, approved) == "wal2json", "the reload")
    with connect(SOURCE) as source:
        source.execute("CREATE TABLE orders (id bigint PRIMARY KEY, note text)")


def plugin_settings(db):
    approved = value(db, "SELECT current_setting('output_plugin_libraries', true)")
    return {"output_plugin_libraries": approved} if approved else {}


def drop_slot(slot):
    with connect(SOURCE) as source:
        drop = "SELECT pg_drop_replication_slot(%s)"
        wait_until(lambda: state_of(source, drop, slot) == "00000", "the slot to be free")


class Follower(ExampleCase):
    def setUp(self):
        super().setUp()
        self.ids = itertools.count(2**53 + 1)
        self.committed = []
        self.slot = self._testMethodName
        self.source = self.enterContext(connect(SOURCE))
        self.source.execute("TRUNCATE orders")
        self.db.execute("BEGIN; CALL ckpt.table_waive('changes'); TRUNCATE changes; COMMIT")
        self.source.execute("SELECT pg_create_logical_replication_slot(%s, 'wal2json')", (self.slot,))
        self.addCleanup(drop_slot, self.slot)

    def start(self, holder="first", source=SOURCE, **environment):
        return self.spawn(
            ["examples/cdc/follow.py", self.key, holder, source, self.slot],
            LEASE_SECONDS="600",
            **environment,
        )

    def kill(self, follower):
        self.assertIsNone(follower.poll(), follower.log())
        follower.kill()
        follower.wait()
        others = "SELECT count(*) FROM pg_stat_activity WHERE datname = 'shop' AND backend_type ~ 'client'"
        wait_until(lambda: value(self.db, others) == 1, "the source to notice, and free the slot")

    def insert(self, source, count, note="plain"):
        ids = list(itertools.islice(self.ids, count))
        source.execute("INSERT INTO orders SELECT unnest(%s::bigint[]), %s", (ids, note))
        return [("I", number) for number in ids]

    def trade(self, count=30):
        """Transactions that overlap and commit in the other order, one that rolls back, and each action."""
        with connect(SOURCE, autocommit=False) as slow:
            first = self.insert(slow, count)
            self.committed += self.insert(self.source, 3)
            slow.commit()
            self.committed += first
            self.insert(slow, 2)
            slow.rollback()
        for action, statement in ("U", "UPDATE orders SET note = 'new'"), ("D", "DELETE FROM orders"):
            self.source.execute(f"{statement} WHERE id = %s", (first[0][1],))
            self.committed.append((action, first[0][1]))

    def bookmark(self):
        return value(self.db, "SELECT data ->> 'lsn' FROM ckpt.bookmarks WHERE key = %s", self.key)

    def slot_is(self, comparison, lsn):
        query = f"SELECT confirmed_flush_lsn {comparison} %s FROM pg_replication_slots WHERE slot_name = %s"
        return value(self.db, query, lsn, self.slot)

    def assert_catches_up(self, follower):
        end = value(self.db, "SELECT pg_current_wal_flush_lsn()")
        follower.until(lambda: self.slot_is(">=", end), "the slot to reach the end")
        self.assert_sink_is_complete()

    def assert_sink_is_complete(self):
        self.assertTrue(
            self.db.execute(CHANGES).fetchall() == self.committed, "the sink differs from the source"
        )

    def kill_at(self, gate):
        self.committed += self.insert(self.source, 1, "gate")
        self.trade()
        with self.closed_gate(gate) as keeper:
            follower = self.start()
            backend = self.until_blocked_by(keeper, follower)
            self.kill(follower)
        self.until_gone(backend)

    def test_killed_before_the_commit(self):
        self.kill_at(AT_INSERT)
        self.assertEqual((self.bookmark(), value(self.db, "SELECT count(*) FROM changes")), (None, 0))
        self.assert_catches_up(self.start())

    def test_killed_between_the_commit_and_the_slot(self):
        self.kill_at(AT_COMMIT)
        self.assert_sink_is_complete()
        self.assertTrue(self.slot_is("<", self.bookmark()))
        self.trade()
        self.assert_catches_up(self.start())

    def test_killed_at_random_in_a_backlog(self):
        chance = random.Random(1)
        for _ in range(RANDOM_KILLS):
            for _ in range(3):
                self.trade(chance.choice([1, 400, 1500]))
            before = self.bookmark()
            follower = self.start()
            follower.until(lambda: self.bookmark() != before, "a batch")
            time.sleep(chance.uniform(0, 0.05))  # picks the moment; any moment must do
            self.kill(follower)
        self.assert_catches_up(self.start())

    def test_server_crash_takes_the_slot_back(self):
        copy_slot = "SELECT pg_copy_logical_replication_slot(%s, %s)"
        self.source.execute(copy_slot, (self.slot, "as_saved"))
        self.trade()
        follower = self.start()
        self.assert_catches_up(follower)
        reached = self.bookmark()
        crash_and_restart()
        self.assert_exits(follower, 1)

        self.db, self.source = self.enterContext(connect()), self.enterContext(connect(SOURCE))
        # The server saves a slot at moments of its own choosing, so the crash alone may not take it back.
        self.source.execute("SELECT pg_drop_replication_slot(%s)", (self.slot,))
        self.source.execute(copy_slot, ("as_saved", self.slot))
        self.assertTrue(self.slot_is("<", reached))
        self.trade()
        self.assert_catches_up(self.start())

    def test_takeover_stops_the_follower(self):
        self.trade()
        zombie = self.start()
        self.assert_catches_up(zombie)
        loaded = len(self.committed)
        with connect(autocommit=False) as rival:
            rival.execute("SELECT ckpt.lease_acquire(%s, 'second', '1 hour', force => true)", (self.key,))
            self.trade()
            self.until_blocked_by(rival.info.backend_pid, zombie)
        self.assert_exits(zombie, 3)
        self.assertEqual(value(self.db, "SELECT count(*) FROM changes"), loaded)
        self.assert_catches_up(self.start("second"))

    def test_slot_read_by_someone_else_is_reported(self):
        self.trade()
        follower = self.start()
        self.assert_catches_up(follower)
        self.kill(follower)
        self.trade()
        self.source.execute("SELECT count(*) FROM pg_logical_slot_get_changes(%s, NULL, NULL)", (self.slot,))
        follower = self.start()
        self.assert_exits(follower, 1)
        self.assertIn("changes may be lost", follower.log())

    def test_replacement_server_is_refused_before_its_slot_moves(self):
        self.trade()
        follower = self.start()
        self.assert_catches_up(follower)
        self.kill(follower)

        server = self.enterContext(other_server(wal_level="logical", **plugin_settings(self.db)))
        other = self.enterContext(connect(server))
        other.execute("CREATE DATABASE shop")
        other = self.enterContext(connect(server, dbname="shop"))
        other.execute("CREATE TABLE orders (id bigint PRIMARY KEY, note text)")
        made_at = value(
            other, "SELECT lsn FROM pg_create_logical_replication_slot(%s, 'wal2json')", self.slot
        )
        # Its log passes the bookmark, so that the LSN alone gives nothing away.
        while value(other, "SELECT pg_current_wal_flush_lsn() <= %s", self.bookmark()):
            self.insert(other, 1)
            other.execute("SELECT pg_switch_wal()")

        follower = self.start(source=f"{server} dbname=shop")
        self.assert_exits(follower, 1)
        self.assertIn("stopping after KP007", follower.log())
        self.assertEqual(value(other, "SELECT confirmed_flush_lsn FROM pg_replication_slots"), made_at)
        self.assert_sink_is_complete()

    def test_logical_messages_are_passed(self):
        for transactional in True, False:
            self.source.execute(
                "SELECT pg_logical_emit_message(%s, 'x', %s)", (transactional, b"\xff\x00\xfe")
            )
            self.trade()
        self.assert_catches_up(self.start())

    def test_ckpts_own_tables_are_not_copied(self):
        self.source.execute("CREATE EXTENSION ckpt CASCADE")
        self.source.execute("SELECT ckpt.lease_acquire('secret', 'worker', '1 min')")
        self.trade()
        self.assert_catches_up(self.start())

    def test_stops_before_what_wal2json_loses(self):
        self.source.execute("CREATE TABLE keyless (id integer, level float8, amount numeric)")
        accepted = {}
        for statement, cause, delivered in (
            ("INSERT INTO keyless VALUES (1, 'NaN')", "special value: NaN", [("I", 1)]),
            ("INSERT INTO keyless VALUES (2, 0, '-Infinity')", "special value: -Infinity", [("I", 2)]),
            ("UPDATE keyless SET level = 1", "no tuple identifier for UPDATE", []),
            ("DELETE FROM keyless", "no tuple identifier for DELETE", []),
        ):
            # What was accepted for one loss does not pass the next.
            self.assert_catches_up(follower := self.start(**accepted))
            self.source.execute(statement)
            self.assert_exits(follower, 4)
            self.assertIn(
                cause, value(self.db, "SELECT last_error FROM ckpt.status WHERE key = %s", self.key)
            )
            self.assert_exits(follower := self.start(**accepted), 4)
            self.assert_sink_is_complete()
            accepted = {"ACCEPT_LOSS_UNTIL": re.search(r"ACCEPT_LOSS_UNTIL=(\S+)", follower.log())[1]}
            self.committed += delivered
        self.trade()
        self.assert_catches_up(self.start(**accepted))

    def test_update_omits_an_unchanged_large_value(self):
        self.source.execute(
            """
            CREATE TABLE readings (id integer PRIMARY KEY, level float8, photo text);
            ALTER TABLE readings ALTER photo SET STORAGE EXTERNAL;
            INSERT INTO readings VALUES (1, NULL, repeat('x', 9000));
            UPDATE readings SET level = 2;
            """
        )
        self.committed += [("I", 1), ("U", 1)]
        self.assert_catches_up(self.start())
        insert, update = (
            {column["name"]: column["value"] for column in change["columns"]}
            for (change,) in self.db.execute("SELECT change FROM changes ORDER BY ordinal")
        )
        self.assertEqual(insert, {"id": 1, "level": None, "photo": "x" * 9000})
        self.assertEqual(update, {"id": 1, "level": 2})


if __name__ == "__main__":
    unittest.main()
