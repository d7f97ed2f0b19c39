"""Validating checkpoint sets: in a scan, during COPY, and in a parallel plan."""

import tempfile
import time
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from random import Random

import inputs
from harness import Bench, Contender, Database, expect
from results import Benchmark, Kind, Row, compare

IS_VALID = "ckpt.is_valid('checkpoint_set', doc)"
PLPGSQL = "baseline.set_is_valid(doc)"
JSQUERY = "doc @@ baseline.set_jsquery()::jsquery"
JSONPATH = "doc @@ baseline.set_jsonpath()"

# The violations that the two partial baselines must find, by code and offending item.
KNOWN_TO_JSQUERY = r"(code = 'missing_field' OR code = 'wrong_type' AND item !~ '^[-0-9]+\.')"
KNOWN_TO_JSONPATH = (
    r"code NOT IN ('duplicate_member', 'bad_voters') AND item !~ '^[0-9]+\.0+$' AND length(item) <= 258"
)

SLICES = 40
SET_COUNTS = {3: 10_000, 64: 600}


@lru_cache(maxsize=2)
def set_texts(store_count: int, count: int) -> list[str]:
    random = Random(store_count)
    return [inputs.to_json(inputs.checkpoint_set(random, store_count)) for _ in range(count)]


def create_sets(bench: Bench, database: Database, store_count: int, compressed: bool) -> int:
    """Fills the table sets, whose partitions let a slow contender take a short turn too."""
    count = bench.size(SET_COUNTS[store_count], SLICES)
    database.run("CREATE TABLE sets (slice integer, doc jsonb) PARTITION BY LIST (slice)")
    if not compressed:
        database.run("ALTER TABLE sets ALTER doc SET STORAGE EXTERNAL")
    options = "" if compressed else "WITH (toast_tuple_target = 8160)"
    for number in range(SLICES):
        database.run(f"CREATE TABLE sets_{number} PARTITION OF sets FOR VALUES IN ({number}) {options}")
    database.copy("sets", ((n % SLICES, text) for n, text in enumerate(set_texts(store_count, count))))
    database.run("VACUUM (FREEZE, ANALYZE) sets")
    expect(
        database.value("SELECT count(pg_column_compression(doc)) FROM sets"), count * compressed, "compressed"
    )
    return count


def scan(database: Database, condition: str, count: int) -> Contender:
    return database.counting(f"SELECT count(*) FROM sets WHERE {condition}", count)


