#!/usr/bin/python3
"""Loads a file of "id<TAB>body" lines into the table events, each line exactly once.

usage: worker.py KEY HOLDER FILE
PGHOST and the like name the database. Exits 0 when done, 3 when another worker took over, else 1.
"""

import itertools
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any

import pg_ckpt
import psycopg

Event = tuple[int, str]

BATCH_SIZE = 100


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


def write_events(db: psycopg.Connection[Any], events: list[Event]) -> None:
    """Replace this with your writes. They must use this connection, and must not commit."""
    db.execute(
        "INSERT INTO events (id, body) SELECT * FROM unnest(%b::numeric[], %b::text[])",
        ([event_id for event_id, _ in events], [body for _, body in events]),
    )


def main(key: str, holder: str, path: str) -> None:
    def batches(after: int) -> Iterator[tuple[int, list[Event]]]:
        source = read_events(path, after)
        while events := list(itertools.islice(source, BATCH_SIZE)):
            yield events[-1][0], events

    pg_ckpt.load(
        "", key, batches, write_events, holder=holder, ttl=int(os.environ.get("LEASE_SECONDS", "30"))
    )


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except psycopg.Error as error:
        logging.error("stopping after %s: %s", error.sqlstate or type(error).__name__, error)
        sys.exit(3 if isinstance(error, pg_ckpt.Fenced) else 1)
