"""batch_fingerprint beside the bare hash and beside SQL."""

import tempfile
from collections.abc import Iterator
from functools import lru_cache, partial
from random import Random
from typing import IO

import inputs
from harness import Bench, Database, expect
from results import Benchmark, Kind, Row, compare

# Each expression is compared with the same answer, in every timed call.
EXPRESSIONS = {
    "ckpt": ("ckpt.batch_fingerprint(batch)", {"batch": "jsonb"}),
    "wrapped": ("ckpt.batch_fingerprint(wrapped)", {"wrapped": "jsonb"}),
    "sql": ("baseline.batch_fingerprint(batch)", {"batch": "jsonb"}),
    "hash": ("sha256(hashed)", {"hashed": "bytea"}),
}


def check_baseline(database: Database) -> None:
    database.run("CREATE TABLE lines (line jsonb)")
    database.copy("lines", ((line,) for line in inputs.conformance_lines("batch_fingerprint")))
    database.run(
        """DELETE FROM lines
           WHERE NOT line ? 'want' OR line -> 'want' = 'null'
              OR line @? 'strict $.** ? (@ > 9223372036854775807)'"""
    )
    expect(database.value("SELECT count(*) > 20 FROM lines"), True, "enough conformance cases")
    database.expect_none(
        """SELECT line FROM lines
           WHERE encode(baseline.batch_fingerprint(line -> 'batch'), 'hex')
                 IS DISTINCT FROM line ->> 'want'""",
        "the SQL fingerprint differs",
    )


@lru_cache(maxsize=1)
def batch_file(entry_count: int, payload_bytes: int, count: int) -> IO[str]:
    """Rows for COPY: each batch with its base64 on one line, and wrapped."""
    random = Random(entry_count)
    file = tempfile.NamedTemporaryFile("w")
    for _ in range(count):
        batch = inputs.batch(
            random, inputs.namespace(random), random.randrange(1, 10**6), entry_count, payload_bytes
        )
        wrapped = inputs.to_json(inputs.with_wrapped_base64(batch)).replace("\\", "\\\\")
        print(inputs.to_json(batch), wrapped, sep="\t", file=file, flush=True)
    return file


def fingerprints(
    shape: str, entry_count: int, payload_bytes: int, batch_count: int, hash_target: float, bench: Bench
) -> Iterator[Row]:
    database = bench.new_database("fingerprint_baseline.sql")
    database.run(
        """CREATE UNLOGGED TABLE batches (batch jsonb, wrapped jsonb, hashed bytea, answer bytea);
           ALTER TABLE batches ALTER batch SET STORAGE EXTERNAL, ALTER wrapped SET STORAGE EXTERNAL,
                               ALTER hashed SET STORAGE EXTERNAL"""
    )
    if bench.smoke:
        entry_count, payload_bytes = min(entry_count, 50), min(payload_bytes, 100_000)
    file = batch_file(entry_count, payload_bytes, bench.size(batch_count, 2))
    database.run(f"COPY batches (batch, wrapped) FROM '{file.name}'")
    if bench.runs_baselines:
        check_baseline(database)
        database.run("UPDATE batches SET hashed = baseline.hashed_bytes(batch #> '{}')")
    database.run("UPDATE batches SET answer = coalesce(sha256(hashed), ckpt.batch_fingerprint(batch))")
    times = bench.interleave(
        8,
        {
            name: database.in_memory(f"{expression} = answer", "batches", answer="bytea", **column)
            for name, (expression, column) in EXPRESSIONS.items()
        },
        ours=("ckpt", "wrapped"),
    )
    work = f"batch_fingerprint, {shape}"
    yield compare(work, "SHA-256 of its bytes", Kind.TIME, times["ckpt"], times["hash"], hash_target)
    yield compare(work, "SQL with decode and digest", Kind.SPEED, times["ckpt"], times["sql"], 5)
    yield compare(f"{work}, wrapped", "unwrapped base64", Kind.TIME, times["wrapped"], times["ckpt"], 1.3)


BENCHMARKS: dict[str, Benchmark] = {
    "fingerprint-small": partial(fingerprints, "16 × 256 B", 16, 256, 1000, 2.5),
    "fingerprint-many": partial(fingerprints, "4,096 × 1 KiB", 4096, 1024, 4, 1.4),
    "fingerprint-large": partial(fingerprints, "4 × 16 MiB", 4, 16 << 20, 2, 1.25),
}
