"""The lease, its blocks, the errors and the loop. workers.py puts the loop through crashes and takeovers."""

import asyncio
import signal
import sys
import textwrap
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pg_ckpt
import psycopg
from ckpt_test import connect, value, wait_until
from core_case import CoreCase
from psycopg.rows import dict_row


class Blocks(CoreCase):
    def setUp(self):
        super().setUp()
        self.lease = self.enterContext(pg_ckpt.Lease("", self.key))

    def test_commits_on_a_connection_with_the_users_habits(self):
        own = self.enterContext(
            connect(autocommit=False, row_factory=dict_row, cursor_factory=psycopg.ClientCursor)
        )
        with self.lease.advance(own, self.lease.cursor(own), 2**64 - 1):
            own.execute("INSERT INTO numbers VALUES (1)")
        self.assertEqual((self.numbers(), self.lease.cursor(self.db)), ([1], 2**64 - 1))
        self.assertEqual(value(self.db, "SHOW idle_in_transaction_session_timeout"), "0")

    def test_refuses_an_open_transaction_which_it_could_not_commit(self):
        own = self.enterContext(connect(autocommit=False))
        own.execute("SELECT 1")
        with self.assertRaisesRegex(psycopg.ProgrammingError, "already in a transaction"):
            with self.lease.advance(own, 0, 1):
                self.fail("the block ran")

    def test_an_exception_undoes_the_rows_and_the_move(self):
        with self.assertRaises(ZeroDivisionError), self.lease.advance(self.db, 0, 1):
            self.db.execute("INSERT INTO numbers VALUES (1)")
            raise ZeroDivisionError
        self.assertEqual((self.numbers(), self.lease.cursor(self.db)), ([], 0))

    def test_a_swallowed_error_does_not_pass_for_a_commit(self):
        own = self.enterContext(connect())
        for statement, error in (
            ("SELECT 1 / 0", psycopg.ProgrammingError),
            ("SELECT pg_terminate_backend(pg_backend_pid())", psycopg.OperationalError),
        ):
            with self.assertRaises(error), self.lease.advance(own, 0, 1):
                with self.assertRaises(psycopg.Error):
                    own.execute(statement)
            self.assertEqual(self.lease.cursor(self.db), 0)

    def test_a_pipeline_goes_inside_the_block(self):
        with self.assertRaisesRegex(psycopg.ProgrammingError, "pipeline"), self.db.pipeline():
            with self.lease.advance(self.db, 0, 1):
                self.fail("the block ran")
        with self.lease.advance(self.db, 0, 1), self.db.pipeline():
            self.db.execute("INSERT INTO numbers VALUES (1)")
        self.assertEqual(self.numbers(), [1])

    def test_writes_that_end_the_transaction_commit_nothing_more(self):
        self.db.execute("CALL ckpt.table_unguard('numbers')")
        for default in "off", "on":
            own = self.enterContext(connect(options=f"-c default_transaction_read_only={default}"))
            own.read_only = False
            for ending in "ROLLBACK", "ROLLBACK; BEGIN", "ROLLBACK AND CHAIN", "COMMIT; BEGIN", "COMMIT":
                at = self.lease.cursor(self.db)
                with self.subTest(ending), self.assertRaisesRegex(psycopg.ProgrammingError, "rolled back"):
                    with self.lease.advance(own, at, at + 1):
                        own.execute(ending.replace("BEGIN", "BEGIN READ WRITE"))
                        own.execute("INSERT INTO numbers VALUES (1)")
                self.assertEqual(self.numbers(), [])
                self.assertTrue(own.autocommit)

    def test_savepoints_and_settings_are_the_writers_own_business(self):
        with self.lease.advance(self.db, 0, 1):
            with self.db.transaction(force_rollback=True):
                self.db.execute("INSERT INTO numbers VALUES (1)")
            self.db.execute("RESET ALL; INSERT INTO numbers VALUES (2)")
        self.assertEqual(self.numbers(), [2])

    def test_bookmarks_are_compared(self):
        self.assertEqual(self.lease.bookmark(self.db, "mine", 1), (None, 0))
        with self.lease.advance_bookmark(self.db, "mine", 1, 0, {"page": 0.1}) as revision:
            self.db.execute("INSERT INTO numbers VALUES (1)")
        self.assertEqual(self.lease.bookmark(self.db, "mine", 1), ({"page": 0.1}, revision))
        with self.assertRaises(pg_ckpt.PositionMoved), self.lease.advance_bookmark(self.db, "mine", 1, 0, 2):
            self.fail("the block ran")

    def test_a_guard_wants_progress(self):
        with self.assertRaises(pg_ckpt.NoProgress), self.lease.transaction(self.db):
            self.db.execute("INSERT INTO numbers VALUES (1)")

    def test_wait(self):
        for wait in False, 0.3:
            with self.assertRaises(pg_ckpt.Busy) as caught:
                pg_ckpt.load("", self.key, self.fail, self.fail, wait=wait)
            self.assertEqual(caught.exception.key, self.key)
        with self.lease.advance(self.db, 0, 1), self.assertRaises(pg_ckpt.Busy):
            pg_ckpt.load("", self.key, self.fail, self.fail, wait=False, ttl=3600)
        self.db.execute("CALL ckpt.key_pause(%s)", (self.key,))
        with self.assertRaises(pg_ckpt.Busy):
            pg_ckpt.load("", self.key, self.fail, self.fail, wait=False)

    def test_watermarks_keep_every_digit(self):
        noon = datetime(2026, 1, 1, 12, tzinfo=timezone.utc)
        first, second = (noon, Decimal("0.10000000000000000001")), (noon, Decimal("0.10000000000000000002"))
        self.assertIsNone(self.lease.watermark(self.db))
        with self.lease.advance_watermark(self.db, None, first):
            pass
        stored = self.lease.watermark(self.db)
        self.assertEqual(stored, ["2026-01-01T12:00:00+00:00", first[1]])
        with self.lease.advance_watermark(self.db, stored, second):
            pass
        with self.assertRaises(pg_ckpt.PositionMoved), self.lease.advance_watermark(self.db, first, second):
            pass

    def test_each_code_has_its_class_and_its_key(self):
        def raises(kind, code, block):
            with self.assertRaises(kind) as caught, block:
                self.fail("the block ran")
            self.assertEqual((caught.exception.sqlstate, caught.exception.key), (code, self.key))

        lease, db = self.lease, self.db
        with lease.advance(db, 0, 5, digest=b"digest"):
            db.execute("CALL ckpt.bookmark_put(%s, 'mine', 1, '{}', %s)", (self.key, lease.token))
            db.execute("SELECT ckpt.source_check(%s, 'one', %s)", (self.key, lease.token))
        raises(pg_ckpt.PositionMoved, "KP002", lease.advance(db, 1, 9))
        raises(pg_ckpt.AlreadyCommitted, "KP003", lease.advance(db, 0, 5, digest=b"digest"))
        raises(pg_ckpt.OtherContent, "KP004", lease.advance(db, 0, 5, digest=b"other"))
        raises(pg_ckpt.IncompatibleBookmark, "KP005", lease.advance_watermark(db, None, 1))
        with self.assertRaises(pg_ckpt.TimedOut):
            db.execute("SELECT ckpt.cursor_advance(%s, 5, 6, %s, timeout => '0')", (self.key, lease.token))
        raises(
            pg_ckpt.OtherSource,
            "KP007",
            pg_ckpt.Lease("", self.key, holder=self.status("holder"), source="two"),
        )
        db.execute("CALL ckpt.key_pause(%s)", (self.key,))
        raises(pg_ckpt.Paused, "KP008", lease.transaction(db))
        db.execute("CALL ckpt.cursor_rewind(%s, 0)", (self.key,))
        raises(pg_ckpt.Fenced, "KP001", lease.transaction(db))


