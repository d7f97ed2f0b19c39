"""The Kafka loaders, each beside the same consumer with auto-commit and no ckpt."""

import itertools
import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from subprocess import PIPE, Popen
from typing import Any

import psycopg
from confluent_kafka import Consumer, Message
from harness import Bench, Database, expect
from jvm import java
from kafka_broker import Broker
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
    consume(dsn, config, ["clicks"], write, batch_size=POLL, stop=stop)


def with_auto_commit(dsn: str, config: dict[str, Any], write: Write, stop: threading.Event) -> None:
    consumer = Consumer(config | {"auto.offset.reset": "earliest"})
    consumer.subscribe(["clicks"])
    with psycopg.connect(dsn, autocommit=True) as db:
        while not stop.is_set():
            if records := [message for message in consumer.consume(POLL, 0.1) if not message.error()]:
                write(db, records)
    consumer.close()


def seconds_per_poll(
    database: Database, broker: Broker, total: int, loader: Loader, write: Write, _: int
) -> float:
    """A new group reads the whole topic. The clock starts after a tenth, when it has long joined."""
    database.run("TRUNCATE clicks; CHECKPOINT")
    stop, marks, count = threading.Event(), [], 0

    def timed_write(db: Connection, records: list[Message]) -> None:
        nonlocal count
        write(db, records)
        count += len(records)
        if count >= total // 10:
            marks.append((time.monotonic(), count))
        if count >= total:
            stop.set()

    # By default a consumer whose queue is full sleeps for a second, which would hide any difference.
    config = broker.config | {"group.id": f"bench-{next(GROUPS)}", "fetch.queue.backoff.ms": 10}
    loader(f"dbname={database.name} options='-c synchronous_commit=on'", config, timed_write, stop)
    expect(database.value("SELECT count(*) FROM clicks"), total, "the rows")
    (start, first), (end, last) = marks[0], marks[-1]
    return (end - start) / (last - first) * POLL


def filled_topic(bench: Bench, total: int) -> tuple[Database, Broker]:
    database, broker = bench.new_database(), bench.cleanup.enter_context(Broker())
    database.run("CREATE TABLE clicks (click jsonb)")
    broker.create_topic("clicks", PARTITIONS)
    clicks = (
        {"id": n, "user": n % 9973, "page": f"/products/{n % 500}", "agent": "x" * 60} for n in range(total)
    )
    broker.produce("clicks", ((n % PARTITIONS, None, json.dumps(click)) for n, click in enumerate(clicks)))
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
