"""fingerprint_agg beside the digest that people write by hand, and beside the bare hash."""

import os
import platform
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from harness import Bench, Database, expect
from memory import FLAT_MEBIBYTES, peak_mebibytes
from results import Benchmark, Kind, Row, compare

ROWS = 1_000_000
WORK = "fingerprint_agg, 1,000,000 rows"
OURS = "SELECT ckpt.fingerprint_agg(t) FROM orders AS t"
BY_HAND = "SELECT sha256(string_agg(t::text, ',' ORDER BY id)::bytea) FROM orders AS t"

MIXED_COLUMNS = """
    n::bigint AS id, (random() * 100000)::integer AS customer_id, md5(n::text)::uuid AS request_id,
    (ARRAY['new', 'paid', 'shipped', 'returned'])[1 + n % 4] AS status,
    CASE WHEN n % 5 > 0 THEN 'Leave it at door ' || n END AS note,
    (random() * 1000)::numeric(12, 2) AS amount, random() * 30 AS weight, n % 3 = 0 AS is_gift,
    timestamptz '2024-01-01' + n * interval '7.654321 s' AS created_at, date '2024-01-01' + n % 700 AS due_on
"""

# Types that go through their output functions, or that nest.
OTHER_COLUMNS = """
    n::bigint AS id, n * interval '1.5 s' AS wait, inet '10.0.0.0' + n AS address,
    tstzrange(to_timestamp(n), to_timestamp(2 * n)) AS during, ARRAY[n, n + 1, n + 2] AS parts,
    jsonb_build_object('source', 'web', 'attempt', n % 5) AS extra
"""


def fill(bench: Bench, database: Database, columns: str = MIXED_COLUMNS) -> Database:
    rows = bench.size(ROWS, 2000)
    database.run("SELECT setseed(0)")
    database.run(f"CREATE UNLOGGED TABLE orders AS SELECT {columns} FROM generate_series(1, {rows}) AS n")
    database.run("VACUUM (FREEZE, ANALYZE) orders")
    # Enough for the baseline to sort in memory.
    database.run("SET work_mem = '1GB'")
    return database


def checked_answer(database: Database) -> bytes:
    """The digest of the table, once it is seen to be that of to_jsonb."""
    answer: bytes = database.value(OURS)
    expect(answer, database.value("SELECT ckpt.fingerprint_agg(to_jsonb(t)) FROM orders AS t"), "the digest")
    return answer


def beside_baselines(bench: Bench, database: Database, work: str, target: float | None) -> Iterator[Row]:
    answer = checked_answer(database)
    # Every hundredth row's text, padded to whole blocks as SHA-256 would pad it.
    database.run(
        """CREATE TABLE sample AS
           SELECT convert_to(string_agg(rpad(text, (length(text) + 72) / 64 * 64), ''), 'UTF8') AS blocks
           FROM orders AS t, ckpt.canonical_json(to_jsonb(t)) AS text WHERE id % 100 = 0"""
    )
    hash_sample = database.in_memory("sha256(blocks) <> ''", "sample", blocks="bytea")
    times = bench.interleave(
        8,
        {
            "ckpt": lambda _: database.seconds(OURS, answer),
            "sql": lambda _: database.seconds(BY_HAND),
            "hash": lambda number: 100 * hash_sample(number),
        },
    )
    yield compare(work, "sha256 of string_agg", Kind.SPEED, times["ckpt"], times["sql"], target)
    yield compare(work, "SHA-256 of as many blocks", Kind.TIME, times["ckpt"], times["hash"])


def mixed_columns(bench: Bench) -> Iterator[Row]:
    yield from beside_baselines(bench, fill(bench, bench.new_database()), WORK, 2)


def other_columns(bench: Bench) -> Iterator[Row]:
    database = fill(bench, bench.new_database(), OTHER_COLUMNS)
    yield next(beside_baselines(bench, database, f"{WORK} of rarer types", None))


def server_without_sha_instructions(bench: Bench) -> str:
    """Returns the folder of its socket. OpenSSL reads its variable only when a process starts."""
    folder = bench.cleanup.enter_context(tempfile.TemporaryDirectory())
    subprocess.run(
        [
            "initdb",
            folder,
            "--username=postgres",
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
        ],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    Path(folder, "postgresql.auto.conf").write_text(
        Path(os.environ["TEMP_CONFIG"]).read_text()
        + f"listen_addresses = ''\nunix_socket_directories = '{folder}'\ntimezone = UTC\n"
    )
    control = ["pg_ctl", "--silent", "--pgdata", folder, "--log", f"{folder}/server.log"]
    subprocess.run([*control, "start"], check=True, env=os.environ | {"OPENSSL_ia32cap": "~0:~0x20000000"})
    bench.cleanup.callback(lambda: subprocess.run([*control, "stop", "--mode=immediate"], check=True))
    return folder


def without_sha_instructions(bench: Bench) -> Iterator[Row]:
    if platform.machine() != "x86_64":
        return
    with patch.dict(os.environ, PGHOST=server_without_sha_instructions(bench)):
        database = bench.new_database()
    yield from beside_baselines(bench, fill(bench, database), f"{WORK}, no SHA instructions", None)


def parallel_workers(bench: Bench) -> Iterator[Row]:
    alone = fill(bench, bench.new_database())
    answer = checked_answer(alone)
    helped = bench.connect(alone.name)
    helped.run("SET max_parallel_workers_per_gather = 1")
    if bench.smoke:
        helped.run("SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 0")
    plan = helped.value(f"EXPLAIN (ANALYZE, FORMAT JSON) {OURS}")[0]["Plan"]
    expect(plan["Plans"][0].get("Workers Launched"), 1, "parallel workers")
    times = bench.interleave(
        4, {"ckpt": lambda _: helped.seconds(OURS, answer), "alone": lambda _: alone.seconds(OURS, answer)}
    )
    yield compare(f"{WORK}, with one worker", "one process", Kind.SPEED, times["ckpt"], times["alone"], 1.2)


def memory_growth(bench: Bench) -> Iterator[Row]:
    filler = fill(
        bench, bench.new_database(), f"{MIXED_COLUMNS}, json_build_array(n) AS doc, 25::regtype AS type"
    )
    # A new backend has no freed memory in which a leak could hide.
    database = bench.connect(filler.name)
    few = peak_mebibytes(database, f"{OURS} WHERE id <= 10000")
    many = peak_mebibytes(database, OURS, filler.value(OURS))
    yield Row(f"memory growth, {WORK}", "the first 10,000", Kind.MEBIBYTES, many - few, FLAT_MEBIBYTES)


BENCHMARKS: dict[str, Benchmark] = {"own-rows": mixed_columns, "own-rarer": other_columns}

# These cannot be timed on one core of one server, beside another build.
NOT_FOR_RELEASES: dict[str, Benchmark] = {
    "own-no-sha": without_sha_instructions,
    "own-parallel": parallel_workers,
    "memory-own": memory_growth,
}
