"""Cursor batches, item claims and watermarks under pgbench."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from random import Random

from catalog import CURSOR_MOVES, create_cursors, schemas, under_load
from harness import Bench, Database, expect
from pgbench import FIRST_KEY, Pgbench, key_count, keys
from results import Benchmark, Kind, Row, compare

PARTITIONS = 48


def moves(number_type: str) -> str:
    arrays = [f"array_fill(:{name}::{number_type}, '{{{PARTITIONS}}}')" for name in ("lap", "next", "token")]
    return ", ".join([":partitions::text[]", *arrays])


ADVANCE_BATCH = {
    "ckpt": f"SELECT ckpt.cursor_advance_batch({moves('numeric')})",
    "baseline": f"""UPDATE baseline.cursors AS c SET checkpoint_id = m.target, fencing_token = m.token
                    FROM unnest({moves('bigint')}) AS m (key, expected, target, token)
                    WHERE c.key = m.key AND c.checkpoint_id = m.expected AND c.fencing_token <= m.token""",
}

# No two numbers have one hash, so every item is new. An id is about as long as a UUID, and comes in no order.
NEW_ITEM = "\\set item hash_murmur2(:client_id + :clients * :calls)\n"
ITEM = ":item::text || '-webhook-delivery'"
CLAIM = {
    "ckpt": f"SELECT ckpt.item_claim('events', {ITEM})",
    "baseline": f"INSERT INTO baseline.items VALUES ('events', {ITEM}) ON CONFLICT DO NOTHING",
}

# On lap :lap, every key's watermark is that many seconds into 2026, and has that id.
TIMES = "\\set lap_time 1767225600 + :lap\n\\set next_time 1767225600 + :next\n"
EXPECTED, NEXT = (f"to_timestamp(:{name}_time), :{name}::bigint" for name in ("lap", "next"))
ADVANCE_WATERMARK = {
    "ckpt": f"""SELECT ckpt.watermark_advance(:key, jsonb_build_array({EXPECTED}),
                                              jsonb_build_array({NEXT}), :token)""",
    "baseline": f"SELECT baseline.watermark_advance(:key, {EXPECTED}, {NEXT}, :token)",
}


def filled(statement: str, **variables: object) -> str:
    """A pgbench statement as plain SQL."""
    return re.sub(r"(?<!:):(\w+)", lambda name: f"'{variables[name[1]]}'", statement)


def array_of(numbers: Iterable[int]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"


def check_batch_baseline(database: Database, partitions: str) -> None:
    """The UPDATE must move the cursors exactly when cursor_advance_batch does."""
    for lap, token, state in CURSOR_MOVES:
        ours, theirs = (
            filled(statement, partitions=partitions, lap=lap, next=lap + 1, token=token)
            for statement in ADVANCE_BATCH.values()
        )
        expect(database.state_of(ours), state, ours)
        expect(database.connection.execute(theirs).rowcount, PARTITIONS if state == "00000" else 0, theirs)


def cursor_batches(bench: Bench) -> Iterator[Row]:
    """One consumer moves all of its partitions, which it names in no order, in a catalog of many keys."""
    database = bench.new_database("catalog_baselines.sql")
    create_cursors(bench, database)
    timed = array_of(Random(0).sample(range(FIRST_KEY, FIRST_KEY + key_count(bench)), PARTITIONS))
    checked = array_of(range(PARTITIONS))
    database.run(filled(ADVANCE_BATCH["ckpt"], partitions=checked, lap=0, next=1, token=7))
    if bench.runs_baselines:
        database.run("INSERT INTO baseline.cursors SELECT key, 1, 7 FROM ckpt.cursors")
        check_batch_baseline(database, checked)
    database.run("VACUUM ANALYZE")
    variables = {"partitions": timed, "token": 7, "keys_each": 1}
    loads = {
        schema: Pgbench(bench, database, ADVANCE_BATCH[schema], 1, False, variables=variables)
        for schema in schemas(bench)
    }
    times = bench.interleave(10, loads)
    for schema, load in loads.items():
        load.expect_writes(f"SELECT min(checkpoint_id) - 1 FROM {schema}.cursors WHERE key = ANY ('{timed}')")
    work = f"cursor_advance_batch, {PARTITIONS} keys, no flush"
    yield compare(work, "UPDATE … FROM unnest", Kind.SPEED, times["ckpt"], times["baseline"], 0.8)


def check_claim_baseline(database: Database) -> None:
    for item, is_new in (1, True), (1, False), (2, True):
        ours, theirs = (filled(statement, item=item) for statement in CLAIM.values())
        expect(database.value(ours), is_new, ours)
        expect(database.connection.execute(theirs).rowcount, int(is_new), theirs)


def claims(clients: int, bench: Bench) -> Iterator[Row]:
    database = bench.new_database("position_baselines.sql")
    check_claim_baseline(database)
    loads = {
        schema: Pgbench(bench, database, NEW_ITEM + CLAIM[schema], clients, False)
        for schema in schemas(bench)
    }
    times = bench.interleave(10, loads)
    for schema, load in loads.items():
        load.expect_writes(f"SELECT count(*) - 2 FROM {schema}.items")
    work = under_load("item_claim", clients, False)
    yield compare(work, "INSERT … ON CONFLICT", Kind.SPEED, times["ckpt"], times["baseline"], 0.9)


def create_watermarks(bench: Bench, database: Database) -> None:
    names = f"(SELECT key::text FROM {keys(bench)} UNION ALL SELECT 'k') AS names"
    first = "to_timestamp(1767225601), 1"
    database.run(
        f"SELECT count(ckpt.watermark_advance(key, NULL, jsonb_build_array({first}), 7)) FROM {names}"
    )
    if bench.runs_baselines:
        database.run(f"INSERT INTO baseline.watermarks SELECT key, 7, {first}, 1 FROM {names}")
        database.run(
            f"INSERT INTO baseline.watermark_history SELECT key, 1, {first}, current_user, now() FROM {names}"
        )


def check_watermark_baseline(database: Database) -> None:
    for (lap_second, lap), (next_second, next_id), token, state in (
        ((1, 1), (1, 9), 7, "00000"),
        ((1, 1), (1, 9), 7, "KP002"),
        ((1, 9), (1, 9), 7, "22023"),
        ((1, 9), (0, 10), 7, "22023"),
        ((1, 9), (2, 3), 6, "KP001"),
        ((1, 9), (2, 3), 8, "00000"),
    ):
        seconds = {"lap_time": 1767225600 + lap_second, "next_time": 1767225600 + next_second}
        for statement in ADVANCE_WATERMARK.values():
            call = filled(statement, key="k", lap=lap, next=next_id, token=token, **seconds)
            expect(database.state_of(call), state, call)
    ours, theirs = (
        database.value(
            f"SELECT array_agg((revision, {mark}, written_by)::text ORDER BY revision) FROM {table}"
            " WHERE key = 'k'"
        )
        for mark, table in (
            ("data", "ckpt.bookmark_history"),
            ("jsonb_build_array(mark_at, mark_id)", "baseline.watermark_history"),
        )
    )
    expect(theirs, ours, "the history of a watermark")


def watermarks(clients: int, bench: Bench) -> Iterator[Row]:
    database = bench.new_database("position_baselines.sql")
    create_watermarks(bench, database)
    if bench.runs_baselines:
        check_watermark_baseline(database)
    database.run("VACUUM ANALYZE")
    loads = {
        schema: Pgbench(
            bench, database, TIMES + ADVANCE_WATERMARK[schema], clients, False, variables={"token": 7}
        )
        for schema in schemas(bench)
    }
    times = bench.interleave(10, loads)
    histories = {"ckpt": "ckpt.bookmark_history", "baseline": "baseline.watermark_history"}
    for schema, load in loads.items():
        load.expect_writes(f"SELECT count(*) FROM {histories[schema]} WHERE key <> 'k' AND revision > 1")
    work = under_load("watermark_advance", clients, False)
    yield compare(work, "PL/pgSQL", Kind.SPEED, times["ckpt"], times["baseline"], 1.2)


BENCHMARKS: dict[str, Benchmark] = {"cursor-batch": cursor_batches} | {
    f"{name}-{clients}": partial(benchmark, clients)
    for name, benchmark in (("item", claims), ("watermark", watermarks))
    for clients in (1, 8)
}
