"""A database to measure in, and the interleaved rounds that every comparison is made of."""

import itertools
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ckpt_test

SQL_FILES = Path(__file__).parent / "sql"
DATABASE_NUMBERS = itertools.count(1)

# Given the number of the round, does a short piece of work and returns its seconds per operation.
Contender = Callable[[int], float]


class WrongAnswer(Exception):
    """The contenders disagree, or did not do the work: their times would mean nothing."""


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise WrongAnswer(f"{what}: found {found!r:.2000}, expected {wanted!r:.2000}")


def cpu_clock_of(pid: int) -> int:
    """What clock_getcpuclockid(3) gives on Linux; Python does not wrap it."""
    return (~pid << 3) | 2


class Database:
    """One connection. The queries are the benchmark's own text."""

    def __init__(self, name: str, cpu_clock: bool) -> None:
        self.name = name
        self.connection = ckpt_test.connect(dbname=name, prepare_threshold=sys.maxsize)
        self.connection.prepared_max = 1000
        self.pid = self.connection.info.backend_pid
        self.clock = cpu_clock_of(self.pid) if cpu_clock else time.CLOCK_MONOTONIC

    def run(self, statement: str, *parameters: object) -> None:
        self.connection.execute(statement, parameters or None)

    def value(self, query: str, *parameters: object) -> Any:
        return ckpt_test.value(self.connection, query, *parameters)

    def state_of(self, statement: str, *parameters: object) -> str:
        return ckpt_test.state_of(self.connection, statement, *parameters)

    def load(self, sql_file: str) -> None:
        self.run((SQL_FILES / sql_file).read_text())

    def copy(self, table: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as stream:
            for row in rows:
                stream.write_row(row)

    def expect_none(self, query: str, what: str) -> None:
        expect(self.connection.execute(f"{query} LIMIT 3").fetchall(), [], what)

    def seconds(self, statement: str, result: object = None) -> float:
        """How long a prepared statement takes. It must return the result, if one is given."""
        start = time.clock_gettime(self.clock)
        cursor = self.connection.execute(statement, prepare=True)
        elapsed = time.clock_gettime(self.clock) - start
        if result is not None:
            expect(cursor.fetchone(), (result,), statement)
        return elapsed

    def counting(self, query: str, count: int) -> Contender:
        """A contender whose query returns how many operations it did."""
        return lambda _: self.seconds(query, count) / count

    def in_memory(self, expression: str, table: str, **columns: str) -> Contender:
        """Evaluates an expression on the named columns, given with their types, of every row of a table.

        A function that claims to be IMMUTABLE makes each column an array constant of the prepared plan, so
        that fetching and copying the inputs is not timed.
        """
        for column, type_name in columns.items():
            self.run(
                f"CREATE OR REPLACE FUNCTION {table}_{column}() RETURNS {type_name}[] IMMUTABLE "
                f"RETURN ARRAY(SELECT {column} FROM {table} ORDER BY ctid)"
            )
        arrays = ", ".join(f"unnest({table}_{column}()) AS {column}" for column in columns)
        query = f"SELECT count(*) FILTER (WHERE {expression}) FROM (SELECT {arrays}) AS inputs"
        return self.counting(query, self.value(f"SELECT count(*) FROM {table}"))


@dataclass
class Bench:
    """What one benchmark is given. Whatever it opens here is closed and dropped when it ends."""

    smoke: bool
    cpu_clock: bool
    patience: float
    cleanup: ExitStack = field(default_factory=ExitStack)
    turn_seconds: float = 0.1
    runs_baselines: bool = True

    def size(self, full: int, smoke: int) -> int:
        return smoke if self.smoke else full

    def calls_per_turn(self, full: int, smoke: int) -> int:
        return self.size(full, smoke)

    def connect(self, name: str) -> Database:
        database = Database(name, self.cpu_clock)
        self.cleanup.callback(database.connection.close)
        return database

    def new_database(self, *sql_files: str) -> Database:
        name = f"bench_{next(DATABASE_NUMBERS)}"
        server = self.connect(os.environ["PGDATABASE"])
        server.run(f"CREATE DATABASE {name}")
        self.cleanup.callback(server.run, f"DROP DATABASE {name} WITH (FORCE)")
        database = self.connect(name)
        self.create_extension(database)
        database.run("CREATE SCHEMA baseline")
        for sql_file in sql_files:
            database.load(sql_file)
        return database

    def create_extension(self, database: Database) -> None:
        database.run("CREATE EXTENSION ckpt CASCADE")

    def share_core(self, pid: int) -> None:
        """Names a process that needs no core of its own. release.py keeps all of those on one."""

    def interleave(
        self, seconds: float, contenders: Mapping[str, Contender], ours: Sequence[str] = ("ckpt",)
    ) -> dict[str, list[float]]:
        """Each contender's time in every round. Round 0 warms up, and the order turns round by round.

        "ours" names the contenders that time ckpt, which release.py compares between two builds.
        """
        names = list(contenders)
        for name in names:
            contenders[name](0)
        times: dict[str, list[float]] = {name: [] for name in names}
        for number in self.rounds(seconds):
            first = number % len(names)
            for name in names[first:] + names[:first]:
                times[name].append(contenders[name](number))
        return times

    def rounds(self, seconds: float) -> Iterator[int]:
        deadline = time.monotonic() + self.size(1, 0) * seconds * self.patience
        number = 1
        while number <= self.size(5, 2) or time.monotonic() < deadline:
            yield number
            number += 1
