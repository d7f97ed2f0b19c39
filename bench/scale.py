"""How the time of a call grows with its input and with the catalog, and what one primary can do."""

import itertools
from collections.abc import Iterator
from functools import partial
from random import Random

import batches
import catalog
import cuts
import inputs
import memory
import validation
from harness import Bench, Contender, Database, expect
from pgbench import Pgbench, keys
from results import ABOUT_TEN_TIMES, THE_SAME_TIME, Benchmark, Kind, Row, compare, median_row


def large_sets(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    contenders = {}
    for table, store_count, count in ("small", 1000, 30), ("large", 10_000, 3):
        database.run(f"CREATE TABLE {table} (doc jsonb); ALTER TABLE {table} ALTER doc SET STORAGE EXTERNAL")
        database.copy(table, ((text,) for text in validation.set_texts(bench.size(store_count, 10), count)))
        contenders[table] = database.in_memory(validation.IS_VALID, table, doc="jsonb")
    times = bench.interleave(3, contenders)
    yield compare(
        "is_valid, 10,000 stores", "1,000", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES
    )


def large_cuts(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    contenders = {
        "small": cuts.decoding(database, "small", bench.size(10_000, 10), 30),
        "large": cuts.decoding(database, "large", bench.size(100_000, 100), 3),
    }
    times = bench.interleave(3, contenders)
    work = "cut_decode, 100,000 partitions"
    yield compare(work, "10,000", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES)


def long_ledger(bench: Bench) -> Iterator[Row]:
    """The ledger is one key's, so that a walk over either the key's or everyone's batches would show."""
    random = Random(0)
    space = inputs.namespace(random)
    per_round = bench.size(50, 2)

    def committing(recorded: int) -> Contender:
        database = bench.new_database("large_catalogs.sql")
        database.run("CALL fill_ledger(%s, %s)", inputs.to_json(space), recorded)
        expect(database.value("SELECT count(*) FROM ckpt.commits"), recorded, "recorded batches")
        batches.create_committer(database, "ckpt")
        targets = itertools.count(recorded + 1)

        def commit(_round: int) -> float:
            batches.stage(
                database,
                [
                    inputs.to_json(inputs.batch(random, space, next(targets), 16, 256))
                    for _ in range(per_round)
                ],
            )
            return batches.commit_staged(database, "ckpt", per_round)

        return commit

    contenders = {
        "long": committing(bench.size(1_000_000, 1000)),
        "short": committing(bench.size(10_000, 10)),
    }
    times = bench.interleave(2, contenders)
    work = "batch_commit, 1,000,000 recorded batches"
    yield compare(work, "10,000", Kind.TIME, times["long"], times["short"], THE_SAME_TIME)


def bookmark_calls(database: Database, key_count: int) -> dict[str, Contender]:
    calls = 500

    def get(number: int) -> float:
        key = f"'key-' || ({number * calls} + n) * 104729::bigint % {key_count}"
        query = f"""SELECT count(revision)
                    FROM generate_series(1, {calls}) AS n, ckpt.bookmark_get({key}, 'postgres-cdc', 2)"""
        return database.seconds(query, calls) / calls

    def put(number: int) -> float:
        return database.seconds(f"CALL put_bookmarks('key-', {key_count}, {number * calls}, {calls})") / calls

    return {"bookmark_get": get, "bookmark_put": put}


def many_bookmarks(bench: Bench) -> Iterator[Row]:
    def filled(key_count: int, put_count: int) -> dict[str, Contender]:
        database = bench.new_database("large_catalogs.sql")
        database.run(f"CALL put_bookmarks('key-', {key_count}, 0, {put_count}, per_commit => 20)")
        expect(database.value("SELECT count(*) FROM ckpt.bookmark_list()"), key_count, "keys")
        return bookmark_calls(database, key_count)

    many_keys, revisions = bench.size(1_000_000, 2000), bench.size(100_000, 100)
    for work, beside, large, small in (
        ("1,000,000 keys", "1,000", filled(many_keys, many_keys), filled(1000, 1000)),
        ("100,000 revisions", "a new key", filled(1, revisions), filled(1, 1)),
    ):
        for call in large:
            # Few rounds, or the small history would not stay small.
            times = bench.interleave(0.5, {"large": large[call], "small": small[call]})
            yield compare(f"{call}, {work}", beside, Kind.TIME, times["large"], times["small"], THE_SAME_TIME)


def claiming(bench: Bench, recorded: int, rising: bool) -> Contender:
    """Fills one key with items, many to a transaction. The contender then commits each claim by itself."""
    database = bench.new_database("large_catalogs.sql")
    calls, step = bench.size(200, 5), min(recorded, 100_000)

    def ids(first: int, count: int) -> str:
        return f"SELECT item_id(n, {rising}) AS id FROM generate_series({first}, {first + count - 1}) AS n"

    for first in range(0, recorded, step):
        fill = f"SELECT count(*) FROM ({ids(first, step)}) AS ids WHERE ckpt.item_claim('files', id)"
        expect(database.value(fill), step, "new items")

    def claim(number: int) -> float:
        database.run(
            f"TRUNCATE staged_items; INSERT INTO staged_items {ids(recorded + number * calls, calls)}"
        )
        return database.seconds("CALL claim_staged()") / calls

    return claim


def many_items(rising: bool, bench: Bench) -> Iterator[Row]:
    sizes = {"large": bench.size(10_000_000, 1000), "small": bench.size(100_000, 10)}
    # Few rounds, or the small key would not stay small.
    times = bench.interleave(0.5, {size: claiming(bench, count, rising) for size, count in sizes.items()})
    work = f"item_claim, 10,000,000 items, {'rising' if rising else 'random'} ids"
    yield compare(work, "100,000", Kind.TIME, times["large"], times["small"], THE_SAME_TIME)


def long_chain(bench: Bench) -> Iterator[Row]:
    count = bench.size(1_000_000, 1000)
    filler = bench.new_database("large_catalogs.sql")
    filler.run(f"CALL fill_chain({count})")
    filler.run(
        "CREATE UNLOGGED TABLE bodies AS SELECT key, seq, prev_head, head, body FROM ckpt.chain_entries"
    )
    filler.run("VACUUM")
    database = bench.connect(filler.name)
    verify, work = "SELECT count(*) FROM ckpt.chain_verify('archive')", "chain_verify, 1,000,000 entries"
    peak = memory.peak_mebibytes(database, verify, 0)
    contenders: dict[str, Contender] = {
        "ckpt": lambda _: database.seconds(verify, 0),
        "sql": lambda _: database.seconds(
            "SELECT count(sha256(body)) FROM bodies WHERE key = 'archive'", count
        ),
    }
    times = bench.interleave(10, contenders)
    yield compare(work, "reading and hashing in SQL", Kind.TIME, times["ckpt"], times["sql"], 2)
    yield Row(f"{work}: backend memory", "", Kind.MEBIBYTES, peak, 64)


def status(bench: Bench) -> Iterator[Row]:
    count = bench.size(100_000, 100)
    database = bench.new_database()
    database.run(
        f"""SELECT count(ckpt.cursor_advance(key, 0, 1, ckpt.lease_acquire(key, 'worker', '1 hour')))
            FROM generate_series(1, {count}) AS n, concat('team/', n) AS key"""
    )
    database.run("VACUUM ANALYZE")
    database.run("CREATE ROLE monitor; CALL ckpt.grant_access('monitor', 'read', 'team/'); SET ROLE monitor")
    query = "SELECT count(s) FROM ckpt.status AS s WHERE lease_live"
    times = bench.interleave(2, {"status": lambda _: database.seconds(query, count)})
    yield median_row("status, 100,000 leased keys, by a granted role", "", Kind.SECONDS, times["status"], 1)


def prepare_batches(bench: Bench, database: Database) -> str:
    """Gives every key a first batch, and returns the pgbench statement that commits the next."""
    random = Random(0)
    space = inputs.namespace(random) | {"sink_id": "sink :key"}
    first = inputs.to_json(inputs.batch(random, space, 1, 1, 0))
    database.run(
        f"SELECT count(*) FROM {keys(bench)}, ckpt.batch_commit(replace('{first}', ':key', key::text)::jsonb)"
    )
    later = inputs.to_json(inputs.batch(random, space, 987654321, 16, 256))
    later = later.replace(":987654321", ": :next").replace(":987654320", ": :lap")
    return f"SELECT * FROM ckpt.batch_commit('{later}')"


def one_primary(flush: bool, bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    catalog.create_cursors(bench, database)
    catalog.create_bookmarks(bench, database, "ckpt")
    commit = prepare_batches(bench, database)
    loads = {
        "cursor_advance": Pgbench(bench, database, catalog.CURSOR_ADVANCE, 8, flush),
        "bookmark_put": Pgbench(bench, database, catalog.BOOKMARK_PUT.format("ckpt"), 8, flush),
        # pgbench puts its variables into a quoted string only with the simple protocol.
        "batch_commit of 16 × 256 B": Pgbench(bench, database, commit, 8, flush, protocol="simple"),
    }
    for call, times in bench.interleave(7, loads).items():
        yield median_row(
            catalog.under_load(call, 8, flush), "", Kind.RATE, [1 / seconds for seconds in times]
        )


BENCHMARKS: dict[str, Benchmark] = {
    "sets": large_sets,
    "cuts": large_cuts,
    "ledger": long_ledger,
    "bookmarks": many_bookmarks,
    "items-rising": partial(many_items, True),
    "items-random": partial(many_items, False),
    "chain": long_chain,
    "status": status,
    "rate-noflush": partial(one_primary, False),
    "rate-flush": partial(one_primary, True),
}
