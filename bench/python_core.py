"""The Python package's load and fingerprint, each beside the plain code that a user would write."""

import asyncio
import hashlib
import itertools
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pg_ckpt
import psycopg
from harness import Bench, Database, cpu_clock_of, expect
from pg_ckpt import aio
from results import Kind, Row, compare

ROWS, WARM_UP = 10, 20
INSERT = "INSERT INTO numbers SELECT unnest(%b::integer[])"
UPDATE = "UPDATE baseline.positions SET position = %s WHERE key = %s"
KEYS = (f"bench/{number}" for number in itertools.count())


class Source:
    """Counts the CPU time of the client and its backend, from the end of a warm-up to the last batch."""

    def __init__(self, batches: int) -> None:
        self.batches, self.backend, self.start, self.seconds = batches, 0, 0.0, 0.0

    def clock(self) -> float:
        return time.process_time() + time.clock_gettime(cpu_clock_of(self.backend))

    def read(self, position: int) -> Iterator[tuple[int, list[int]]]:
        for number in range(WARM_UP + self.batches):
            if number == WARM_UP:
                self.start = self.clock()
            yield number + 1, list(range(number * ROWS, (number + 1) * ROWS))
        self.seconds = (self.clock() - self.start) / self.batches

    def write(self, db: Any, numbers: list[int]) -> Any:
        self.backend = db.pgconn.backend_pid
        return db.execute(INSERT, (numbers,))


def with_load(dsn: str, source: Source) -> None:
    pg_ckpt.load(dsn, next(KEYS), source.read, source.write)


def by_hand(dsn: str, source: Source) -> None:
    with psycopg.connect(dsn) as db:
        for position, numbers in source.read(0):
            source.write(db, numbers)
            db.execute(UPDATE, (position, "bench"))
            db.commit()


def with_async_load(dsn: str, source: Source) -> None:
    asyncio.run(aio.load(dsn, next(KEYS), source.read, source.write))


def by_hand_async(dsn: str, source: Source) -> None:
    async def loop() -> None:
        async with await psycopg.AsyncConnection.connect(dsn) as db:
            for position, numbers in source.read(0):
                await source.write(db, numbers)
                await db.execute(UPDATE, (position, "bench"))
                await db.commit()

    asyncio.run(loop())


def seconds_per_batch(
    database: Database, batches: int, loader: Callable[[str, Source], None], _: int
) -> float:
    database.run("TRUNCATE numbers")
    loader(f"dbname={database.name}", source := Source(batches))
    expect(database.value("SELECT count(*) FROM numbers"), (WARM_UP + batches) * ROWS, "the rows")
    return source.seconds


def load(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    database.run("CREATE TABLE numbers (n integer)")
    database.run("CREATE TABLE baseline.positions (key text PRIMARY KEY, position bigint)")
    database.run("INSERT INTO baseline.positions VALUES ('bench', 0)")
    run = partial(seconds_per_batch, database, bench.size(500, 10))
    for name, ours, theirs in ("load", with_load, by_hand), ("aio.load", with_async_load, by_hand_async):
        times = bench.interleave(10, {"ckpt": partial(run, ours), "other": partial(run, theirs)})
        work = f"{name}, CPU time for a batch of {ROWS} rows"
        yield compare(work, "a loop with a bare UPDATE", Kind.TIME, times["ckpt"], times["other"], 1.25)


DOCUMENTS: dict[str, object] = {
    "records": [
        {"id": n, "name": f"user {n}", "score": n / 7, "active": n % 2 == 0, "tags": ["a", "é"], "left": None}
        for n in range(1000)
    ],
    "integers": list(range(0, 10_000_000, 1000)),
    "floats": [n / 7 * 10 ** (n % 12 - 8) for n in range(5000)],
    "strings": [f"/products/{n}" for n in range(10_000)],
}


def with_json_dumps(document: object) -> bytes:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).digest()


def seconds_of(function: Callable[[object], bytes], document: object, _: int) -> float:
    start = time.process_time()
    function(document)
    return time.process_time() - start


def fingerprint(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    for name, document in DOCUMENTS.items():
        by_server = database.value("SELECT ckpt.fingerprint(%s::jsonb)", json.dumps(document))
        expect(pg_ckpt.fingerprint(document), by_server, name)
        functions = {"ckpt": pg_ckpt.fingerprint, "other": with_json_dumps}
        times = bench.interleave(1, {who: partial(seconds_of, f, document) for who, f in functions.items()})
        work = f"pg_ckpt.fingerprint, {name}"
        yield compare(work, "json.dumps and SHA-256", Kind.TIME, times["ckpt"], times["other"], 4)
