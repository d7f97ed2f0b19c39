"""What the tests of clients and examples share: running one as a process, and holding it at a chosen row."""

import contextlib
import os
import pathlib
import signal
import subprocess
import sys
import tempfile
import unittest

from ckpt_test import TIMEOUT_SECONDS, connect, value, wait_until

AT_INSERT, AT_COMMIT = 1, 2
LOG_LINES = 100


def create_sink(db, page, table, gate_row):
    """Makes the page's table without its primary key, which would hide a duplicate.

    A row for which gate_row holds waits while closed_gate is held: AT_INSERT or AT_COMMIT says where.
    """
    text = pathlib.Path(page).read_text()
    start = text.index(f"CREATE TABLE {table} ")
    db.execute(text[start : text.index(";", start)])
    db.execute(
        f"""
        ALTER TABLE {table} DROP CONSTRAINT {table}_pkey;
        CREATE FUNCTION pass_gate() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN PERFORM pg_advisory_xact_lock_shared(TG_ARGV[0]::bigint); RETURN NULL; END $$;
        CREATE TRIGGER at_insert AFTER INSERT ON {table}
            FOR EACH ROW WHEN ({gate_row}) EXECUTE FUNCTION pass_gate({AT_INSERT});
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON {table} INITIALLY DEFERRED
            FOR EACH ROW WHEN ({gate_row}) EXECUTE FUNCTION pass_gate({AT_COMMIT});

        CREATE ROLE loader LOGIN;
        GRANT INSERT ON {table} TO loader;
        CALL ckpt.grant_access('loader', 'write', 'example/');
        """
    )


class Process(subprocess.Popen):
    def __init__(self, command, environment):
        descriptor, self.log_path = tempfile.mkstemp()
        super().__init__(command, env=os.environ | environment, stdout=descriptor, stderr=descriptor)
        os.close(descriptor)

    def log(self):
        return pathlib.Path(self.log_path).read_text()

    def freeze(self):
        """Returns once every thread has stopped, which is some time after the signal."""
        self.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def until(self, condition, what):
        """As wait_until, but fails at once if this process has ended."""

        def check():
            ended = self.poll() is not None
            result = condition()
            assert result or not ended, f"exit {self.returncode} before {what}:\n{self.log()}"
            return result

        return wait_until(check, what)

    def until_logged(self, text):
        self.until(lambda: text in self.log(), text)


class ExampleCase(unittest.TestCase):
    def run(self, result):
        """A wait that timed out says little without the logs of the processes."""
        self.processes = []
        errors = len(result.errors)
        super().run(result)
        if len(result.errors) > errors:
            for process in self.processes:
                lines = process.log().splitlines()[-LOG_LINES:]
                print(f"---- the log of process {process.pid}", *lines, sep="\n", file=sys.stderr)
        return result

    def setUp(self):
        self.db = self.enterContext(connect())
        self.key = f"example/{self.id()}"

    def spawn(self, command, **environment):
        process = Process(command, {"PGUSER": "loader"} | environment)
        self.processes.append(process)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def assert_exits(self, process, status):
        self.assertEqual(process.wait(TIMEOUT_SECONDS), status, process.log())

    @contextlib.contextmanager
    def closed_gate(self, gate):
        with connect() as keeper:
            keeper.execute("SELECT pg_advisory_lock(%s)", (gate,))
            yield keeper.info.backend_pid

    def until_blocked_by(self, pid, process):
        """The backend of the process, once it waits for that one."""
        query = "SELECT pid FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
        return process.until(lambda: value(self.db, query, pid), f"a backend to wait for {pid}")

    def until_gone(self, pid):
        query = "SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = %s"
        wait_until(lambda: value(self.db, query, pid), f"backend {pid} to end")
