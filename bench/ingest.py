"""ingest_lines beside COPY and INSERT. Each side gets its text from the client, and writes a logged table."""

import csv
import io
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

import inputs
import means
import schema_sets
from harness import Bench, Contender, Database, expect
from results import Benchmark, Kind, Part, Row, compare
from schema_styles import STYLES

CALL_BYTES = 2_000_000
SIZES = {"100 B": 100, "300 B": 300, "1 kB": 1000, "10 kB": 10_000, "100 kB": 100_000}
WORDS = "red green large small wooden steel chair table lamp shelf café crème with and for".split()

ORDER_SCHEMA = {
    "type": "object",
    "required": ["id", "at", "state", "total"],
    "additionalProperties": False,
    "properties": {
        "id": {"type": "integer", "minimum": 0},
        "at": {"type": "string", "maxLength": 30},
        "state": {"enum": ["new", "paid", "sent"]},
        "total": {"type": "number", "minimum": 0},
        "customer": {"type": "string", "minLength": 1},
        "lines": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["sku", "quantity", "price"],
                "properties": {
                    "sku": {"type": "string"},
                    "quantity": {"type": "integer", "minimum": 1},
                    "price": {"type": "number"},
                    "gift": {"type": "boolean"},
                    "name": {"type": "string"},
                },
            },
        },
    },
}

TEN_COLUMNS = """id bigint, account integer, at timestamptz, state text, note text, total numeric(12, 2),
                 weight float8, paid boolean, device uuid, day date"""


def any_time(random: Random) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(random.randrange(1_700_000_000, 1_800_000_000)))


