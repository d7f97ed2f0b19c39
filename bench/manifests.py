"""How the calls on manifests grow with a key's history, with a lineage and with the documents."""

import itertools
from collections.abc import Iterator
from functools import partial

import memory
from harness import Bench, Contender, Database, expect
from results import ABOUT_TEN_TIMES, THE_SAME_TIME, Benchmark, Kind, Row, compare

DOCUMENT = (
    "jsonb_build_object('step', n, 'uri', 's3://checkpoints/' || n, 'sha256', md5(n::text) || md5(n::text))"
)


def putting(key: str, first: int, last: int, chained: bool) -> str:
    """A query that stores the manifests with these numbers, each on top of the one before if chained."""
    parent = "nullif(n - 1, 0)::text" if chained else "NULL"
    return f"""SELECT count(ckpt.manifest_put('{key}', n::text, {DOCUMENT}, parent_id => {parent}))
               FROM generate_series({first}, {last}) AS n"""


def reporting(key: str, first: int, last: int, ok: bool) -> str:
    return f"""SELECT count(ckpt.manifest_report('{key}', n::text, {ok}, now()))
               FROM generate_series({first}, {last}) AS n"""


def expiring(key: str) -> str:
    return f"SELECT count(*) FROM ckpt.manifest_expire('{key}', '0')"


def filled(bench: Bench, history: str, count: int) -> Database:
    """Only the first manifest of the key "k" is verified, so the search for it has all the others to pass."""
    database = bench.new_database()
    database.run(putting("k", 1, count, chained=history in ("in one lineage", "unsound")))
    database.run(reporting("k", 1, 1, True))
    if history in ("failed", "unsound", "retired"):
        database.run(reporting("k", 2, count if history == "failed" else 2, False))
    if history == "retired":
        retiring = "SELECT ckpt.manifest_retire('k', array_agg(n::text)) FROM generate_series(2, %s) AS n"
        expect(database.value(retiring, count - 1), count - 2, "retired manifests")
    database.run("VACUUM ANALYZE")
    return database


def latest(database: Database) -> Contender:
    """Asks for each of its two answers in turn."""
    query = "SELECT count(*) FROM generate_series(1, 1000) AS n, ckpt.manifest_latest('k', n % 2 = 0)"
    return database.counting(query, 1000)


def put(database: Database, count: int, chained: bool) -> Contender:
    """Few puts in a round, and few rounds, or the short history would not stay short."""
    firsts = itertools.count(count + 1, 20)

    def contender(_round: int) -> float:
        first = next(firsts)
        return database.seconds(putting("k", first, first + 19, chained), 20) / 20

    return contender


def long_history(history: str, bench: Bench) -> Iterator[Row]:
    counts = {"long": bench.size(100_000, 200), "short": 100}
    databases = {name: filled(bench, history, count) for name, count in counts.items()}
    times = bench.interleave(1, {name: latest(database) for name, database in databases.items()})
    work = f"100,000 manifests, {history}"
    yield compare(f"manifest_latest, {work}", "100", Kind.TIME, times["long"], times["short"], THE_SAME_TIME)
    chained = history in ("in one lineage", "unsound")
    times = bench.interleave(0.03, {name: put(databases[name], counts[name], chained) for name in counts})
    yield compare(f"manifest_put, {work}", "100", Kind.TIME, times["long"], times["short"], THE_SAME_TIME)


def expiry(bench: Bench) -> Iterator[Row]:
    """Every round has a key of its own."""
    database = bench.new_database()
    counts = {"large": bench.size(100_000, 200), "small": bench.size(10_000, 20)}

    def expire_all(name: str, number: int) -> float:
        database.run(putting(f"{name}-{number}", 1, counts[name], chained=False))
        return database.seconds(expiring(f"{name}-{number}"), counts[name] - 1)

    times = bench.interleave(0, {name: partial(expire_all, name) for name in counts})
    work = "manifest_expire, 100,000 manifests"
    yield compare(work, "10,000", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES)

    database.run(putting("new", 1, 1, chained=False))
    database.run("VACUUM ANALYZE")

    def expire_next(key: str, number: int) -> float:
        first = counts["large"] + 1 + 10 * number
        database.run(putting(key, first, first + 9, chained=False))
        return database.seconds(expiring(key), 10)

    times = bench.interleave(0.2, {key: partial(expire_next, key) for key in ("large-0", "new")})
    work = "manifest_expire of 10, after 100,000 were retired"
    yield compare(work, "a new key", Kind.TIME, times["large-0"], times["new"], THE_SAME_TIME)


def deep_lineage(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    depths = {"deep": bench.size(10_000, 100), "shallow": bench.size(1000, 10)}

    def lineage(name: str, _round: int) -> float:
        query = f"SELECT count(doc) FROM ckpt.manifest_lineage('{name}', '{depths[name]}')"
        return database.seconds(query, depths[name])

    def reports(name: str, number: int) -> float:
        """Each manifest fails, base first, and then each is verified again."""
        key, depth = f"{name}-{number}", depths[name]
        database.run(putting(key, 1, depth, chained=True))
        seconds = sum(database.seconds(reporting(key, 1, depth, ok), depth) for ok in (False, True))
        expect(database.value("SELECT manifest_id FROM ckpt.manifest_latest(%s)", key), str(depth), "the tip")
        return seconds

    for name, depth in depths.items():
        database.run(putting(name, 1, depth, chained=True))
    for work, measure in ("manifest_lineage", lineage), ("manifest_report on each of a lineage", reports):
        times = bench.interleave(1, {name: partial(measure, name) for name in depths})
        yield compare(
            f"{work}, 10,000 deep", "1,000", Kind.TIME, times["deep"], times["shallow"], ABOUT_TEN_TIMES
        )


def large_documents(bench: Bench) -> Iterator[Row]:
    """Stores a lineage of the largest documents, reads every byte of it back, and retires it."""
    name = bench.new_database().name
    size = bench.size(16 << 20, 1 << 16) - 2

    def peak(count: int) -> float:
        # A new backend has no freed memory in which growth could hide.
        database, key = bench.connect(name), f"key-{count}"
        store = f"""SELECT count(ckpt.manifest_put('{key}', n::text, to_jsonb(rpad(n::text, {size}, 'x')),
                                                   parent_id => nullif(n - 1, 0)::text))
                    FROM generate_series(1, {count}) AS n"""
        read = "SELECT sum(octet_length(doc #>> '{}')) FROM ckpt."
        peaks = [
            memory.peak_mebibytes(database, store, count),
            memory.peak_mebibytes(database, f"{read}manifest_lineage('{key}', '{count}')", count * size),
        ]
        database.run(f"SELECT ckpt.manifest_put('{key}', 'successor', '1')")
        return max(
            *peaks, memory.peak_mebibytes(database, f"{read}manifest_expire('{key}', '0')", count * size)
        )

    few, many = peak(4), peak(40)
    yield Row("backend memory, 4 manifests of 16 MiB", "", Kind.MEBIBYTES, few)
    # Less than one more document, where holding them all would take 36 more.
    yield Row("memory growth, 40 manifests of 16 MiB", "4", Kind.MEBIBYTES, many - few, 16)


BENCHMARKS: dict[str, Benchmark] = {
    "manifests-untested": partial(long_history, "untested"),
    "manifests-failed": partial(long_history, "failed"),
    "manifests-unsound": partial(long_history, "unsound"),
    "manifests-retired": partial(long_history, "retired"),
    "manifests-chained": partial(long_history, "in one lineage"),
    "manifests-expiry": expiry,
    "manifests-lineage": deep_lineage,
    "manifests-memory": large_documents,
}
