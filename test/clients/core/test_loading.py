"""What load waits out, what it gives up on, and what it tells ckpt.status."""

import itertools
import multiprocessing
import pathlib
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import pg_ckpt
import psycopg
from ckpt_test import connect, value, wait_until
from core_case import CoreCase, count_to, insert
from relay import Relay
from servers import other_server


class Positions(CoreCase):
    def test_counts(self):
        self.assertEqual(pg_ckpt.load("", self.key, count_to(6), insert), pg_ckpt.Counts(3, 6))
        self.assertEqual(pg_ckpt.load("", self.key, count_to(6), insert), pg_ckpt.Counts(0, 0))

    def test_a_float_comes_back_equal(self):
        times = [5e-324, 0.1, *(1790000000 + n / 7 for n in range(8)), 1e23]
        for known in range(1, len(times) + 1):

            def read(mark):
                self.assertEqual(mark, [times[known - 2], "a"] if known > 1 else None)
                return [((times[known - 1], "a"), [known])]

            pg_ckpt.load("", self.key, read, insert, watermark=True)
        self.assertEqual(self.numbers(), list(range(1, len(times) + 1)))

    def test_a_bookmark_that_would_load_a_page_again(self):
        def load(*pages):
            return pg_ckpt.load("", self.key, lambda _: pages, insert, bookmark=("api", 1))

        self.assertEqual(load(("a", [1]), ("a", []), ("b", [])).batches, 2)
        for page, message in (("b", [2]), "already at"), ((None, [2]), "everything again"):
            with self.assertRaisesRegex(ValueError, message):
                load(page)
        self.assertEqual(self.numbers(), [1])

    def test_a_bookmark_that_read_changes_in_place(self):
        def read(state):
            state = state or {"page": 0}
            for _ in range(2):
                state["page"] += 1
                yield state, [state["page"]]

        for _ in range(2):
            pg_ckpt.load("", self.key, read, insert, bookmark=("api", 1))
        self.assertEqual(self.numbers(), [1, 2, 3, 4])


class GivingUp(CoreCase):
    def setUp(self):
        super().setUp()
        self.enterContext(self.assertLogs("pg_ckpt"))

    def test_a_write_slower_than_ttl(self):
        def write(db, numbers):
            self.until_gone(db.info.backend_pid)
            insert(db, numbers)

        with self.assertRaisesRegex(psycopg.Error, "5 times at position 0.*raise ttl"):
            pg_ckpt.load("", self.key, count_to(2), write, ttl=0.3)
        self.assertEqual(self.status("state"), "failing")
        self.assertIn("raise ttl", self.status("last_error"))

    def test_a_dead_connection_that_read_owns(self):
        source = connect()
        source.close()
        with self.assertRaisesRegex(psycopg.OperationalError, "connection is closed\nThis has happened 5"):
            pg_ckpt.load("", self.key, lambda _: source.execute("SELECT 1, 1"), insert)

    def test_failures_at_different_positions_and_pending_updates_do_not_add_up(self):
        states = {0: ["57000"] * 6, 2: ["40001"] * 3, 4: ["40001"] * 3}
        backends = []

        def write(db, numbers):
            backends.append(db.info.backend_pid)
            if left := states[numbers[0]]:
                db.execute(f"DO $$ BEGIN RAISE USING ERRCODE = '{left.pop()}'; END $$")
            insert(db, numbers)

        pg_ckpt.load("", self.key, count_to(6), write)
        self.assertEqual(self.numbers(), list(range(6)))
        self.assertEqual(len(set(backends[:7])), 7)

    def test_status_has_the_lag_and_the_error(self):
        def write(db, numbers):
            if 4 in numbers:
                raise ValueError("a bad \0 \udcff record")
            insert(db, numbers)

        with self.assertRaises(ValueError):
            pg_ckpt.load("", self.key, count_to(10), write, source_end=lambda: 10)
        self.assertEqual((self.status("lag"), self.status("state")), (6, "failing"))
        self.assertRegex(self.status("last_error"), "^ValueError: a bad .* record$")
        pg_ckpt.load("", self.key, count_to(12), insert)
        self.assertEqual([self.status(name) for name in ("source_end", "lag", "state")], [12, 0, "stopped"])


