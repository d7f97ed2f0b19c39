#!/usr/bin/python3
"""Puts the Python, Java and Node.js workers through the same faults, against a real server."""

import contextlib
import os
import pathlib
import signal
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import psycopg
from ckpt_test import connect, value
from example_case import AT_COMMIT, AT_INSERT, ExampleCase, create_sink
from relay import Relay
from servers import crash_and_restart

SCRATCH = pathlib.Path(os.environ["TMPDIR"])
SOURCE = SCRATCH / "events.tsv"
JDBC_DRIVER = "/usr/share/java/postgresql.jar"
PYTHON = ["examples/python/worker.py"]
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp", f"{JDBC_DRIVER}:{SCRATCH}", "Worker"]
NODE = ["node", "examples/node/worker.mjs"]

BATCH = 100
# Odd ids above 2^53, which a double cannot hold, then across 2^63, then up to the greatest.
IDS = [
    *range(2**53 + 1, 2**53 + 501, 2),
    *range(2**63 - 100, 2**63 + 100),
    *range(2**64 - 80, 2**64),
]
EVENTS = [(number, f'it\'s "{number}", {{é}}\t\\ %s ? $1') for number in IDS]
EVENTS[BATCH + 50] = (IDS[BATCH + 50], "gate")  # in the second batch

RETRYABLE = "KP002 KP003 KP006 KP008 08006 25006 25P04 40001 40P01 53300 55P03 57014".split()
FATAL = "KP004 KP005 KP007 22023 23514 42501 54000".split()

relay = Relay()


def setUpModule():
    # With only the driver on the class path, which shows that the core needs neither Kafka nor Debezium.
    library = ["-cp", JDBC_DRIVER, "-sourcepath", "clients/java/src/main/java"]
    subprocess.run(["javac", *library, "-d", SCRATCH, "examples/java/Worker.java"], check=True)
    with connect() as db:
        create_sink(db, "docs/guides/workers.md", "events", "NEW.body = 'gate'")
        db.execute("CALL ckpt.table_guard('events', 'example/')")
        # A row whose body is "raise" and an SQLSTATE fails with that state, once. Sequences do not roll back.
        db.execute(
            """
            CREATE FUNCTION raise_once() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
                IF nextval(quote_ident(NEW.body)) = 1 THEN RAISE USING ERRCODE = right(NEW.body, 5); END IF;
                RETURN NULL;
            END $$;
            CREATE TRIGGER raise_once AFTER INSERT ON events
                FOR EACH ROW WHEN (NEW.body LIKE 'raise %') EXECUTE FUNCTION raise_once();

            CREATE FUNCTION refuse_prepared() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                ASSERT NOT EXISTS (SELECT FROM pg_prepared_statements), 'a pooler would lose this statement';
                RETURN NULL;
            END $$;
            CREATE TRIGGER refuse_prepared AFTER INSERT ON events
                FOR EACH ROW WHEN (NEW.body = 'pooled') EXECUTE FUNCTION refuse_prepared();
            """
        )


