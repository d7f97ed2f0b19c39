#!/usr/bin/python3
"""Loads a file of "id<TAB>body" lines into the table events, each line exactly once.

usage: worker.py KEY HOLDER FILE
PGHOST and the like name the database. Exits 0 when done, 3 when another worker took over, else 1.
"""

import itertools
import logging
import os
import random
import sys
import threading
import time
from collections.abc import Iterator
from datetime import timedelta

import psycopg
from psycopg.rows import TupleRow

Connection = psycopg.Connection[TupleRow]
Event = tuple[int, str]

LEASE = timedelta(seconds=int(os.environ.get("LEASE_SECONDS", "30")))
BATCH_SIZE = 100

FENCED = "KP001"
# SQLSTATEs, and classes of them, that a wait, a new connection and a new look at the cursor can cure.
RETRYABLE = ("KP002", "KP003", "KP006", "KP008", "08", "25006", "25P03", "40", "53", "55P03", "57")


def read_events(path: str, after: int) -> Iterator[Event]:
    """Replace this with your source. It must give the same events each time, by ascending id."""
    previous = 0
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            digits, body = line.removesuffix("\n").split("\t", 1)
            if (event_id := int(digits)) <= previous:
                raise ValueError(f"ids must ascend, but {event_id} follows {previous}")
            previous = event_id
            if event_id > after:
                yield event_id, body


def write_events(db: Connection, events: list[Event]) -> None:
    """Replace this with your writes. They must use this connection, and must not commit."""
    # One statement: a client that freezes inside executemany or COPY escapes the idle timeout.
    db.execute(
        "INSERT INTO events (id, body) SELECT * FROM unnest(%s::numeric[], %s::text[])",
        ([event_id for event_id, _ in events], [body for _, body in events]),
    )


def connect() -> Connection:
    # With autocommit, a token is committed by the time that it is returned.
    return psycopg.connect(
        autocommit=True,
        prepare_threshold=None,  # a pooler in transaction mode may not keep prepared statements
        connect_timeout=10,
        keepalives_idle=10,
        tcp_user_timeout=60_000,
    )


def state_of(error: psycopg.Error) -> str:
    """The SQLSTATE. psycopg gives none for a connection that failed or broke."""
    return error.sqlstate or ("08006" if isinstance(error, psycopg.OperationalError) else "XX000")


class Worker:
    def __init__(self, key: str, holder: str, path: str) -> None:
        self.key, self.holder, self.path = key, holder, path
        self.token: int | None = None
        self.failures = 0

    def run(self) -> int:
        while True:
            try:
                with connect() as db:
                    # The token outlives a connection. Acquiring again would hide a takeover.
                    if self.token is None:
                        self.token = self.acquire(db)
                        threading.Thread(target=self.heartbeat, daemon=True).start()
                    self.load(db)
                    db.execute("SELECT ckpt.lease_release(%s, %s)", (self.key, self.token))
                return 0
            except psycopg.Error as error:
                state = state_of(error)
                if not state.startswith(RETRYABLE):
                    logging.error("stopping after %s: %s", state, error)
                    return 3 if state == FENCED else 1
                logging.warning("retrying after %s: %s", state, error)
                self.failures = min(self.failures + 1, 7)
                time.sleep(random.uniform(0, 0.05 * 2**self.failures))

    def acquire(self, db: Connection) -> int:
        while True:
            [(token,)] = db.execute(
                "SELECT ckpt.lease_acquire(%s, %s, %s, timeout => %s)", (self.key, self.holder, LEASE, LEASE)
            )
            if token is not None:
                return int(token)
            logging.warning("waiting for the lease on %s", self.key)
            time.sleep(1)

    def heartbeat(self) -> None:
        """Keeps the lease, on a connection of its own. A missed beat risks a takeover, never the data."""
        while True:
            time.sleep(LEASE.total_seconds() / 3)
            try:
                with connect() as db:
                    db.execute("SELECT ckpt.lease_renew(%s, %s, %s)", (self.key, self.token, LEASE))
            except psycopg.Error as error:
                logging.warning("heartbeat failed with %s: %s", state_of(error), error)
                if state_of(error) == FENCED:
                    return

    def load(self, db: Connection) -> None:
        # Only the cursor knows whether a COMMIT that got no reply has landed.
        cursor = db.execute("SELECT checkpoint_id FROM ckpt.cursor_get(%s)", (self.key,)).fetchone()
        position = int(cursor[0]) if cursor else 0
        source = read_events(self.path, position)
        while events := list(itertools.islice(source, BATCH_SIZE)):
            last_id = events[-1][0]
            with db.transaction():
                # If this process freezes in the transaction, the server ends it and a takeover can go on.
                db.execute(
                    "SELECT set_config('idle_in_transaction_session_timeout', %s, true)",
                    (f"{LEASE.total_seconds()}s",),
                )
                db.execute(
                    "SELECT ckpt.cursor_advance(%s, %s, %s, %s, timeout => %s)",
                    (self.key, position, last_id, self.token, LEASE),
                )
                write_events(db, events)
            position, self.failures = last_id, 0


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    sys.exit(Worker(*sys.argv[1:]).run())
