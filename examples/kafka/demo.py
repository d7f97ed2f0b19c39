#!/usr/bin/env python3
"""For "make demo-kafka": runs two copies of load.py on a broker, kills one and counts rows and rejects."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from ckpt_test import Connection, connect, value, wait_until
from kafka_broker import Broker

PARTITIONS, STEP, STEPS = 6, 20_000, 10
ROWS = "SELECT count(*) FROM clicks"

POISON_EVERY = 1000
POISON = [
    b'{"id": %d, "pa',
    b'{"id": %d, "page": "\\u0000"}',
    b'{"id": %d, "page": "\xff"}',
    b'{"id": "x%d"}',
]


def record(n: int) -> bytes:
    if n % POISON_EVERY:
        return b'{"id": %d, "page": "/products/%d"}' % (n, n % 500)
    return POISON[n // POISON_EVERY % len(POISON)] % n


def show_partitions(db: Connection) -> None:
    query = "SELECT key, holder, checkpoint_id FROM ckpt.status ORDER BY key"
    print("Each partition is leased to a consumer, which is named by its host, its process and a random id:")
    for key, holder, offset in db.execute(query):
        print(f"    {key}  held by {holder}  next offset {offset}")


def run(db: Connection, broker: Broker, cleanup: ExitStack) -> None:
    db.execute("CREATE TABLE clicks (id integer, page text)")
    db.execute("CALL ckpt.table_guard('clicks', 'kafka/warehouse/')")
    broker.create_topic("clicks", PARTITIONS)

    print(f"Starting two consumers of the topic clicks, which has {PARTITIONS} partitions.")
    print(f"One record in {POISON_EVERY:,} is poison: cut off, with U+0000, not UTF-8, or of a wrong type.")
    command = [sys.executable, str(Path(__file__).with_name("load.py")), broker.address]
    victim, survivor = (cleanup.enter_context(subprocess.Popen(command)) for _ in range(2))
    cleanup.callback(victim.kill)
    cleanup.callback(survivor.terminate)
    wait_until(lambda: value(db, "SELECT count(DISTINCT holder) = 2 FROM ckpt.status"), "both consumers")

    for sent in range(STEP, STEP * STEPS + 1, STEP):
        broker.produce("clicks", ((n % PARTITIONS, None, record(n)) for n in range(sent - STEP, sent)))
        print(f"  {sent:7,} records sent, {value(db, ROWS):7,} rows loaded")
        if sent == STEP * STEPS // 2:
            victim.kill()
            show_partitions(db)
            print(f"Killed process {victim.pid} with SIGKILL. Its partitions wait for the broker to notice.")

    print("Waiting for the other consumer to take them over.")
    wait_until(lambda: value(db, "SELECT sum(checkpoint_id) FROM ckpt.status") == sent, "the last offset")
    show_partitions(db)
    print("The poison records are in ckpt.rejects, with their bytes and their causes:")
    causes = """SELECT DISTINCT ON (n) count(*) OVER (PARTITION BY n), origin, split_part(message, E'\\n', 1)
                FROM ckpt.rejects, left(message, 20) AS n ORDER BY n, reject_id"""
    for count, origin, message in db.execute(causes):
        print(f"    {count} like {origin}  {message}")

    ids = [n for (n,) in db.execute("SELECT id FROM clicks")]
    rejects = [found for (found,) in db.execute("SELECT record FROM ckpt.rejects")]
    kept = {*map(record, ids), *rejects}
    lost, doubled = len(set(map(record, range(sent))) - kept), len(ids) + len(rejects) - len(kept)
    print(f"{sent:,} records, {len(ids):,} rows, {len(rejects):,} rejects: {lost} lost, {doubled} doubled.")
    if lost or doubled or len(rejects) != sent // POISON_EVERY:
        sys.exit(1)


if __name__ == "__main__":
    print("Starting a Kafka broker on loopback.")
    with connect() as connection, Broker() as kafka, ExitStack() as stack:
        run(connection, kafka, stack)
