"""pg-ckpt as a whole command, with its start, beside the commands that a user would run instead."""

import csv
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import ingest
from harness import Bench, Database, expect
from results import Kind, Row, compare, median_row

FILES = 4


def seconds_of(database: Database, folder: Path, *command: str) -> float:
    environment = os.environ | {"PGDATABASE": database.name}
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    elapsed = time.monotonic() - start
    expect(done.returncode, 0, f"the exit of {command[0]}, after {done.stderr[-1000:]}")
    return elapsed


def filling(database: Database, folder: Path, table: str, count: int, command: list[str], _: int) -> float:
    with database.connection.transaction():
        database.run("CALL ckpt.table_waive('ours')")
        database.run("TRUNCATE ours, theirs")
    database.run("CHECKPOINT")
    key = [f"--key=bench/{time.monotonic_ns()}"] if table == "ours" else []
    seconds = seconds_of(database, folder, *command, *key)
    expect(database.value(f"SELECT count(*) FROM {table}"), count, f"the rows of {command[0]}")
    return seconds


def new_folder(bench: Bench) -> Path:
    return Path(bench.cleanup.enter_context(tempfile.TemporaryDirectory()))


def create_tables(database: Database, ours: str, theirs: str) -> None:
    database.run(f"CREATE TABLE ours ({ours}); CREATE TABLE theirs ({theirs})")
    database.run("CALL ckpt.table_guard('ours', 'bench/')")


def json_lines(bench: Bench) -> Iterator[Row]:
    database, folder = ingest.new_database(bench, ingest.ORDER_SCHEMA), new_folder(bench)
    create_tables(database, "doc public.record", "doc jsonb")
    lines, repeats = ingest.orders(bench, 1000), bench.size(32, 1)
    for number in range(FILES):
        # Blank lines, so that no file is a copy.
        text = "".join(f"{line}\n" for line in lines) * repeats + "\n" * number
        (folder / f"{number}.jsonl").write_text(text)
    (folder / "_copy").write_text(
        "".join(line.replace("\\", "\\\\") + "\n" for line in lines) * repeats * FILES
    )
    fill = partial(filling, database, folder)
    count = len(lines) * repeats * FILES
    load = ["pg-ckpt", "load", "--into=ours", "--doc-column=doc", "."]
    times = bench.interleave(
        1,
        {
            "ckpt": partial(fill, "ours", count, load),
            "two": partial(fill, "ours", count, [*load, "--jobs=2"]),
            "copy": partial(fill, "theirs", count, ["psql", "-Xc", r"\copy theirs FROM _copy"]),
        },
    )
    for name, jobs, target in ("ckpt", "one job", 1.5), ("two", "two jobs", 2):
        work = f"pg-ckpt load, JSON Lines into a kind, {jobs}"
        yield compare(work, r"psql \copy into jsonb", Kind.SPEED, times[name], times["copy"], target)


def typed_columns(bench: Bench) -> Iterator[Row]:
    database, folder = bench.new_database(), new_folder(bench)
    create_tables(database, ingest.TEN_COLUMNS, ingest.TEN_COLUMNS)
    server = f"postgresql://postgres@unix:{os.environ['PGHOST']}:{os.environ['PGPORT']}/{database.name}"
    (folder / "rows.load").write_text(
        f"LOAD CSV FROM rows.csv WITH ENCODING utf8 INTO {server} TARGET TABLE theirs "
        "WITH skip header = 1, fields terminated by ',';"
    )
    some_rows = ingest.typed_rows(bench)
    # pgloader gets fewer rows, or it would take minutes.
    for other, command, repeats, target in (
        (r"psql \copy", ["psql", "-Xc", r"\copy theirs FROM rows.csv (FORMAT csv, HEADER)"], 200, 0.8),
        ("pgloader", ["pgloader", "--root-dir", str(folder), "rows.load"], 10, 1),
    ):
        rows = some_rows * bench.size(repeats, 1)
        with open(folder / "rows.csv", "w") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        fill = partial(filling, database, folder)
        ours = partial(fill, "ours", len(rows), ["pg-ckpt", "load", "--into=ours", "rows.csv"])
        times = bench.interleave(1, {"ckpt": ours, "other": partial(fill, "theirs", len(rows), command)})
        work = "pg-ckpt load, CSV into ten columns"
        yield compare(work, other, Kind.SPEED, times["ckpt"], times["other"], target)


def second_run(bench: Bench) -> Iterator[Row]:
    database, folder = bench.new_database(), new_folder(bench)
    create_tables(database, "doc jsonb", "doc jsonb")
    names = [f"{number}.jsonl" for number in range(bench.size(10_000, 3))]
    text = json.dumps(ingest.order(Random(1), 1, 10_000))
    for name in names:
        (folder / name).write_text(f'["{name}", {text}]\n')
    load = ["pg-ckpt", "load", "--key=bench/files", "--into=ours", "--doc-column=doc", *names]
    run = partial(seconds_of, database, folder)
    times = bench.interleave(1, {"ckpt": lambda _: run(*load), "sum": lambda _: run("sha256sum", *names)})
    expect(database.value("SELECT count(*) FROM ours"), len(names), "the rows")
    work = "pg-ckpt load, a second run over 10,000 files of 10 kB"
    yield compare(work, "sha256sum", Kind.TIME, times["ckpt"], times["sum"], 2)


def status(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    for start in range(0, bench.size(100_000, 1), 1000):
        keys = f"FROM generate_series({start}, {start + 999}) AS n"
        database.run(f"SELECT count(ckpt.cursor_advance('k/' || n, 0, 1, 1)) {keys}")
        database.run(f"SELECT count(ckpt.status_report('k/' || n, 1, n)) {keys}")
    database.run("VACUUM ANALYZE")
    times = bench.interleave(1, {"ckpt": lambda _: seconds_of(database, Path(), "pg-ckpt", "status")})
    yield median_row("pg-ckpt status, 100,000 keys", "", Kind.SECONDS, times["ckpt"], 1)


def command(bench: Bench) -> Iterator[Row]:
    for part in json_lines, typed_columns, second_run, status:
        yield from part(bench)