class Outages(CoreCase):
    def test_a_batch_outlasts_the_idle_timeout(self):
        calls = []
        idle = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'idle'"

        def read(position):
            calls.append(position)
            wait_until(lambda: not value(self.db, idle), "the timeout")
            yield 1, [1]
            wait_until(lambda: not value(self.db, idle), "the timeout")

        pg_ckpt.load("application_name=idle options='-c idle_session_timeout=1s'", self.key, read, insert)
        self.assertEqual((calls, self.numbers()), ([0], [1]))

    def test_a_statement_may_work_for_longer_than_the_deadline(self):
        def write(db, numbers):
            db.execute("SELECT pg_sleep(4)")
            insert(db, numbers)

        with self.assertNoLogs("pg_ckpt", "WARNING"):
            pg_ckpt.load("", self.key, count_to(2), write, ttl=1.5)

    def test_sigterm_on_a_silent_connection(self):
        program = """
            import sys, pg_ckpt
            write = lambda db, _: db.execute("SELECT pg_sleep(600)")
            pg_ckpt.load(sys.argv[1], sys.argv[2], lambda _: [(1, None)], write, ttl=2)
        """
        relay = Relay()
        dsn = f"host=127.0.0.1 port={relay.port} user=postgres"
        worker = self.spawn([sys.executable, "-c", textwrap.dedent(program), dsn, self.key])
        sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        worker.until(lambda: value(self.db, sleeping), "the statement")
        relay.silence()
        worker.terminate()
        self.assert_exits(worker, 128 + signal.SIGTERM)

    def test_rides_through_a_restore_even_after_its_last_batch(self):
        server = self.enterContext(other_server()) + " dbname=postgres"
        with connect(server) as db:
            db.execute("CREATE EXTENSION ckpt CASCADE; CREATE TABLE numbers (n bigint)")
            db.execute("CALL ckpt.table_guard('numbers', 'numbers')")
            data = pathlib.Path(value(db, "SHOW data_directory"))
        backup, calls = data.with_name("backup"), []

        def read(position):
            calls.append(position)
            for following, numbers in count_to(8)(position):
                yield following, numbers
                if following == 2:
                    subprocess.run(["pg_basebackup", "-d", server, "-D", backup, "-Ncfast"], check=True)
            if len(calls) == 1:
                subprocess.run(["pg_ctl", "stop", "-s", "-m", "immediate", "-D", data], check=True)
                data.rename(data.with_name("lost"))
                backup.rename(data)
                subprocess.run(["pg_ctl", "start", "-s", "-D", data, "-l", data / "log"], check=True)

        with self.assertLogs("pg_ckpt") as logs:
            pg_ckpt.load(server, "numbers", read, insert)
        self.assertIn("acquiring again after KP009", "".join(logs.output))
        self.assertEqual(calls, [0, 2])
        with connect(server) as db:
            self.assertEqual(value(db, "SELECT array_agg(n ORDER BY n) FROM numbers"), list(range(8)))

    def test_a_pause_is_waited_out_and_is_no_failure(self):
        def read(position):
            if next(calls) == 0:
                self.db.execute("CALL ckpt.key_pause(%s)", (self.key,))
            return count_to(2)(position)

        calls = itertools.count()
        with ThreadPoolExecutor() as pool, self.assertLogs("pg_ckpt") as logs:
            loading = pool.submit(pg_ckpt.load, "", self.key, read, insert)
            try:
                wait_until(lambda: loading.done() or "".join(logs.output).count("after KP008") > 5, "retries")
                self.assertIsNone(self.status("last_error"))
            finally:
                self.db.execute("CALL ckpt.key_resume(%s)", (self.key,))
            self.assertEqual(loading.result().records, 2)


def sleep_once_ready(ready):
    ready.set()
    time.sleep(600)


class Forks(CoreCase):
    def test_a_child_ends_on_sigterm(self):
        def read(position):
            context = multiprocessing.get_context("fork")
            child = context.Process(target=sleep_once_ready, args=(ready := context.Event(),))
            child.start()
            ready.wait()
            child.terminate()
            child.join()
            self.assertEqual(child.exitcode, -signal.SIGTERM)
            return []

        pg_ckpt.load("", self.key, read, insert)

    def test_a_childs_exit_leaves_the_lease_and_the_transaction_alone(self):
        program = """
            import os, sys, pg_ckpt
            def write(db, number):
                if not (child := os.fork()):
                    sys.exit()
                os.waitpid(child, 0)
                live = "SELECT lease_live::integer FROM ckpt.status WHERE key = %s"
                db.execute(f"INSERT INTO numbers {live}", sys.argv[1:])
            pg_ckpt.load("", sys.argv[1], lambda at: [(n + 1, n) for n in range(at, 2)], write)
        """
        worker = self.spawn([sys.executable, "-c", textwrap.dedent(program), self.key], PGUSER="postgres")
        self.assert_exits(worker, 0)
        self.assertEqual((self.numbers(), worker.log()), ([1, 1], ""))