def order(random: Random, number: int, size: int) -> dict[str, Any]:
    document: dict[str, Any] = {
        "id": number,
        "at": any_time(random),
        "state": random.choice(("new", "paid", "sent")),
        "total": random.randrange(100_000) / 100,
        "customer": f"c-{random.randrange(10**9)}",
    }
    for _ in range((size - 100) // 95):
        line = {
            "sku": f"{random.getrandbits(40):010x}",
            "quantity": random.randint(1, 20),
            "price": random.randrange(10_000) / 100,
            "gift": random.random() < 0.1,
            "name": " ".join(random.choices(WORDS, k=random.randint(2, 6))),
        }
        document.setdefault("lines", []).append(line)
    return document


def orders(bench: Bench, size: int) -> list[str]:
    random = Random(size)
    return [inputs.to_json(order(random, n, size)) for n in range(bench.size(CALL_BYTES // size, 3))]


def new_database(bench: Bench, schema: inputs.Document) -> Database:
    database = bench.new_database()
    database.run("SET default_toast_compression = lz4")
    database.run("CALL ckpt.kind_create('public.record', %s)", inputs.to_json(schema))
    return database


def timed(database: Database, count: int, work: Callable[[], object]) -> float:
    start = time.clock_gettime(database.clock)
    work()
    return (time.clock_gettime(database.clock) - start) / count


def copying(database: Database, command: str, text: str, count: int) -> Contender:
    data = text.encode()

    def copy() -> None:
        with database.connection.cursor().copy(command) as stream:
            stream.write(data)

    return lambda _: timed(database, count, copy)


def ingesting(
    database: Database, table: str, lines: Sequence[str], options: str = "", bad: int = 0
) -> Contender:
    """Each round loads another file into a guarded table."""
    database.run("CALL ckpt.table_guard(%s, 'files')", table)
    data = "\n".join(lines).encode()
    query = f"""SELECT ckpt.ingest_lines('files', '{table}', %(data)b, %(file)s {options})::text
                WHERE ckpt.item_claim('files', %(file)s)"""

    def ingest(number: int) -> None:
        found = database.connection.execute(query, {"data": data, "file": f"{table}-{number}"}, prepare=True)
        expect(found.fetchone(), (f"({len(lines) - bad},{bad})",), "the records loaded and rejected")

    return lambda number: timed(database, len(lines), partial(ingest, number))


def into_empty(database: Database, table: str, load: Contender) -> Contender:
    """Rounds then reuse the same memory. On a virtual machine, its first use can cost more than the load."""

    def afresh(number: int) -> float:
        with database.connection.transaction():
            database.run(f"CALL ckpt.table_waive('{table}'); TRUNCATE {table}")
        return load(number)

    return afresh


def expect_same_rows(database: Database, *tables: str) -> None:
    digests = {
        database.value(f"SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM {t} AS t") for t in tables
    }
    expect(len(digests), 1, f"how many different contents {tables} have")


def into_a_kind(bench: Bench, schema: inputs.Document, lines: Sequence[str], part: Part) -> Row:
    database = new_database(bench, schema)
    database.run("CREATE TABLE checked (doc public.record); CREATE TABLE plain (doc jsonb)")
    escaped = "".join(line.replace("\\", "\\\\") + "\n" for line in lines)
    loads = {
        "checked": ingesting(database, "checked", lines, ", doc_column => 'doc'"),
        "plain": copying(database, "COPY plain FROM STDIN", escaped, len(lines)),
    }
    times = bench.interleave(3, {table: into_empty(database, table, load) for table, load in loads.items()})
    if bench.smoke:
        expect_same_rows(database, *loads)
    row = compare(
        "ingest_lines into a kind", "COPY into plain jsonb", Kind.SPEED, times["checked"], times["plain"], 2
    )
    return replace(row, part=part)


def with_means(rows: Sequence[Row]) -> Iterator[Row]:
    yield from means.summarised(rows)
    yield from (
        replace(row, work=f"ingest_lines, {row.part.name}", target=None, part=None)
        for row in rows
        if row.part
    )


def by_size(bench: Bench) -> Iterator[Row]:
    return with_means(
        [
            into_a_kind(bench, ORDER_SCHEMA, orders(bench, size), Part("sized", name, 1.2))
            for name, size in SIZES.items()
        ]
    )


def by_style(bench: Bench) -> Iterator[Row]:
    sets = [schema_sets.generated(style, bench) for style in STYLES]
    size = bench.size(CALL_BYTES, 0)
    return with_means(
        [
            into_a_kind(bench, given.schema, given.filling(size), Part(given.family, given.name, 1.2))
            for given in sets
        ]
    )


def typed_rows(bench: Bench) -> list[dict[str, Any]]:
    random = Random(10)
    return [
        {
            "id": number,
            "account": random.randrange(10**6),
            "at": any_time(random),
            "state": random.choice(("new", "paid", "sent")),
            "note": " ".join(random.choices(WORDS, k=5)),
            "total": random.randrange(100_000) / 100,
            "weight": random.randrange(10**6) / 1000,
            "paid": random.random() < 0.5,
            "device": f"{random.getrandbits(128):032x}",
            "day": any_time(random)[:10],
        }
        for number in range(bench.size(10_000, 20))
    ]


def into_columns(bench: Bench) -> Iterator[Row]:
    rows = typed_rows(bench)
    database = bench.new_database()
    tables = ("ingested", "populated", "copied")
    for table in tables:
        database.run(f"CREATE TABLE {table} ({TEN_COLUMNS})")
    as_csv = io.StringIO()
    csv.writer(as_csv).writerows(row.values() for row in rows)
    populate = partial(
        database.connection.execute,
        "INSERT INTO populated SELECT * FROM jsonb_populate_recordset(NULL::populated, %s::jsonb)",
        (inputs.to_json(rows),),
        prepare=True,
    )
    loads: dict[str, Contender] = {
        "ingested": ingesting(database, "ingested", list(map(inputs.to_json, rows))),
        "populated": lambda _: timed(database, len(rows), populate),
        "copied": copying(database, "COPY copied FROM STDIN (FORMAT csv)", as_csv.getvalue(), len(rows)),
    }
    times = bench.interleave(3, {table: into_empty(database, table, load) for table, load in loads.items()})
    if bench.smoke:
        expect_same_rows(database, *tables)
    work = "ingest_lines into ten columns"
    yield compare(work, "jsonb_populate_recordset", Kind.SPEED, times["ingested"], times["populated"], 2)
    yield compare(work, "COPY of CSV", Kind.SPEED, times["ingested"], times["copied"])


def with_bad_records(bench: Bench) -> Iterator[Row]:
    """The table's fault is the dearest one: a duplicate key shows only once its row is written."""
    database = new_database(bench, ORDER_SCHEMA)
    random = Random(1000)
    good = [inputs.to_json(order(random, number, 500)) for number in range(bench.size(5000, 1000))]
    spoilers: dict[str, Callable[[int], str]] = {
        "nobody": lambda n: good[n],
        "parser": lambda n: good[n][:-1],
        "kind": lambda n: good[n].replace('"state":"', '"state":"un'),
        "index": lambda n: good[n - 1],
    }

    def contender(table: str) -> Contender:
        database.run(
            f"CREATE TABLE {table} (doc public.record); CREATE UNIQUE INDEX ON {table} ((doc -> 'id'))"
        )
        lines = [spoilers[table](n) if n % 1000 == 500 else line for n, line in enumerate(good)]
        bad = 0 if table == "nobody" else len(lines) // 1000
        options = ", doc_column => 'doc', max_rejects => 100"
        return into_empty(database, table, ingesting(database, table, lines, options, bad))

    times = bench.interleave(4, {table: contender(table) for table in spoilers})
    for finder, target in (("parser", 1.15), ("kind", 1.15), ("index", 2.5)):
        work = f"one bad record in 1,000, found by the {finder}"
        yield compare(work, "none", Kind.TIME, times[finder], times["nobody"], target)


BENCHMARKS: dict[str, Benchmark] = {
    "ingest-sizes": by_size,
    "ingest-styles": by_style,
    "ingest-columns": into_columns,
    "ingest-rejects": with_bad_records,
}
