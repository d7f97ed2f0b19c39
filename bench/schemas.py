"""Users' kinds: beside other validators, in a scan, during COPY and INSERT, and beside a built-in kind."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import inputs
import peers
import schema_styles
import validation
from harness import Bench, Contender, Database, expect
from results import Benchmark, Kind, Part, Row, compare
from schema_sets import IS_VALID, KIND, SETS, SchemaSet

EXAMPLE = Path(__file__).parent.parent / "examples/checkpoint_set.schema.json"

CALLS_PER_ROW = 20
PEER_TARGETS = {"Blaze": (3, 1), "Ajv": (1, None), "jsonschema-rs": (1, None)}


def create_documents(database: Database, table: str, texts: list[str]) -> None:
    database.run(f"CREATE TABLE {table} (doc jsonb)")
    database.copy(table, ((text,) for text in texts))
    database.run(f"VACUUM (FREEZE, ANALYZE) {table}")


def looping(database: Database, call: str, table: str, loops: int) -> Contender:
    """Makes the call that many times in a row on each document, which is in memory and not compressed.

    Nothing is subtracted for the executor. Its work for a row is spread over CALLS_PER_ROW calls.
    """
    database.run(
        f"""CREATE OR REPLACE FUNCTION {table}_in_memory() RETURNS jsonb[] IMMUTABLE
            RETURN ARRAY(SELECT doc FROM {table} ORDER BY ctid)"""
    )
    query = f"""SELECT count(*) FILTER (WHERE {" AND ".join([call] * CALLS_PER_ROW)}) * {CALLS_PER_ROW}
                FROM (SELECT doc, generate_series(1, {loops // CALLS_PER_ROW})
                      FROM (SELECT unnest({table}_in_memory()) AS doc) AS documents) AS repeated"""
    plan = database.value(f"EXPLAIN (VERBOSE, FORMAT JSON) {query}")[0]["Plan"]
    expect(plan["Output"][0].count("is_valid("), CALLS_PER_ROW, "calls left in the plan")
    return database.counting(query, database.value(f"SELECT count(*) FROM {table}") * loops)


def in_memory(bench: Bench, database: Database, given: SchemaSet) -> Iterator[Row]:
    timed = given.filling(100_000) if given.family == "generated" else given.valid
    cases = timed + given.damaged
    verdicts = database.value(
        f"SELECT array_agg({IS_VALID} ORDER BY n) FROM unnest(%s::jsonb[]) WITH ORDINALITY AS c (doc, n)",
        cases,
    )
    expect(False in verdicts, bool(given.damaged), "whether some damaged documents are refused")
    create_documents(database, "timed", timed)
    loops = CALLS_PER_ROW * max(bench.size(25_000_000, 0) // sum(map(len, timed)) // CALLS_PER_ROW, 1)
    contenders = {"ckpt": looping(database, IS_VALID, "timed", loops)}
    others = peers.start(bench, given, cases, timed) if bench.runs_baselines else {}
    for name, peer in others.items():
        differing = [
            case for case, *both in zip(cases, verdicts, peer.verdicts, strict=True) if len(set(both)) > 1
        ]
        expect(differing, [], f"documents that {name} judges otherwise")
        contenders[name] = partial(peer.seconds, loops)
    times = bench.interleave(3, contenders)
    for name in others:
        target, floor = PEER_TARGETS[name]
        row = compare("a user's kind in memory", name, Kind.SPEED, times["ckpt"], times[name], target)
        yield replace(row, part=Part(given.family, given.name, floor))


def over_a_table(bench: Bench, database: Database, given: SchemaSet) -> Iterator[Row]:
    texts = given.filling(bench.size(4_000_000, 0))
    create_documents(database, "stored", texts)
    conditions = {"ckpt": IS_VALID, "fetch": "NOT doc ? ''", "text": "doc::text IS NOT NULL"}
    times = bench.interleave(
        1.5,
        {
            name: database.counting(f"SELECT count(*) FROM stored WHERE {condition}", len(texts))
            for name, condition in conditions.items()
        },
    )
    for name, beside, kind, target in (
        ("fetch", "only fetching", Kind.TIME, 2),
        ("text", "doc::text", Kind.SPEED, 3.5),
    ):
        row = compare("a user's kind in a scan", beside, kind, times["ckpt"], times[name], target)
        yield replace(row, part=Part(given.family, given.name))


def copying(bench: Bench, database: Database, given: SchemaSet) -> Iterator[Row]:
    texts = given.filling(bench.size(400_000, 0))
    file = bench.cleanup.enter_context(tempfile.NamedTemporaryFile("w"))
    print(*(text.replace("\\", "\\\\") for text in texts), sep="\n", file=file, flush=True)
    database.run(f"CREATE TABLE plain (doc jsonb); CREATE TABLE typed (doc {KIND})")
    refused = database.value(
        f"SELECT doc::text FROM unnest(%s::jsonb[]) AS doc WHERE NOT {IS_VALID}", given.damaged
    )
    if refused:
        expect(database.state_of("INSERT INTO typed VALUES (%s)", refused), "23514", "a damaged document")

    def copy_into(table: str, _round: int) -> float:
        return database.seconds(f"COPY {table} FROM '{file.name}'") / len(texts)

    times = bench.interleave(
        2, {table: partial(copy_into, table) for table in ("typed", "plain")}, ours=["typed"]
    )
    expect(
        database.value("SELECT count(*) FROM typed"), len(texts) * (len(times["typed"]) + 1), "rows copied"
    )
    row = compare("COPY into a user's kind", "plain jsonb", Kind.TIME, times["typed"], times["plain"], 1.05)
    yield replace(row, part=Part(given.family, given.name))


def on_set(
    work: Callable[[Bench, Database, SchemaSet], Iterator[Row]],
    load: Callable[[Bench], SchemaSet],
    bench: Bench,
) -> Iterator[Row]:
    database = bench.new_database()
    given = load(bench)
    given.create_kind(database)
    return work(bench, database, given)


def inserting(bench: Bench) -> Iterator[Row]:
    """The same rows under both schemas, in a loop in the server, where no round trip hides the cost."""
    database = bench.new_database()
    schema, make = schema_styles.records()
    random = Random(0)
    count = bench.calls_per_turn(200, 5)
    create_documents(database, "given", [inputs.to_json(make(random)) for _ in range(count)])
    statements = {
        "prepared": "INSERT INTO {} VALUES (doc)",
        "parsed anew": "EXECUTE format('INSERT INTO {} VALUES (%L)', doc)",
    }
    contenders: dict[str, Contender] = {}
    for table, size in ("small", 1000), ("large", 290_000):
        sized = inputs.to_json(schema_styles.with_sections(schema, size))
        database.run("CALL ckpt.kind_create(%s, %s)", f"public.{table}_kind", sized)
        database.run(f"CREATE TABLE {table} (doc {table}_kind)")
        expect(database.state_of(f"INSERT INTO {table} VALUES ('{{}}')"), "23514", "an empty document")
        for way, statement in statements.items():
            name = f"{table}, {way}"
            database.run(
                f"""CREATE PROCEDURE "{name}"(INOUT done integer DEFAULT 0) LANGUAGE plpgsql AS $$
                    DECLARE
                        doc jsonb;
                    BEGIN
                        FOREACH doc IN ARRAY ARRAY(SELECT given.doc FROM given) LOOP
                            {statement.format(table)};
                            COMMIT;
                            done := done + 1;
                        END LOOP;
                    END $$"""
            )
            contenders[name] = database.counting(f'CALL "{name}"()', count)
    times = bench.interleave(4, contenders, ours=list(contenders))
    for way in statements:
        work = f"INSERT, 290 kB schema, {way}"
        yield compare(work, "a 1 kB schema", Kind.TIME, times[f"large, {way}"], times[f"small, {way}"], 1.5)


def example(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    whole = EXAMPLE.read_text()
    shape = json.loads(whole, object_pairs_hook=lambda pairs: {k: v for k, v in pairs if k != "x-ckpt-rules"})
    database.run("CALL ckpt.kind_create('public.whole', %s)", whole)
    database.run("CALL ckpt.kind_create('public.shape', %s)", inputs.to_json(shape))
    calls = {kind: f"ckpt.is_valid('public.{kind}', doc)" for kind in ("whole", "shape")}
    # JSON Schema takes 1.0 for an integer, and the built-in kind does not.
    damaged = map(inputs.to_json, inputs.damaged(inputs.checkpoint_set(Random(0), 2)))
    create_documents(database, "cases", [text for text in damaged if not re.search(r"\.0[],}]", text)])
    database.expect_none(
        f"""SELECT doc FROM cases
            WHERE {calls["whole"]} <> {validation.IS_VALID}
               OR {validation.IS_VALID} AND NOT {calls["shape"]}""",
        "the example differs",
    )
    database.run("CREATE TABLE sets (doc jsonb); ALTER TABLE sets ALTER doc SET STORAGE EXTERNAL")
    database.copy("sets", ((text,) for text in validation.set_texts(3, bench.size(2000, 10))))
    contenders = {
        name: database.in_memory(call, "sets", doc="jsonb")
        for name, call in (calls | {"built-in": validation.IS_VALID}).items()
    }
    times = bench.interleave(4, contenders, ours=list(calls))
    for kind, rules, target in ("shape", "without", 2), ("whole", "with", 2.2):
        work = f"checkpoint_set example, {rules} its rules"
        yield compare(work, "the built-in kind", Kind.TIME, times[kind], times["built-in"], target)


BENCHMARKS: dict[str, Benchmark] = {
    f"schema-{word}-{name}": partial(on_set, work, load)
    for word, work in (("peers", in_memory), ("scan", over_a_table), ("copy", copying))
    for name, load in SETS.items()
}
BENCHMARKS |= {"schema-insert": inserting, "schema-example": example}
