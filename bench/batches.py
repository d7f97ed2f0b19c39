"""batch_commit beside the same steps in PL/pgSQL."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from random import Random

import inputs
from harness import Bench, Database, expect
from results import Benchmark, Kind, Row, compare

CALLS = {"ckpt": "ckpt.batch_commit({}, allow_replay => false)", "baseline": "baseline.batch_commit({})"}
LEDGER_COLUMNS = {
    "commits": "key, checkpoint_id, predecessor_id, fingerprint, entry_count, payload_bytes",
    "commit_entries": "key, checkpoint_id, participant_id, payload",
}


def create_committer(database: Database, schema: str) -> None:
    """A procedure that commits each staged batch in its own transaction and counts the bytes returned."""
    database.run(
        f"""CREATE TABLE IF NOT EXISTS staged (batch jsonb) WITH (toast_tuple_target = 8160);
            CREATE PROCEDURE {schema}_commit_staged(INOUT total bigint DEFAULT 0) LANGUAGE plpgsql AS $$
            DECLARE
                batch jsonb;
            BEGIN
                FOREACH batch IN ARRAY ARRAY(SELECT staged.batch FROM staged ORDER BY ctid) LOOP
                    SELECT total + sum(octet_length(payload)) INTO total FROM {CALLS[schema].format('batch')};
                    COMMIT;
                END LOOP;
            END $$"""
    )


def stage(database: Database, batches: list[str]) -> None:
    database.run("TRUNCATE staged")
    database.copy("staged", ((batch,) for batch in batches))


def commit_staged(database: Database, schema: str, batch_count: int) -> float:
    return database.seconds(f"CALL {schema}_commit_staged()", batch_count * 16 * 256) / batch_count


def check_baseline(database: Database) -> None:
    """Both must give the same SQLSTATE for damaged batches, retries, conflicts and stale tokens."""
    random = Random(0)
    space = inputs.namespace(random)
    first, second, other_second, fourth = (
        inputs.batch(random, space, target, 2, 8) for target in (1, 2, 2, 4)
    )

    def states(batch: inputs.Document) -> list[str]:
        found = []
        for call in CALLS.values():
            with database.connection.transaction(force_rollback=True):
                found.append(database.state_of(f"SELECT * FROM {call.format('%s')}", inputs.to_json(batch)))
        return found

    for batch in inputs.damaged(first):
        ours, theirs = states(batch)
        if str(2**63) not in inputs.to_json(batch):
            expect(theirs, ours, f"PL/pgSQL on {batch}")
    for call in CALLS.values():
        for batch in first, second:
            database.run(f"SELECT * FROM {call.format('%s')}", inputs.to_json(batch))
    stale = second | {"fencing_token": inputs.TOKEN - 1}
    for batch, state in (second, "KP003"), (other_second, "KP004"), (fourth, "KP002"), (stale, "KP001"):
        expect(states(batch), [state, state], f"both on {batch}")


@lru_cache(maxsize=100)
def next_batches(key_count: int, target: int) -> list[str]:
    random = Random(f"target {target}")
    return [
        inputs.to_json(inputs.batch(random, inputs.namespace(Random(key)), target, 16, 256))
        for key in range(1, key_count + 1)
    ]


def against_plpgsql(bench: Bench) -> Iterator[Row]:
    database = bench.new_database("fingerprint_baseline.sql", "batch_baseline.sql")
    if bench.runs_baselines:
        check_baseline(database)
    key_count = bench.calls_per_turn(200, 5)
    for schema in CALLS:
        create_committer(database, schema)

    @cache
    def stage_round(number: int) -> None:
        stage(database, next_batches(key_count, number + 1))

    def commit_round(schema: str, number: int) -> float:
        stage_round(number)
        return commit_staged(database, schema, key_count)

    times = bench.interleave(10, {schema: partial(commit_round, schema) for schema in CALLS})
    for table, columns in LEDGER_COLUMNS.items():
        ours, theirs = (
            database.value(f"SELECT sum(hashtextextended(({columns})::text, 0)) FROM {schema}.{table}")
            for schema in CALLS
        )
        expect(theirs, ours, f"the checksum of {table}")
    yield compare("batch_commit, 16 × 256 B", "PL/pgSQL", Kind.SPEED, times["ckpt"], times["baseline"], 3)


BENCHMARKS: dict[str, Benchmark] = {"batch": against_plpgsql}
