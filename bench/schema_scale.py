"""How a user's kind grows with the document and with the schema, and a backend that meets many schemas."""

from collections.abc import Iterator
from functools import partial
from random import Random

import inputs
import memory
import schema_styles
from harness import Bench, Contender
from results import ABOUT_TEN_TIMES, Benchmark, Kind, Row, compare
from schema_styles import COUNT, NAME, array, closed, pattern


def large_documents(bench: Bench) -> Iterator[Row]:
    """Shapes on which a validator could compare every item with every other."""
    database = bench.new_database()
    random = Random(0)
    shard = closed(file=NAME, bytes=COUNT)

    def shards(count: int) -> list[inputs.Document]:
        return [
            {"file": f"shard-{random.getrandbits(40):x}-{n}", "bytes": random.randrange(10**9)}
            for n in range(count)
        ]

    def by_name(count: int) -> inputs.Document:
        return {each["file"]: each for each in shards(count)}

    def with_references(count: int) -> inputs.Document:
        files = shards(count)
        return {"files": files, "refs": [each["file"] for each in random.sample(files, count)]}

    listed = {"x-ckpt-rules": [{"code": "unlisted", "check": "$ == $root.files[*].file"}]}
    for table, what, schema, make in (
        ("refs", "look-ups by a rule", {"properties": {"refs": array(listed)}}, with_references),
        ("items", "unique items", array(shard, uniqueItems=True) | {"x-ckpt-unique": ["/file"]}, shards),
        (
            "members",
            "members, none unevaluated",
            {"anyOf": [{"patternProperties": {f"[{digits}]$": shard}} for digits in ("0-4", "5-9")]}
            | {"unevaluatedProperties": False},
            by_name,
        ),
    ):
        database.run("CALL ckpt.kind_create(%s, %s)", f"public.{table}", inputs.to_json(schema))
        contenders = {}
        for size, count, copies in ("small", 1000, 30), ("large", 10_000, 3):
            database.run(f"CREATE TABLE {size}_{table} (doc jsonb)")
            database.copy(
                f"{size}_{table}", ((inputs.to_json(make(bench.size(count, 10))),) for _ in range(copies))
            )
            contenders[size] = database.in_memory(
                f"ckpt.is_valid('public.{table}', doc)", f"{size}_{table}", doc="jsonb"
            )
        times = bench.interleave(2, contenders)
        work = f"a user's kind, 10,000 {what}"
        yield compare(work, "1,000", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES)


def large_schemas(bench: Bench) -> Iterator[Row]:
    """Each call has a schema that the backend has not met, so it compiles that first."""
    database = bench.new_database()
    database.run(
        "CREATE TABLE staged (schema jsonb, doc jsonb); ALTER TABLE staged ALTER schema SET STORAGE EXTERNAL"
    )
    schema, make = schema_styles.records()
    document = inputs.to_json(make(Random(0)))

    def first_call(size: int, number: int) -> float:
        sized = schema_styles.with_sections(schema, bench.size(size, size // 50), seed=size + number)
        database.run("TRUNCATE staged")
        database.copy("staged", [(inputs.to_json(sized), document)])
        return database.seconds("SELECT ckpt.matches_schema(schema, doc) FROM staged", True)

    contenders: dict[str, Contender] = {
        "large": partial(first_call, 10**6),
        "small": partial(first_call, 10**5),
    }
    times = bench.interleave(4, contenders)
    work = "matches_schema, first call with a 1 MB schema"
    yield compare(work, "100 kB", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES)


def many_branches(bench: Bench) -> Iterator[Row]:
    """Each branch of an allOf is about one member, and only the last member is wrong."""
    database = bench.new_database()
    contenders = {}
    for size, count, copies in ("small", 500, 30), ("large", 5000, 3):
        keys = [f"field_{n:04}" for n in range(bench.size(count, 10))]
        schema = {"allOf": [schema_styles.open_record(**{key: COUNT}) for key in keys]}
        document = inputs.to_json(dict.fromkeys(keys, 1) | {keys[-1]: -1})
        database.run("CALL ckpt.kind_create(%s, %s)", f"public.{size}_kind", inputs.to_json(schema))
        database.run(f"CREATE TABLE {size} (doc jsonb)")
        database.copy(size, [(document,)] * copies)
        contenders[size] = database.in_memory(
            f"(SELECT count(*) = 1 FROM ckpt.violations('public.{size}_kind', doc))", size, doc="jsonb"
        )
    times = bench.interleave(2, contenders)
    work = "violations, an allOf of 5,000"
    yield compare(work, "500", Kind.TIME, times["large"], times["small"], ABOUT_TEN_TIMES)


def many_schemas(bench: Bench) -> Iterator[Row]:
    """Each schema has a pattern of its own, as compiled patterns lie outside PostgreSQL's memory."""
    database = bench.connect(bench.new_database().name)
    count = bench.size(100_000, 200)
    schema = inputs.to_json(closed(run=pattern("^run-@(/[a-z]+)*$"), step=COUNT))
    first, second = (
        memory.peak_mebibytes(
            database,
            f"""SELECT count(*) FILTER (
                    WHERE ckpt.matches_schema(replace('{schema}', '@', n::text)::jsonb,
                                              jsonb_build_object('run', 'run-' || n, 'step', n)))
                FROM (SELECT generate_series({start}, {start + count - 1}) AS n) AS numbers""",
            count,
        )
        for start in (100_000, 200_000)
    )
    yield Row("backend memory, 100,000 different schemas", "", Kind.MEBIBYTES, first)
    work = "memory growth, 100,000 more schemas"
    yield Row(work, "the first 100,000", Kind.MEBIBYTES, second - first, memory.FLAT_MEBIBYTES)


BENCHMARKS: dict[str, Benchmark] = {
    "schema-document": large_documents,
    "schema-size": large_schemas,
    "schema-branches": many_branches,
    "schema-memory": many_schemas,
}
