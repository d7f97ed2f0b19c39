"""Drivers that are killed or frozen, and executors that fail or lag."""

import contextlib
import os
import pathlib
import signal
import sys
from datetime import timedelta
from unittest import mock

from example_case import AT_COMMIT, AT_INSERT
from pg_ckpt.spark import _sink
from spark_case import SparkCase

DRIVER = pathlib.Path(__file__).with_name("driver.py")


class Drivers(SparkCase):
    def start(self, *faults, master="local[2]"):
        driver = self.spawn(["setsid", sys.executable, DRIVER, master, self.key, self.folder, *faults])
        self.addCleanup(self.kill, driver)
        return driver

    def kill(self, driver):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(driver.pid, signal.SIGKILL)

    def test_killed_on_either_side_of_the_commit(self):
        self.add_batch(note="gate")
        for gate, cursor in (AT_INSERT, None), (AT_COMMIT, 1):
            with self.closed_gate(gate) as keeper:
                driver = self.start()
                backend = self.until_blocked_by(keeper, driver)
                self.kill(driver)
                driver.wait()
            self.until_gone(backend)
            self.assertEqual(self.cursor(), cursor)
        self.assertFalse((self.folder / "checkpoint/commits/0").exists())
        self.add_batch()
        self.load()
        self.assert_loaded()

    def outlive(self, fault):
        self.add_batch()
        zombie = self.start(fault)
        zombie.until(
            lambda: os.waitid(os.P_PID, zombie.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT), "the freeze"
        )
        with mock.patch.object(_sink, "IDLE_LIMIT", timedelta(seconds=3)):
            self.load()
        zombie.send_signal(signal.SIGCONT)
        self.assert_exits(zombie, 1)
        self.assertIn("Fenced", zombie.log())
        self.assert_loaded()

    def test_zombie(self):
        self.outlive("freeze")

    def test_zombie_in_its_copy(self):
        """No timeout of the server's ends a COPY that waits for its client."""
        self.outlive("freeze in copy")

    def test_retry_and_speculation_in_a_cluster(self):
        self.add_batch(400)
        self.assert_exits(self.start("tasks", master="local-cluster[2,1,1024]"), 0)
        computed = {file.name for file in self.folder.glob("attempt.*")}
        self.assertLessEqual({"attempt.0.0", "attempt.0.1", "attempt.3.0", "attempt.3.1"}, computed)
        self.assert_loaded()
