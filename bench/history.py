"""Work whose cost must follow its answer, however long the history beside it."""

import itertools
from collections.abc import Iterator
from functools import partial
from random import Random

import inputs
from harness import Bench, Contender, Database, expect
from results import ABOUT_TEN_TIMES, THE_SAME_TIME, Benchmark, Kind, Row, compare

CALLS = 200


def lookups_on(bench: Bench, length: int) -> dict[str, Contender]:
    """Lookups on a chain, a ledger and a bookmark of that length. Ranges start all over the history."""
    database = bench.new_database("large_catalogs.sql")
    database.run(f"CALL fill_chain({length})")
    database.run("CALL fill_ledger(%s, %s)", inputs.to_json(inputs.namespace(Random(0))), length)
    database.run("CALL put_bookmarks('short-', 100, 0, 100)")
    # The statistics are older than the long bookmark history: only then would a planner read all of it.
    database.run("VACUUM ANALYZE")
    database.run(f"CALL put_bookmarks('long-', 1, 0, {length}, per_commit => 20)")
    database.run("VACUUM ckpt.key_data")
    ledger = database.value("SELECT key FROM ckpt.commits LIMIT 1")
    start = f"1 + n * 7919 % {length - 10}"

    def repeated(lookup: str, rows: int) -> Contender:
        # Each lookup depends on n and has an OFFSET, so that the planner neither runs it once nor joins it.
        query = f"""SELECT count(found) / {rows}
                    FROM generate_series(1, {CALLS}) AS n,
                         LATERAL (SELECT * FROM {lookup} OFFSET n * 0) AS found"""
        return database.counting(query, CALLS)

    return {
        "chain_last, 200,000 entries": repeated("ckpt.chain_last('archive' || left('', n))", 1),
        "chain_range, 10 of 200,000 entries": repeated(
            f"ckpt.chain_range('archive', {start}, {start} + 9)", 10
        ),
        "commit_range, 10 of 200,000 commits": repeated(
            f"ckpt.commit_range('{ledger}', {start}, {start} + 9)", 10
        ),
        "bookmarks, a key with 200,000 revisions": repeated("ckpt.bookmarks WHERE key = 'long-0'", 1),
        "bookmarks, a key beside that one": repeated("ckpt.bookmarks WHERE key = 'short-7'", 1),
    }


def lookups(bench: Bench) -> Iterator[Row]:
    long, short = lookups_on(bench, bench.size(200_000, 200)), lookups_on(bench, bench.size(2000, 20))
    for work in long:
        times = bench.interleave(1, {"long": long[work], "short": short[work]})
        yield compare(work, "2,000", Kind.TIME, times["long"], times["short"], THE_SAME_TIME)


def pruning(database: Database, group_count: int, cuts_each: int) -> Contender:
    """Adds cuts to every group, and then times the calls that remove all but each group's newest."""
    cut = inputs.cut(Random(0), 10)[2]
    epochs = itertools.count(1, cuts_each)

    def add_cuts(count: int) -> None:
        first = next(epochs)
        database.run(
            f"""SELECT count(ckpt.cut_put('barriers', %s::jsonb || place))
                FROM generate_series(1, {group_count}) AS g,
                     generate_series({first}, {first + count - 1}) AS epoch,
                     jsonb_build_object('group', 'group-' || g, 'epoch', epoch) AS place""",
            cut,
        )

    def prune(_round: int) -> float:
        add_cuts(cuts_each)
        database.run("VACUUM")
        return database.seconds("CALL prune_all(100)", group_count * cuts_each)

    add_cuts(1)
    return prune


def pruned_cuts(bench: Bench) -> Iterator[Row]:
    large, small = bench.size(20_000, 200), bench.size(2000, 20)
    for what, shapes in (
        ("one from each group", {"large": (large, 1), "small": (small, 1)}),
        ("all from one group", {"large": (1, large), "small": (1, small)}),
    ):
        times = bench.interleave(
            3,
            {
                size: pruning(bench.new_database("large_catalogs.sql"), *shape)
                for size, shape in shapes.items()
            },
        )
        work = f"prune, 20,000 cuts, {what}"
        yield compare(work, "2,000", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES)


def one_transaction(bench: Bench) -> Iterator[Row]:
    database = bench.new_database("large_catalogs.sql")
    keys = ["part-5", "part-7", "part-19", "part-42"]
    position = 0

    def advance(call_count: int, _round: int) -> float:
        nonlocal position
        database.run("VACUUM ckpt.key_data")
        first, position = position, position + call_count // len(keys)
        return database.seconds(f"CALL advance_in_turn(ARRAY{keys}, {first}, {position})")

    sizes = {"large": bench.size(20_000, 200), "small": bench.size(2000, 20)}
    times = bench.interleave(3, {size: partial(advance, count) for size, count in sizes.items()})
    expect(database.value("SELECT min(checkpoint_id) FROM ckpt.cursors"), position, "the cursors")
    work = "20,000 cursor moves on 4 keys in one transaction"
    yield compare(work, "2,000", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES)


def new_sinks(bench: Bench, sink_count: int) -> Contender:
    """Commits the first batch of ten more sinks, and takes them back."""
    database = bench.new_database()
    batch = inputs.to_json(inputs.batch(Random(0), inputs.namespace(Random(0)), 1, 1, 16))

    def first_batches(name: str, count: int) -> str:
        return f"""SELECT count(*) FROM generate_series(1, {count}) AS n, ckpt.batch_commit(
                       jsonb_set('{batch}', '{{namespace, sink_id}}', to_jsonb('{name}-' || n)))"""

    def commit(_round: int) -> float:
        database.run("VACUUM ckpt.key_data")
        with database.connection.transaction(force_rollback=True):
            return database.seconds(first_batches("new", 10), 10) / 10

    database.run(first_batches("old", sink_count))
    return commit


def first_batch(bench: Bench) -> Iterator[Row]:
    """The exception: it reads every other sink's key, to find this sink under another version."""
    sizes = {"large": bench.size(5000, 50), "small": bench.size(500, 5)}
    times = bench.interleave(1, {size: new_sinks(bench, count) for size, count in sizes.items()})
    work = "a sink's first batch, 5,000 sinks"
    yield compare(work, "500", Kind.TIME, times["large"], times["small"], THE_SAME_TIME)


BENCHMARKS: dict[str, Benchmark] = {
    "first-batch": first_batch,
    "lookups": lookups,
    "prune-cuts": pruned_cuts,
    "transaction": one_transaction,
}
