"""pgbench as a contender.

Starting pgbench for each round would time cold connections. So each contender's pgbench runs throughout,
paused outside its turns. Its work is counted in transaction ids, which only a statement that writes uses up.
"""

import itertools
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping

import ckpt_test
from harness import Bench, Database, cpu_clock_of, expect

FIRST_KEY = 1_000_000
RUN_NUMBERS = itertools.count(1)

# Each client goes through its own keys in a scattered order. On lap :lap, every key's position is :lap.
PRELUDE = f"""
\\set key {FIRST_KEY} + :client_id + :clients * (:calls * 7919 % :keys_each)
\\set lap 1 + :calls / :keys_each
\\set next :lap + 1
\\set calls :calls + 1
"""


def key_count(bench: Bench) -> int:
    return bench.size(20_000, 80)


def keys(bench: Bench) -> str:
    """The keys that pgbench visits, as an item of a FROM list."""
    return f"generate_series({FIRST_KEY}, {FIRST_KEY + key_count(bench) - 1}) AS key"


class Pgbench:
    def __init__(
        self,
        bench: Bench,
        database: Database,
        statement: str,
        clients: int,
        flush: bool,
        protocol: str = "prepared",
        variables: Mapping[str, object] | None = None,
    ) -> None:
        self.database = database
        self.clients = clients
        self.pauses = 0
        self.cpu_clock = bench.cpu_clock
        self.turn_seconds = bench.turn_seconds
        self.application = f"pgbench {next(RUN_NUMBERS)}"
        script = bench.cleanup.enter_context(tempfile.NamedTemporaryFile("w"))
        print(PRELUDE + statement, file=script, flush=True)
        self.errors = bench.cleanup.enter_context(tempfile.TemporaryFile())
        options = f"--no-vacuum --time=3600 --client={clients} --protocol={protocol} --file={script.name}"
        values: dict[str, object] = dict(calls=0, clients=clients, keys_each=key_count(bench) // clients)
        values.update(variables or {})
        definitions = [f"-D{name}={value}" for name, value in values.items()]
        start = self.transactions()
        self.process = subprocess.Popen(
            ["pgbench", *options.split(), *definitions, database.name],
            env=os.environ
            | {
                "PGOPTIONS": f"-c synchronous_commit={'on' if flush else 'off'}",
                "PGAPPNAME": self.application,
            },
            stdout=subprocess.DEVNULL,
            stderr=self.errors,
        )
        bench.cleanup.callback(self.process.wait)
        bench.cleanup.callback(self.process.kill)
        ckpt_test.wait_until(lambda: self.transactions() > start + 20 * clients, "pgbench to start")
        self.pause()
        self.counted = self.transactions() - start
        backends = database.value(
            "SELECT array_agg(pid) FROM pg_stat_activity WHERE application_name = %s", self.application
        )
        if clients == 1 or bench.cpu_clock:
            for pid in self.process.pid, *backends:
                bench.share_core(pid)
        self.clocks = list(map(cpu_clock_of, backends)) if bench.cpu_clock else [time.CLOCK_MONOTONIC]

    def now(self) -> float:
        return sum(map(time.clock_gettime, self.clocks))

    def transactions(self) -> int:
        self.errors.seek(0)
        expect(self.errors.read().decode(), "", "errors of pgbench")
        return int(self.database.value("SELECT pg_snapshot_xmax(pg_current_snapshot())::text"))

    def pause(self) -> None:
        self.pauses += 1
        self.process.send_signal(signal.SIGSTOP)
        busy = "SELECT count(*) FROM pg_stat_activity WHERE application_name = %s AND state <> 'idle'"
        while self.database.value(busy, self.application):
            time.sleep(0.0005)

    def run_briefly(self) -> float:
        start = self.now()
        self.process.send_signal(signal.SIGCONT)
        time.sleep(self.turn_seconds)
        self.process.send_signal(signal.SIGSTOP)
        stopped = self.now()
        self.pause()
        # The processor time of the statements that were under way belongs to this turn, as they are counted.
        return (self.now() if self.cpu_clock else stopped) - start

    def __call__(self, _round: int) -> float:
        before = self.transactions()
        elapsed, done = 0.0, 0
        # On a stalled disk or a busy machine, pgbench may get nothing done at first.
        while not (elapsed and done):
            expect(self.process.poll(), None, "the exit status of pgbench")
            elapsed += self.run_briefly()
            done = self.transactions() - before
        self.counted += done
        return elapsed / done

    def expect_writes(self, query: str) -> None:
        """The tables must hold the writes that were counted. One for each client may straddle a pause."""
        written = self.database.value(query)
        agree = abs(written - self.counted) <= self.clients * (self.pauses + 1)
        expect(agree, True, f"whether {written} writes match {self.counted} transactions")