class WorkerTests:
    def setUp(self):
        super().setUp()
        relay.up = True
        self.db.execute("BEGIN; CALL ckpt.table_waive('events'); TRUNCATE events; COMMIT")
        self.write_source(EVENTS)

    def write_source(self, events):
        SOURCE.write_text("".join(f"{number}\t{body}\n" for number, body in events))

    def start(self, command=None, holder="first", lease_seconds=600):
        return self.spawn(
            [*(command or self.command), self.key, holder, SOURCE],
            PGHOST="127.0.0.1",
            PGPORT=str(relay.port),
            JDBC_URL=f"jdbc:postgresql://127.0.0.1:{relay.port}/postgres?user=loader",
            LEASE_SECONDS=str(lease_seconds),
        )

    def status(self, column):
        return value(self.db, f"SELECT {column} FROM ckpt.status WHERE key = %s", self.key)

    def assert_loaded(self, events):
        self.assertEqual(self.db.execute("SELECT id, body FROM events ORDER BY id").fetchall(), events)
        self.assertEqual(self.status("checkpoint_id"), events[-1][0] if events else None)

    def raising(self, state):
        self.db.execute(f'DROP SEQUENCE IF EXISTS "raise {state}"; CREATE SEQUENCE "raise {state}"')
        return f"raise {state}"

    def test_loads_releases_and_resumes(self):
        self.write_source(EVENTS[:333])
        self.assert_exits(self.start(), 0)
        self.assert_loaded(EVENTS[:333])
        self.assertFalse(self.status("lease_live"))

        self.write_source(EVENTS)
        self.assert_exits(self.start(holder="second"), 0)
        self.assert_loaded(EVENTS)

    def test_heartbeat_goes_on_beside_an_open_write_and_after_a_failure(self):
        with self.closed_gate(AT_INSERT) as gate:
            worker = self.start(lease_seconds=2)
            self.until_blocked_by(gate, worker)
            relay.up = False
            worker.until_logged("heartbeat failed with 08")
            expiry = self.status("lease_expires_at")
            relay.up = True
            worker.until(lambda: self.status("lease_expires_at") > expiry, "a renewal")
        self.assert_exits(worker, 0)
        self.assert_loaded(EVENTS)

    def test_waits_for_a_live_lease(self):
        token = value(self.db, "SELECT ckpt.lease_acquire(%s, 'other', '1 hour')", self.key)
        worker = self.start()
        worker.until_logged("waiting for the lease")
        self.assert_loaded([])
        self.db.execute("SELECT ckpt.lease_release(%s, %s)", (self.key, token))
        self.assert_exits(worker, 0)
        self.assert_loaded(EVENTS)

    def test_waits_out_a_pause_before_its_lease(self):
        self.db.execute("SELECT ckpt.fence_check(%s, 1)", (self.key,))
        self.db.execute("CALL ckpt.key_pause(%s)", (self.key,))
        worker = self.start()
        worker.until_logged("retrying after KP008")
        self.assert_loaded([])
        self.db.execute("CALL ckpt.key_resume(%s)", (self.key,))
        self.assert_exits(worker, 0)
        self.assert_loaded(EVENTS)

    def test_waits_out_a_pause_between_batches_with_the_same_token(self):
        with connect() as operator, ThreadPoolExecutor() as pool:
            with self.closed_gate(AT_INSERT) as gate:
                worker = self.start()
                backend = self.until_blocked_by(gate, worker)
                pause = pool.submit(operator.execute, "CALL ckpt.key_pause(%s)", (self.key,))
                self.until_blocked_by(backend, worker)
            pause.result()
        worker.until_logged("retrying after KP008")
        self.assert_loaded(EVENTS[: 2 * BATCH])
        self.db.execute("CALL ckpt.key_resume(%s)", (self.key,))
        self.assert_exits(worker, 0)
        self.assert_loaded(EVENTS)
        leases = "SELECT count(*) FROM ckpt.events WHERE key = %s AND event = 'lease_acquire'"
        self.assertEqual(value(self.db, leases, self.key), 1)

    def test_frozen_in_a_transaction_is_taken_over_and_then_fenced(self):
        with self.closed_gate(AT_INSERT) as gate:
            zombie = self.start(lease_seconds=1)
            self.until_blocked_by(gate, zombie)
            zombie.freeze()
        self.write_source(EVENTS[:400])
        self.assert_exits(self.start(self.successor, "second"), 0)

        self.write_source(EVENTS)
        zombie.send_signal(signal.SIGCONT)
        self.assert_exits(zombie, 3)
        self.assertIn("stopping after KP001", zombie.log())
        self.assert_loaded(EVENTS[:400])

    def test_backend_killed_before_the_commit(self):
        with self.closed_gate(AT_INSERT) as gate:
            worker = self.start()
            backend = self.until_blocked_by(gate, worker)
            self.db.execute("SELECT pg_terminate_backend(%s)", (backend,))
            self.until_gone(backend)
            self.assert_loaded(EVENTS[:BATCH])
        self.assert_exits(worker, 0)
        self.assert_loaded(EVENTS)

    def test_acquires_again_after_a_crash(self):
        with contextlib.suppress(psycopg.OperationalError), self.closed_gate(AT_INSERT) as gate:
            worker = self.start()
            self.until_blocked_by(gate, worker)
            crash_and_restart()
        self.db = self.enterContext(connect())
        self.assert_exits(worker, 0)
        self.assertIn("acquiring again after KP009", worker.log())
        self.assert_loaded(EVENTS)

    def test_reply_lost_after_the_commit(self):
        with self.closed_gate(AT_COMMIT) as gate:
            worker = self.start()
            backend = self.until_blocked_by(gate, worker)
            relay.up = False
            relay.cut()
        self.until_gone(backend)
        worker.until(lambda: worker.log().count("retrying after 08") >= 2, "a connection to be refused")
        self.assert_loaded(EVENTS[: 2 * BATCH])
        relay.up = True
        self.assert_exits(worker, 0)
        self.assert_loaded(EVENTS)

    def test_replaces_a_connection_that_has_gone_silent(self):
        with self.closed_gate(AT_INSERT) as gate:
            worker = self.start(lease_seconds=1)
            self.until_blocked_by(gate, worker)
            relay.silence()
        self.assert_exits(worker, 0)
        self.assert_loaded(EVENTS)

    def test_retry_overtakes_its_own_commit(self):
        with self.closed_gate(AT_COMMIT) as gate:
            worker = self.start()
            backend = self.until_blocked_by(gate, worker)
            relay.cut()
            self.until_blocked_by(backend, worker)
        self.assert_exits(worker, 0)
        self.assertIn("retrying after KP003", worker.log())
        self.assert_loaded(EVENTS)

    def test_retries_what_a_retry_can_cure(self):
        events = [(number, "plain") for number in range(1, BATCH * len(RETRYABLE) + 1)]
        for batch, state in enumerate(RETRYABLE):
            events[batch * BATCH + 9] = (batch * BATCH + 10, self.raising(state))
        self.write_source(events)
        worker = self.start()
        self.assert_exits(worker, 0)
        self.assert_loaded(events)
        for state in RETRYABLE:
            self.assertIn(f"retrying after {state}", worker.log())

    def test_stops_for_what_needs_a_person(self):
        for state in FATAL:
            with self.subTest(state):
                self.write_source([*EVENTS[:BATCH], (IDS[BATCH], self.raising(state))])
                worker = self.start()
                self.assert_exits(worker, 1)
                self.assertIn(f"stopping after {state}", worker.log())
                self.assert_loaded(EVENTS[:BATCH])

    def test_leaves_no_prepared_statement_for_a_pooler_to_lose(self):
        # Drivers prepare a statement after some five uses.
        events = [(number, "pooled") for number in range(1, 10 * BATCH + 1)]
        self.write_source(events)
        self.assert_exits(self.start(), 0)
        self.assert_loaded(events)

    def test_refuses_a_source_that_a_resume_would_skip_in(self):
        self.write_source([(1, "a"), (3, "b"), (2, "c")])
        worker = self.start()
        self.assert_exits(worker, 1)
        self.assertIn("ids must ascend, but 2 follows 3", worker.log())
        self.assert_loaded([])


class Python(WorkerTests, ExampleCase):
    command, successor = PYTHON, JAVA
    # The package knows a pooler when it meets one, as its own tests show with PgBouncer.
    test_leaves_no_prepared_statement_for_a_pooler_to_lose = None


class Java(WorkerTests, ExampleCase):
    command, successor = JAVA, NODE


class Node(WorkerTests, ExampleCase):
    command, successor = NODE, PYTHON
    test_replaces_a_connection_that_has_gone_silent = None  # its query_timeout is a minute


if __name__ == "__main__":
    unittest.main()