class Loop(CoreCase):
    def test_watermark(self):
        start = datetime(2026, 1, 1, tzinfo=timezone.utc)
        source = [(start + timedelta(seconds=n // 2), n) for n in range(6)]
        failures = [psycopg.errors.SerializationFailure()]

        def read(mark):
            after = mark and (datetime.fromisoformat(mark[0]), mark[1])
            return ((row, row[1]) for row in source if not after or row > after)

        def write(db, number):
            db.execute("INSERT INTO numbers VALUES (%s)", (number,))
            if number == 3 and failures:
                raise failures.pop()

        with self.assertLogs("pg_ckpt", "WARNING") as logs:
            for _ in range(2):
                pg_ckpt.load("", self.key, read, write, watermark=True, source="numbers")
        self.assertEqual(self.numbers(), list(range(6)))
        self.assertRegex("".join(logs.output), "retrying after 40001")

    def test_a_write_that_writes_nothing_moves_nothing(self):
        def generator(db, batch):
            yield

        def rolls_back(db, batch):
            raise psycopg.Rollback

        def too_many_parameters(db, batch):
            db.execute(f"VALUES {','.join(['(%s)'] * 70_000)}", [1] * 70_000)

        for write, error in (
            (lambda *_: asyncio.Future(loop=self.enterContext(asyncio.Runner()).get_loop()), TypeError),
            (generator, TypeError),
            (rolls_back, psycopg.ProgrammingError),
            (too_many_parameters, psycopg.OperationalError),
        ):
            with self.assertRaises(error):
                pg_ckpt.load("", self.key, lambda _: [(1, None)], write)
            self.assertIsNone(self.status("checkpoint_id"))

    def test_sigterm_in_a_read_and_in_a_statement(self):
        program = """
            import logging, sys, time, pg_ckpt
            def read(position):
                yield position + 1, 0
                if sys.argv[2] == "read":
                    logging.warning("waiting")
                    time.sleep(600)
                yield position + 2, 600
            def write(db, seconds):
                db.execute("INSERT INTO numbers VALUES (1)")
                db.execute("SELECT pg_sleep(%s)", (seconds,))
            pg_ckpt.load("", sys.argv[1], read, write, ttl=600)
            print("all is loaded")
        """
        sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        for batches, place in enumerate(("read", "statement"), 1):
            worker = self.spawn(
                [sys.executable, "-c", textwrap.dedent(program), self.key, place], PGUSER="postgres"
            )
            worker.until(lambda: "waiting" in worker.log() or value(self.db, sleeping), "the wait")
            worker.terminate()
            self.assert_exits(worker, 128 + signal.SIGTERM)
            self.assertNotRegex(worker.log(), "Traceback|all is loaded")
            self.assertEqual((len(self.numbers()), self.status("checkpoint_id")), (batches, batches))
            self.assertFalse(self.status("lease_live"))
            wait_until(lambda: not value(self.db, sleeping), "the statement to be cancelled")

    def test_the_programs_own_handler_stays(self):
        def handler(number, frame):
            pass

        self.addCleanup(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, handler))
        seen = []
        pg_ckpt.load(
            "", self.key, lambda _: [(1, None)], lambda *_: seen.append(signal.getsignal(signal.SIGTERM))
        )
        self.assertEqual(seen, [handler])
