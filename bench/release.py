"""ckpt's side of each benchmark, beside the same side on another revision of ckpt.

Both builds run in one server, each in databases of its own, so that only the library and its SQL differ.
A result is the mean of at least four trials, with its 95% confidence interval. Where that interval includes
the target, the verdict says "within the noise": run that row again with PATIENCE=4. To see the noise of a
machine, run REV=HEAD in a clean checkout, where every true ratio is 1.
"""

import itertools
import math
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psycopg
from harness import Bench, Contender, Database, WrongAnswer, expect
from results import Benchmark, Kind, Row

NO_SLOWER = 1.03
TRIAL_SECONDS = 0.7
# Trials go on until the result is known this closely, or until this time is used up.
CLOSE_ENOUGH = 0.01
BENCHMARK_SECONDS = 14


class SetUp(Exception):
    """Leaves a benchmark at the point where it would start timing."""

    def __init__(self, contenders: dict[str, Contender]) -> None:
        self.contenders = contenders


class NotInOther(Exception):
    """The other build lacks a function that the benchmark calls."""


@cache
def install_other_build() -> str:
    """Installs the build in $CKPT_IN as the extension's version "other", and returns its true version."""
    build = Path(os.environ["CKPT_IN"])
    folders = subprocess.check_output(["pg_config", "--sharedir", "--pkglibdir"], text=True)
    share, libraries = map(Path, folders.splitlines())
    version = (build / "ckpt.control").read_text().split("default_version = '")[1].split("'")[0]
    shutil.copy(build / "ckpt.so", libraries / "ckpt-other.so")
    shutil.copy(build / f"ckpt--{version}.sql", share / "extension/ckpt--other.sql")
    (share / "extension/ckpt--other.control").write_text("module_pathname = '$libdir/ckpt-other'\n")
    return version


@dataclass
class Side(Bench):
    """Sets a benchmark up on one of the two builds."""

    turn_seconds: float = 0.005
    runs_baselines: bool = False
    is_other: bool = False

    def calls_per_turn(self, full: int, smoke: int) -> int:
        """A virtual core changes its speed many times a second, and short turns follow that more closely."""
        return self.size(full // 10, smoke)

    def create_extension(self, database: Database) -> None:
        if not self.is_other:
            return super().create_extension(database)
        version = install_other_build()
        database.run("CREATE EXTENSION ckpt VERSION other CASCADE")
        database.run("UPDATE pg_extension SET extversion = %s WHERE extname = 'ckpt'", version)
        libraries = "SELECT array_agg(DISTINCT probin) FROM pg_proc WHERE pronamespace = 'ckpt'::regnamespace"
        expect(database.value(f"{libraries} AND probin ~ 'ckpt'"), ["$libdir/ckpt-other"], "the library")

    def connect(self, name: str) -> Database:
        database = super().connect(name)
        self.share_core(database.pid)
        return database

    def share_core(self, pid: int) -> None:
        """Two virtual cores seldom run at one speed, and a wake-up across them costs more than on one."""
        os.sched_setaffinity(pid, {max(os.sched_getaffinity(0))})

    def interleave(
        self, seconds: float, contenders: Mapping[str, Contender], ours: Sequence[str] = ("ckpt",)
    ) -> dict[str, list[float]]:
        raise SetUp({name: contenders[name] for name in ours})

    def contenders(self, benchmark: Benchmark) -> dict[str, Contender]:
        try:
            next(benchmark(self))
        except SetUp as ready:
            return ready.contenders
        except psycopg.errors.UndefinedFunction:
            if self.is_other:
                raise NotInOther from None
            raise
        raise WrongAnswer("the benchmark timed nothing")


@dataclass(frozen=True)
class Trial:
    log_ratio: float
    ours: float
    theirs: float


def trial(bench: Bench, ours: Contender, theirs: Contender) -> Trial:
    # Patience goes half into longer trials, and half into more of them.
    times = bench.interleave(TRIAL_SECONDS / math.sqrt(bench.patience), {"ours": ours, "theirs": theirs})
    logs = [math.log(a / b) for a, b in zip(times["ours"], times["theirs"])]
    # In two rounds each build goes first once, so that neither gains from the caches that the other left.
    balanced = [(a + b) / 2 for a, b in zip(logs[::2], logs[1::2])]
    return Trial(
        statistics.median(balanced), statistics.median(times["ours"]), statistics.median(times["theirs"])
    )


def new_trials(bench: Bench, benchmark: Benchmark, other_first: bool) -> dict[str, Trial]:
    """A backend or a table can be a few percent faster than its twin for life, so each trial has new ones."""
    sides = {}
    with ExitStack() as cleanup:
        for is_other in other_first, not other_first:
            side = Side(bench.smoke, bench.cpu_clock, bench.patience, cleanup, is_other=is_other)
            sides[is_other] = side.contenders(benchmark)
        trials = {name: trial(bench, sides[False][name], theirs) for name, theirs in sides[True].items()}
    return trials


def margin(trials: Sequence[Trial]) -> float:
    """Half the width of the mean's 95% confidence interval. From 4 trials on, t is within 1% of Student's."""
    t = 1.96 + 2.4 / (len(trials) - 2.03)
    return t * statistics.stdev(each.log_ratio for each in trials) / math.sqrt(len(trials))


def summary(work: str, trials: Sequence[Trial]) -> Row:
    mean = statistics.mean(each.log_ratio for each in trials)
    times = statistics.median(each.ours for each in trials), statistics.median(each.theirs for each in trials)
    interval = math.exp(mean - margin(trials)), math.exp(mean + margin(trials))
    return Row(work, "", Kind.TIME, math.exp(mean), NO_SLOWER, times=times, interval=interval)


def repeated_trials(bench: Bench, benchmark: Benchmark) -> dict[str, list[Trial]]:
    deadline = time.monotonic() + bench.size(1, 0) * BENCHMARK_SECONDS * bench.patience
    trials: dict[str, list[Trial]] = {}
    for count in itertools.count(2, 2):
        for other_first in True, False:
            for contender, found in new_trials(bench, benchmark, other_first).items():
                trials.setdefault(contender, []).append(found)
        if count >= 4 and (time.monotonic() > deadline or max(map(margin, trials.values())) < CLOSE_ENOUGH):
            break
    return trials


def beside_other(name: str, benchmark: Benchmark, bench: Bench) -> Iterator[Row]:
    with suppress(NotInOther):
        trials = repeated_trials(bench, benchmark)
        for contender, each in trials.items():
            yield summary(name if len(trials) == 1 else f"{name}, {contender}", each)
