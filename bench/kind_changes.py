"""What a change of schema, or of anything else in the database, costs those who write to a kind's column."""

import threading
import time
from collections.abc import Iterator
from functools import partial
from random import Random

import inputs
import schema_styles
from harness import Bench, Contender, Database, expect
from results import Benchmark, Kind, Row, compare


def longest_stall(writer: Database, insert: str, admin: Database, *statements: str) -> float:
    """The seconds of the slowest INSERT while the statements run."""
    failures: list[Exception] = []

    def change() -> None:
        try:
            for statement in statements:
                admin.run(statement)
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=change)
    longest = 0.0
    thread.start()
    while thread.is_alive() or not longest:
        start = time.monotonic()
        writer.run(insert)
        longest = max(longest, time.monotonic() - start)
        time.sleep(0.001)
    thread.join()
    expect(failures, [], "the change of schema")
    return longest


def writer_stall(bench: Bench) -> Iterator[Row]:
    """One maximum is loosened. The old way is a second kind and ALTER TABLE."""
    admin = bench.new_database()
    writer = bench.connect(admin.name)
    schema, make = schema_styles.records()
    insert = f"INSERT INTO docs VALUES ($json${inputs.to_json(make(Random(0)))}$json$)"

    def version(number: int) -> str:
        properties = schema["properties"] | {"retries": {"maximum": number}}
        return f"$json${inputs.to_json(schema | {'properties': properties})}$json$"

    admin.run(f"CALL ckpt.kind_create('public.v0', {version(0)})")
    admin.run(f"CALL ckpt.kind_create('public.v1', {version(1)})")
    admin.run("CREATE TABLE docs (doc v0)")
    writer.run(insert)
    admin.run("INSERT INTO docs SELECT doc FROM docs, generate_series(2, %s)", bench.size(10**6, 100))
    theirs = longest_stall(writer, insert, admin, "ALTER TABLE docs ALTER doc TYPE v1")
    admin.run("CHECKPOINT")
    ours = [
        longest_stall(
            writer,
            insert,
            admin,
            f"CALL ckpt.kind_alter('public.v1', {version(number)}, validate => false)",
            "CALL ckpt.kind_validate('public.v1')",
        )
        for number in (2, 3, 4)
    ]
    expect(admin.value("SELECT bool_and(validated) FROM ckpt.user_kinds"), True, "validated")
    work = "a writer's longest stall, kind_alter and kind_validate, 1,000,000 rows"
    yield compare(work, "ALTER TABLE", Kind.SPEED, ours, [theirs] * len(ours), 100)


def insert_after_ddl(bench: Bench) -> Iterator[Row]:
    """A connection parses a domain's constraint again after any constraint has changed."""
    other = bench.new_database()
    records, make = schema_styles.records()
    schema = inputs.to_json(schema_styles.with_sections(records, bench.size(350_000, 5000)))
    document = inputs.to_json(make(Random(0)))
    other.run("CALL ckpt.kind_create('public.ckpt', %s, formats => false)", schema)
    other.run(
        "CREATE DOMAIN released AS jsonb "
        f"CHECK (ckpt.assert_kind($json${schema}$json$, VALUE, '{{}}', '2020-12', false, 'public.released'))"
    )

    def first_insert(writer: Database, kind: str, _: int) -> float:
        other.run("CREATE TEMP TABLE brief (n integer CHECK (n > 0)); DROP TABLE brief")
        return writer.seconds(f"INSERT INTO {kind}_docs VALUES ($json${document}$json$) RETURNING true", True)

    contenders: dict[str, Contender] = {}
    for kind in "ckpt", "released":
        other.run(f"CREATE TABLE {kind}_docs (doc public.{kind})")
        contenders[kind] = partial(first_insert, bench.connect(other.name), kind)
    times = bench.interleave(2, contenders)
    work = "the first INSERT after another connection's DDL, 350 kB schema"
    yield compare(work, "a kind of 0.2.0", Kind.SPEED, times["ckpt"], times["released"], 3)


BENCHMARKS: dict[str, Benchmark] = {"kind-stall": writer_stall, "kind-after-ddl": insert_after_ddl}
