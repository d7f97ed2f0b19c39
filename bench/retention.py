"""How plans and files grow with the catalog, and what storing and reading documents costs."""

import json
from collections.abc import Iterator
from functools import partial

from harness import Bench, Database, expect
from manifests import DOCUMENT
from results import ABOUT_TEN_TIMES, THE_SAME_TIME, Benchmark, Kind, Row, compare

POLICY = json.dumps(
    {"last": 5, "within": "14 days", "hourly": 24, "daily": 7, "weekly": 4, "monthly": 12, "yearly": 10}
    | {"timezone": "Europe/Berlin", "best": {"tag": "loss", "lowest": 3}}
)


def hourly(bench: Bench, count: int) -> Database:
    """One manifest an hour on the key "k". Each has a metric, and a third are proven."""
    database = bench.new_database()
    database.run(
        f"""SELECT ckpt.manifest_put('k', n::text, {DOCUMENT}, taken_at => now() - n * interval '1 hour'),
                   ckpt.manifest_tag('k', n::text, jsonb_build_object('loss', mod(n * 7919, 100003))),
                   CASE WHEN mod(n, 3) = 0 THEN ckpt.manifest_report('k', n::text, true, now()) END
            FROM generate_series({count}, 1, -1) AS n"""
    )
    database.run("VACUUM ANALYZE")
    return database


def plans(bench: Bench) -> Iterator[Row]:
    counts = {"large": bench.size(100_000, 200), "small": bench.size(10_000, 20), "tiny": 100}
    databases = {name: hourly(bench, count) for name, count in counts.items()}

    def plan(name: str, _round: int) -> float:
        return databases[name].seconds(
            f"SELECT count(*) FROM ckpt.manifest_plan('k', '{POLICY}')", counts[name]
        )

    times = bench.interleave(2, {name: partial(plan, name) for name in ("large", "small")})
    work = "manifest_plan, 100,000 manifests"
    yield compare(work, "10,000", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES)

    probes = """SELECT count(*) FROM generate_series(1, 1000) AS n,
                ckpt.manifest_at('k', now() - {} * interval '1 hour' * n / 1100, mod(n, 2) = 0)"""
    times = bench.interleave(
        1, {name: databases[name].counting(probes.format(counts[name]), 1000) for name in ("large", "tiny")}
    )
    # An index that is a level deeper, and rows that are in no cache of the processor.
    yield compare("manifest_at, 100,000 manifests", "100", Kind.TIME, times["large"], times["tiny"], 2)


def view(bench: Bench) -> Iterator[Row]:
    database, count = bench.new_database(), bench.size(100_000, 200)
    database.run(f"SELECT ckpt.manifest_put('k', n::text, {DOCUMENT}) FROM generate_series(1, {count}) AS n")
    database.run("CREATE TABLE baseline.manifests AS TABLE ckpt.manifests")
    database.run("VACUUM ANALYZE")
    query = "SELECT count(manifest_id) FROM {}.manifests WHERE key = 'k' AND doc ->> 'uri' LIKE 's3:%'"
    times = bench.interleave(
        2, {name: database.counting(query.format(name), count) for name in ("ckpt", "baseline")}
    )
    work = "the view manifests with doc, 100,000 manifests"
    yield compare(work, "a plain table", Kind.TIME, times["ckpt"], times["baseline"], 4)


def compression(bench: Bench) -> Iterator[Row]:
    """The document lists 515 files with their checksums."""
    databases = {"ckpt": bench.new_database(), "pglz": bench.new_database()}
    databases["pglz"].run("ALTER TABLE ckpt.manifest_doc_data ALTER doc SET COMPRESSION pglz")
    for database in databases.values():
        database.run(
            """CREATE FUNCTION document() RETURNS jsonb IMMUTABLE RETURN (
                   SELECT jsonb_agg(jsonb_build_object(
                       'path', 's3://checkpoints/run-7/shard-' || n || '.safetensors',
                       'size', n * 7919, 'sha256', encode(sha256(int4send(n)), 'hex')))
                   FROM generate_series(1, 515) AS n)"""
        )
        expect(database.value("SELECT length(document()::text) / 1000"), 78, "kilobytes")
    query = """SELECT count(ckpt.manifest_put('k', gen_random_uuid()::text, document()))
               FROM generate_series(1, 20)"""
    times = bench.interleave(1, {name: database.counting(query, 20) for name, database in databases.items()})
    yield compare("manifest_put of 78 kB", "the same with pglz", Kind.SPEED, times["ckpt"], times["pglz"], 3)


def put_files(database: Database, name: str, count: int) -> float:
    database.run(
        f"""CREATE TEMPORARY TABLE staged AS
            SELECT array_agg('{name}/shard-' || n || '.bin') AS files FROM generate_series(1, {count}) AS n"""
    )
    seconds = database.seconds(
        f"SELECT ckpt.manifest_put('k', '{name}', '{{}}', files => files) FROM staged", "stored"
    )
    database.run("DROP TABLE staged")
    return seconds


def files(bench: Bench) -> Iterator[Row]:
    databases = {"large": bench.new_database(), "small": bench.new_database()}
    wide, touched = bench.size(100_000, 200), bench.size(1000, 10)
    for name, manifests in ("large", bench.size(100, 3)), ("small", 1):
        # Names that rise go straight to the last page of the index. Those that are measured do not.
        for number in range(manifests):
            put_files(databases[name], f"step-{number:02}", wide)

    def expire(name: str, number: int) -> float:
        database = databases[name]
        put_files(database, f"step-00/gone-{number}", touched)
        put_files(database, f"newest-{number}", 1)
        database.run(f"SELECT ckpt.manifest_retire('k', '{{step-00/gone-{number}}}')")
        return database.seconds(
            "SELECT ckpt.files_forget('k', array_agg(file)) FROM ckpt.files_expire('k', '0')", touched
        )

    times = bench.interleave(1, {name: partial(expire, name) for name in databases})
    work = "files_expire and files_forget of 1,000 among 10,000,000 names"
    yield compare(work, "100,000", Kind.TIME, times["large"], times["small"], THE_SAME_TIME)

    def put(count: int, number: int) -> float:
        return put_files(databases["large"], f"new-{count}-{number}", count)

    times = bench.interleave(0, {"wide": partial(put, wide), "narrow": partial(put, wide // 10)})
    work = "manifest_put with 100,000 files"
    yield compare(work, "10,000", Kind.TIME, times["wide"], times["narrow"], ABOUT_TEN_TIMES)


BENCHMARKS: dict[str, Benchmark] = {
    "retention-plans": plans,
    "retention-view": view,
    "retention-compression": compression,
    "retention-files": files,
}
