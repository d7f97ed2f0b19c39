#!/usr/bin/env python3
"""Loads the topic clicks into the table clicks, each record once, and sets bad ones aside.

Start as many as you like.

usage: load.py BROKERS
PGHOST and the like name the database.
"""

import sys

from pg_ckpt import into
from pg_ckpt.kafka import consume

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    consume(
        "",
        {"bootstrap.servers": sys.argv[1], "group.id": "warehouse", "group.protocol": "consumer"},
        ["clicks"],
        into("clicks"),
        max_rejects=100,
    )