def scan_one_slice(database: Database, condition: str, count: int) -> Contender:
    slices = [
        database.counting(f"SELECT count(*) FROM sets_{number} WHERE {condition}", count // SLICES)
        for number in range(SLICES)
    ]
    # Planning is no part of the contest.
    for number, contender in enumerate(slices):
        contender(number)
    return lambda number: slices[number % SLICES](number)


def check_baselines(database: Database, with_jsquery: bool) -> None:
    """Each baseline must judge damaged sets as ckpt does, by all the rules that it knows."""
    database.run("CREATE TABLE cases (doc jsonb); CREATE TABLE lines (line jsonb)")
    database.copy(
        "cases", ((inputs.to_json(doc),) for doc in inputs.damaged(inputs.checkpoint_set(Random(0), 2)))
    )
    database.copy("lines", ((line,) for line in inputs.conformance_lines("validate")))
    database.run("INSERT INTO cases SELECT line -> 'doc' FROM lines WHERE line ->> 'kind' = 'checkpoint_set'")
    database.run(
        """CREATE TABLE faults AS
           SELECT doc, code, coalesce(jsonb_path_query_first(doc, path::jsonpath)::text, '') AS item
           FROM cases, ckpt.violations('checkpoint_set', doc)"""
    )
    expect(database.value("SELECT count(DISTINCT code) > 12 FROM faults"), True, "many kinds of fault")

    def agrees(name: str, verdict: str, known_fault: str) -> None:
        database.expect_none(
            f"SELECT doc FROM cases WHERE {IS_VALID} AND ({verdict}) IS NOT TRUE", f"{name} refuses"
        )
        database.expect_none(
            f"SELECT code, item, doc FROM faults WHERE {known_fault} AND {verdict}", f"{name} accepts"
        )

    database.expect_none(
        f"SELECT doc FROM cases WHERE {IS_VALID} IS DISTINCT FROM {PLPGSQL}", "PL/pgSQL differs"
    )
    agrees("the jsonpath", JSONPATH, KNOWN_TO_JSONPATH)
    if with_jsquery:
        agrees("jsquery", JSQUERY, KNOWN_TO_JSQUERY)


def uncompressed(store_count: int, bench: Bench) -> Iterator[Row]:
    database = bench.new_database("set_baselines.sql")
    with_jsquery = database.state_of("CREATE EXTENSION jsquery") == "00000"
    count = create_sets(bench, database, store_count, compressed=False)
    rivals = {}
    if bench.runs_baselines:
        check_baselines(database, with_jsquery)
        rivals["PL/pgSQL, same rules"] = (scan_one_slice(database, PLPGSQL, count), 30)
        rivals["a jsonpath"] = (scan_one_slice(database, JSONPATH, count), 50)
    if with_jsquery:
        rivals["jsquery, shape only"] = (scan(database, JSQUERY, count), 4)
    else:
        print("This server has no jsquery: that row is left out.")
    contenders = {name: contender for name, (contender, _) in rivals.items()}
    times = bench.interleave(10, contenders | {"ckpt": scan(database, IS_VALID, count)})
    for name, (_, target) in rivals.items():
        yield compare(f"is_valid, {store_count} stores", name, Kind.SPEED, times["ckpt"], times[name], target)


def compressed(store_count: int, bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    count = create_sets(bench, database, store_count, compressed=True)
    times = bench.interleave(
        5, {"ckpt": scan(database, IS_VALID, count), "floor": scan(database, "doc ? 'stores'", count)}
    )
    work = f"is_valid, {store_count} stores, compressed"
    yield compare(work, "only decompressing", Kind.TIME, times["ckpt"], times["floor"], 1.5)


def copying(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    database.run(
        """CREATE TABLE plain (doc jsonb);
           CREATE TABLE checked (doc jsonb CHECK (ckpt.assert_valid('checkpoint_set', doc)));
           CREATE TABLE triggered (doc jsonb);
           CREATE TRIGGER valid BEFORE INSERT OR UPDATE ON triggered
               FOR EACH ROW EXECUTE FUNCTION ckpt.reject_invalid('doc', 'checkpoint_set')"""
    )
    folder = Path(bench.cleanup.enter_context(tempfile.TemporaryDirectory()))
    per_file, file_count = bench.size(500, 10), 10
    texts = set_texts(3, per_file * file_count)
    for number in range(file_count):
        (folder / str(number)).write_text("\n".join(texts[number::file_count]))
    (folder / "damaged").write_text(texts[0].replace("true", "false"))
    for table in "checked", "triggered":
        expect(
            database.state_of(f"COPY {table} FROM '{folder}/damaged'"), "23514", f"a damaged set in {table}"
        )

    def copy_into(table: str, number: int) -> float:
        return database.seconds(f"COPY {table} FROM '{folder}/{number % file_count}'") / per_file

    times = bench.interleave(
        12,
        {table: partial(copy_into, table) for table in ("plain", "checked", "triggered")},
        ours=("checked", "triggered"),
    )
    for table, guard in ("triggered", "reject_invalid"), ("checked", "a CHECK"):
        expect(
            database.value(f"SELECT count(*) FROM {table}"), per_file * (len(times[table]) + 1), "rows copied"
        )
        yield compare(f"COPY under {guard}", "no validation", Kind.TIME, times[table], times["plain"], 1.1)


def parsing(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    database.run("CREATE TABLE texts (source text, doc jsonb)")
    database.copy("texts", ((text, text) for text in set_texts(3, bench.size(2000, 10))))
    contenders = {
        "parsed": database.in_memory(IS_VALID, "texts", doc="jsonb"),
        "text": database.in_memory("ckpt.is_valid('checkpoint_set', source::jsonb)", "texts", source="text"),
        "cast": database.in_memory("source::jsonb IS NOT NULL", "texts", source="text"),
    }
    times = bench.interleave(4, contenders, ours=("parsed", "text"))
    for name, work in ("parsed", "is_valid, 3 stores, in memory"), ("text", "is_valid, 3 stores, from text"):
        yield compare(work, "only casting text to jsonb", Kind.TIME, times[name], times["cast"])


def parallel(bench: Bench) -> Iterator[Row]:
    serial = bench.new_database()
    count = create_sets(bench, serial, 3, compressed=True) * 5
    serial.run("CREATE TABLE many WITH (parallel_workers = 2) AS SELECT doc FROM sets, generate_series(1, 5)")
    serial.run("VACUUM (FREEZE, ANALYZE) many")
    workers = bench.connect(serial.name)
    workers.run("SET max_parallel_workers_per_gather = 2; SET parallel_leader_participation = off")
    if bench.smoke:
        workers.run("SET parallel_setup_cost = 0")
    query = f"SELECT count(*) FROM many WHERE {IS_VALID}"
    gather = workers.value(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")[0]["Plan"]["Plans"][0]
    expect(gather.get("Workers Launched"), 2, "parallel workers")
    # A backend's processor time leaves out its workers'.
    serial.clock = workers.clock = time.CLOCK_MONOTONIC
    times = bench.interleave(
        5, {"ckpt": workers.counting(query, count), "one": serial.counting(query, count)}
    )
    yield compare("is_valid on two parallel workers", "one process", Kind.SPEED, times["ckpt"], times["one"])


BENCHMARKS: dict[str, Benchmark] = {
    "valid-3": partial(uncompressed, 3),
    "valid-64": partial(uncompressed, 64),
    "compressed-3": partial(compressed, 3),
    "compressed-64": partial(compressed, 64),
    "copy": copying,
    "parse": parsing,
    "parallel": parallel,
}
