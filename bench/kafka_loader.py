"""The Kafka loaders, each beside the same consumer with auto-commit and no ckpt."""

import itertools
import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from subprocess import PIPE, Popen
from typing import Any

import psycopg
from confluent_kafka import Consumer, Message
from harness import Bench, Database, expect
from ingest import ORDER_SCHEMA, order
from inputs import to_json
from jvm import java
from kafka_broker import Broker
from pg_ckpt._into import Into, into
from pg_ckpt.kafka import consume
from results import Kind, Row, compare

Connection = psycopg.Connection[Any]
Write = Callable[[Connection, list[Message]], None]
Loader = Callable[[str, dict[str, Any], Write, threading.Event], None]

POLL, PARTITIONS = 1000, 12
GROUPS = itertools.count()


def values_of(records: list[Message]) -> list[bytes]:
    return [value for record in records if (value := record.value()) is not None]


def insert(db: Connection, records: list[Message]) -> None:
    texts = [value.decode() for value in values_of(records)]
    db.execute("INSERT INTO clicks SELECT unnest(%b::text[])::jsonb", (texts,))


def copy(db: Connection, records: list[Message]) -> None:
    """The fastest way, which needs records that have no backslash and no line break."""
    with db.cursor().copy("COPY clicks FROM STDIN") as stream:
        stream.write(b"\n".join(values_of(records)))


def with_ckpt(dsn: str, config: dict[str, Any], write: Write, stop: threading.Event) -> None:
    consume(
        dsn, config, ["clicks"], write, batch_size=POLL, stop=stop, max_rejects=100 * isinstance(write, Into)
    )


def with_auto_commit(dsn: str, config: dict[str, Any], write: Write, stop: threading.Event) -> None:
    consumer = Consumer(config | {"auto.offset.reset": "earliest"})
    consumer.subscribe(["clicks"])
    with psycopg.connect(dsn, autocommit=True) as db:
        while not stop.is_set():
            if records := [message for message in consumer.consume(POLL, 0.1) if not message.error()]:
                write(db, records)
    consumer.close()


def watched(write: Write, note: Callable[[int], None]) -> Write:
    """Notes each batch's size once it is written. In a plain function, into would lose its origins."""

    class WatchedInto(Into):
        async def ingest(self, db: Any, key: str, records: list[Any], *others: Any) -> int:
            rejected = await super().ingest(db, key, records, *others)
            note(len(records))
            return rejected

    def watched_write(db: Connection, records: list[Message]) -> None:
        write(db, records)
        note(len(records))

    return WatchedInto(**vars(write)) if isinstance(write, Into) else watched_write


def seconds_per_poll(
    database: Database, broker: Broker, total: int, loader: Loader, write: Write, _: int
) -> float:
    """A new group reads the whole topic. The clock starts after a tenth, when it has long joined."""
    table = write.table if isinstance(write, Into) else "clicks"
    waiver = f"CALL ckpt.table_waive('{table}');" if isinstance(write, Into) else ""
    database.run(f"BEGIN; {waiver} TRUNCATE {table}; COMMIT; CHECKPOINT")
    stop, marks, count = threading.Event(), [], 0

    def note(size: int) -> None:
        nonlocal count
        count += size
        if count >= total // 10:
            marks.append((time.monotonic(), count))
        if count >= total:
            stop.set()

    # By default a consumer whose queue is full sleeps for a second, which would hide any difference.
    config = broker.config | {"group.id": f"bench-{next(GROUPS)}", "fetch.queue.backoff.ms": 10}
    loader(f"dbname={database.name} options='-c synchronous_commit=on'", config, watched(write, note), stop)
    expect(database.value(f"SELECT count(*) FROM {table}"), total, "the rows")
    (start, first), (end, last) = marks[0], marks[-1]
    return (end - start) / (last - first) * POLL


def click(n: int) -> str:
    return json.dumps({"id": n, "user": n % 9973, "page": f"/products/{n % 500}", "agent": "x" * 60})


def filled_topic(bench: Bench, total: int, record: Callable[[int], str] = click) -> tuple[Database, Broker]:
    database, broker = bench.new_database(), bench.cleanup.enter_context(Broker())
    database.run("CREATE TABLE clicks (click jsonb)")
    broker.create_topic("clicks", PARTITIONS)
    broker.produce("clicks", ((n % PARTITIONS, None, record(n)) for n in range(total)))
    return database, broker


def row(language: str, how: str, times: dict[str, list[float]]) -> Row:
    work = f"Kafka in {language}, a poll of {POLL:,} records written by {how}"
    return compare(work, "auto-commit and no ckpt", Kind.SPEED, times["ckpt"], times["other"], 0.95)


def python_kafka(bench: Bench) -> Iterator[Row]:
    total = bench.size(300_000, 10_000)
    run = partial(seconds_per_poll, *filled_topic(bench, total), total)
    for how, write in ("one INSERT", insert), ("COPY", copy):
        loaders = {"ckpt": partial(run, with_ckpt, write), "other": partial(run, with_auto_commit, write)}
        yield row("Python", how, bench.interleave(45, loaders))


def consume_into(bench: Bench) -> Iterator[Row]:
    total, random = bench.size(100_000, 10_000), Random(0)
    database, broker = filled_topic(
        bench, total, lambda n: json.dumps(order(random, n, 500), ensure_ascii=False, separators=(",", ":"))
    )
    database.run("CALL ckpt.kind_create('public.record', %s)", to_json(ORDER_SCHEMA))
    database.run("CREATE TABLE orders (click public.record); CALL ckpt.table_guard('orders', 'kafka/')")
    run = partial(seconds_per_poll, database, broker, total)
    loaders = {
        "ckpt": partial(run, with_ckpt, into("orders", "click")),
        "other": partial(run, with_auto_commit, copy),
    }
    times = bench.interleave(45, loaders)
    hashes = "SELECT sum(jsonb_hash_extended(click, 0)) FROM "
    expect(database.value(hashes + "orders"), database.value(hashes + "clicks"), "the documents")
    work, beside = "consume with into, records of 500 B", "auto-commit with COPY, unchecked"
    yield compare(work, beside, Kind.SPEED, times["ckpt"], times["other"], 1.3)


def java_kafka(bench: Bench) -> Iterator[Row]:
    """One JVM runs both consumers in every round, so both are compiled when they are timed."""
    total = bench.size(300_000, 10_000)
    database, broker = filled_topic(bench, total)
    url = f"jdbc:postgresql://127.0.0.1:{os.environ['PGPORT']}/{database.name}?user=postgres"
    command = java("KafkaRounds", url, broker.address, str(POLL), str(total))
    jvm = bench.cleanup.enter_context(Popen(command, stdin=PIPE, stdout=PIPE, text=True))

    def run(loader: str, how: str, _: int) -> float:
        assert jvm.stdout
        database.run("TRUNCATE clicks; CHECKPOINT")
        print(loader, f"bench-{next(GROUPS)}", how, file=jvm.stdin, flush=True)
        seconds = float(jvm.stdout.readline())
        expect(database.value("SELECT count(*) FROM clicks"), total, "the rows")
        return seconds

    for how in "one INSERT", "COPY":
        yield row(
            "Java", how, bench.interleave(45, {name: partial(run, name, how) for name in ("ckpt", "other")})
        )
