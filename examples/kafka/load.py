#!/usr/bin/env python3
"""Loads the topic clicks into the table clicks, each record once. Start as many as you like.

usage: load.py BROKERS
PGHOST and the like name the database.
"""

import sys
from typing import Any

from confluent_kafka import Message
from pg_ckpt.kafka import consume
from psycopg import Connection


def write(db: Connection[Any], records: list[Message]) -> None:
    pages = [value.decode() for record in records if (value := record.value()) is not None]  # not tombstones
    db.execute("INSERT INTO clicks SELECT unnest(%b::text[])", (pages,))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    consume(
        "",
        {"bootstrap.servers": sys.argv[1], "group.id": "warehouse", "group.protocol": "consumer"},
        ["clicks"],
        write,
    )
