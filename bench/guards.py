"""What a guard, the planner hook and a filter on status cost."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Contender, Database, expect
from results import Benchmark, Kind, Row, compare

SHAPES = {
    "two integers": ("a integer, b integer", "SELECT n, n FROM generate_series(1, {}) AS n", 100_000, 1.15),
    "rows of 1 kB": (
        "a integer, b text",
        "SELECT n, repeat(md5(n::text), 32) FROM generate_series(1, {}) AS n",
        5_000,
        1.03,
    ),
}


def copy_into(database: Database, table: str, file: Path, rows: int) -> Contender:
    """Both sides claim an item, so that only the guard differs. The rows come from the server's own disk."""

    def load(_: int) -> float:
        with database.connection.transaction():
            database.run("SELECT ckpt.item_claim('load', gen_random_uuid()::text)")
            database.run(f"TRUNCATE {table}")
        with database.connection.transaction():
            database.run("SELECT ckpt.item_claim('load', gen_random_uuid()::text)")
            seconds = database.seconds(f"COPY {table} FROM '{file}'")
        return seconds / rows

    return load


def guarded_copy(shape: str, bench: Bench) -> Iterator[Row]:
    columns, query, full, target = SHAPES[shape]
    rows, file = bench.size(full, 100), Path(os.environ["TMPDIR"]) / "rows.tsv"
    database = bench.new_database()
    database.run(f"CREATE TABLE guarded ({columns}); CREATE TABLE plain ({columns})")
    database.run(f"CALL ckpt.table_guard('guarded', 'load'); COPY ({query.format(rows)}) TO '{file}'")
    expect(database.state_of(f"COPY guarded FROM '{file}'"), "KP010", "a COPY without progress")
    times = bench.interleave(
        6, {table: copy_into(database, table, file, rows) for table in ("guarded", "plain")}
    )
    expect(database.value("SELECT count(*) FROM guarded"), rows, "the rows")
    yield compare(
        f"COPY into a guarded table, {shape}", "no guard", Kind.TIME, times["guarded"], times["plain"], target
    )


QUERIES = {
    "a look-up by key": "SELECT b FROM plain WHERE a = 7",
    "a CTE and EXISTS": "WITH c AS (SELECT a FROM plain WHERE a = 7) "
    "SELECT FROM c WHERE EXISTS (SELECT FROM plain WHERE a = c.a)",
}


def planned_each_time(databases: list[Database], query: str, count: int) -> Contender:
    """A backend can be a few percent faster than its twin for life, so each side rotates among several."""
    loop = f"DO $$ BEGIN FOR i IN 1..{count} LOOP EXECUTE '{query}'; END LOOP; END $$"
    return lambda number: databases[number % len(databases)].seconds(loop) / count


def other_queries(bench: Bench) -> Iterator[Row]:
    first = bench.new_database()
    first.run("CREATE TABLE plain (a integer PRIMARY KEY, b integer)")
    first.run("INSERT INTO plain SELECT n, n FROM generate_series(1, 1000) AS n; ANALYZE plain")
    sides = {side: [bench.connect(first.name) for _ in range(7)] for side in ("loaded", "not loaded")}
    for side, databases in sides.items():
        for database in databases:
            os.sched_setaffinity(database.pid, {max(os.sched_getaffinity(0))})
            if side == "loaded":
                database.run("LOAD 'ckpt'")
            version = database.value("SELECT current_setting('ckpt.library_version', true)")
            expect(version is not None, side == "loaded", f"the library is {side}")
    for name, query in QUERIES.items():
        count = bench.size(200, 2)
        times = bench.interleave(6, {side: planned_each_time(sides[side], query, count) for side in sides})
        yield compare(
            f"{name}, with ckpt loaded", "not loaded", Kind.TIME, times["loaded"], times["not loaded"], 1.01
        )


def status_filters(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    database.run(
        f"""SELECT count(ckpt.status_report(key, ckpt.lease_acquire(key, 'w', '1 day'), 1))
            FROM generate_series(100000, {100_000 + bench.size(100_000, 100) - 1}) AS n,
                 concat('k/', n) AS key"""
    )
    database.run("VACUUM ANALYZE")
    filters = {
        "one": "key = 'k/100010'",
        "a list": f"key IN ({', '.join(repr(f'k/10001{n}') for n in range(10))})",
        "starts_with": "starts_with(key, 'k/10001')",
    }
    query = "SELECT count(s) FROM ckpt.status AS s WHERE {}"
    times = bench.interleave(
        3,
        {
            name: partial(
                lambda text, rows, _: database.seconds(text, rows),
                query.format(condition),
                1 if name == "one" else 10,
            )
            for name, condition in filters.items()
        },
    )
    for name in "a list", "starts_with":
        yield compare(
            f"status for 10 of 100,000 keys, by {name}", "one key", Kind.TIME, times[name], times["one"], 3
        )


BENCHMARKS: dict[str, Benchmark] = {
    "guard-narrow": partial(guarded_copy, "two integers"),
    "guard-wide": partial(guarded_copy, "rows of 1 kB"),
    "other-queries": other_queries,
    "status": status_filters,
}
