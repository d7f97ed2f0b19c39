#!/usr/bin/python3
"""Copies every change in a logical replication slot (plugin wal2json) to the table changes, exactly once.

usage: follow.py KEY HOLDER SOURCE_CONNINFO SLOT
PGHOST and the like name the sink. It runs until an error: 3 is a takeover, and after 1, start it again.

Two servers cannot commit together, so the bookmark in the sink is the truth and the slot trails it:
peek at the slot, commit the rows with the bookmark, and only then let the slot go that far.
"""

import logging
import os
import sys
import time
from typing import NamedTuple

import pg_ckpt
import psycopg
from psycopg.rows import TupleRow
from psycopg.types.json import Jsonb

Connection = psycopg.Connection[TupleRow]

OWNER, SCHEMA_VERSION = "slot-follower", 1
BATCH_SIZE = 1000  # the slot goes past this to finish a transaction
IDLE_SECONDS = 1

# An LSN means something only on one timeline of one cluster. A WAL file's name starts with the timeline.
IDENTITY = """
    SELECT format('system %s timeline %s database %s',
                  system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8), current_database())
    FROM pg_control_system()
"""

# As bytes, because a logical message can hold any, and only a row's change is read as text. The action is the
# letter in {"action":"I". ckpt's own tables hold tokens.
PEEK = """
    SELECT lsn::text, action, CASE WHEN action <> 'M' THEN convert_from(data, getdatabaseencoding()) END
    FROM pg_logical_slot_peek_binary_changes(%s, %s, %s, 'format-version', '2', 'filter-tables', 'ckpt.*')
         WITH ORDINALITY, chr(get_byte(data, 11)) AS action
    ORDER BY ordinality
"""


class Change(NamedTuple):
    commit_lsn: str
    ordinal: int
    change: str  # JSON, kept as text so that no number is rounded


class Batch(NamedTuple):
    changes: list[Change]
    end_lsn: str
    caught_up: bool


def lsn_number(lsn: str) -> int:
    high, low = lsn.split("/")
    return int(high, 16) << 32 | int(low, 16)


def connect(conninfo: str = "") -> Connection:
    db = psycopg.connect(
        conninfo,
        autocommit=True,
        prepare_threshold=None,  # a pooler in transaction mode may not keep prepared statements
        connect_timeout=10,
        keepalives_idle=10,
        tcp_user_timeout=60_000,
    )
    # wal2json only warns when it leaves out a change to a table that has no replica identity.
    db.add_notice_handler(lambda notice: logging.warning("%s", notice.message_primary))
    return db


def slot_position(source: Connection, slot: str) -> str:
    query = "SELECT confirmed_flush_lsn::text FROM pg_replication_slots WHERE slot_name = %s AND plugin = %s"
    row = source.execute(query, (slot, "wal2json")).fetchone()
    if row is None:
        sys.exit(f"the source has no wal2json slot named {slot}")
    return str(row[0])


def move_slot(source: Connection, slot: str, lsn: str) -> None:
    """Drops from the slot what the sink has. That also skips a replay after either side has crashed."""
    if lsn_number(slot_position(source, slot)) < lsn_number(lsn):
        source.execute(
            "SELECT pg_replication_slot_advance(%s, %s) WHERE %s <= pg_current_wal_flush_lsn()",
            (slot, lsn, lsn),
        )
    if (position := slot_position(source, slot)) != lsn:
        sys.exit(
            f"slot {slot} is at {position} and the bookmark at {lsn}, so changes may be lost: "
            "the slot has another reader or was made anew, or a server was restored"
        )


def peek(source: Connection, slot: str) -> Batch:
    """The whole transactions that follow the slot's position, in commit order."""
    [(flushed,)] = source.execute("SELECT pg_current_wal_flush_lsn()::text")
    rows = source.execute(PEEK, (slot, flushed, BATCH_SIZE)).fetchall()

    changes: list[Change] = []
    transaction: list[str] = []
    for lsn, action, data in rows:
        if action == "C":
            changes += (Change(lsn, ordinal, change) for ordinal, change in enumerate(transaction, 1))
            transaction = []
        elif action in ("I", "U", "D", "T"):
            transaction.append(data)

    end_lsn = rows[-1][0] if rows else flushed
    if caught_up := len(rows) < BATCH_SIZE:
        # Also pass the WAL that holds nothing for this slot, or the source would keep it for ever.
        end_lsn = max(end_lsn, flushed, key=lsn_number)
    return Batch(changes, end_lsn, caught_up)


def store(sink: Connection, lease: pg_ckpt.Lease, batch: Batch) -> None:
    with lease.transaction(sink):
        # The slot will forget these changes, so this commit has to be durable.
        sink.execute("SET LOCAL synchronous_commit = on")
        sink.execute(
            "CALL ckpt.bookmark_put(%s, %s, %s, %s, fencing_token => %s)",
            (lease.key, OWNER, SCHEMA_VERSION, Jsonb({"lsn": batch.end_lsn}), lease.token),
        )
        if batch.changes:
            sink.execute(
                "INSERT INTO changes (commit_lsn, ordinal, change) "
                "SELECT * FROM unnest(%s::pg_lsn[], %s::integer[], %s::jsonb[])",
                [list(column) for column in zip(*batch.changes)],
            )


def follow(key: str, holder: str, source_conninfo: str, slot: str) -> None:
    with connect() as sink, connect(source_conninfo) as source:
        [(identity,)] = source.execute(IDENTITY)
        ttl = int(os.environ.get("LEASE_SECONDS", "30"))
        # This refuses another server before the slot is touched. It also waits for a COMMIT that an earlier
        # run left on its way, so the bookmark read next is final.
        with pg_ckpt.Lease("", key, holder=holder, ttl=ttl, source=identity) as lease:
            bookmark = sink.execute(
                "SELECT data ->> 'lsn' FROM ckpt.bookmark_get(%s, %s, %s)", (key, OWNER, SCHEMA_VERSION)
            ).fetchone()
            lsn = bookmark[0] if bookmark else slot_position(source, slot)
            while True:
                # A follower that has lost its key must leave the slot alone.
                sink.execute("SELECT ckpt.fence_check(%s, %s)", (key, lease.token))
                move_slot(source, slot, lsn)
                batch = peek(source, slot)
                if lsn_number(batch.end_lsn) > lsn_number(lsn):
                    store(sink, lease, batch)
                    lsn = batch.end_lsn
                if batch.caught_up:
                    time.sleep(IDLE_SECONDS)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    try:
        follow(*sys.argv[1:])
    except psycopg.Error as error:
        logging.error("stopping after %s: %s", error.sqlstate or type(error).__name__, error)
        sys.exit(3 if isinstance(error, pg_ckpt.Fenced) else 1)
