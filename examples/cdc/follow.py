#!/usr/bin/python3
"""Copies every change in a logical replication slot (plugin wal2json) to the table changes, exactly once.

usage: follow.py KEY HOLDER SOURCE_CONNINFO SLOT
PGHOST and the like name the sink. It runs until an error: 3 is a takeover, and after 1, start it again.
It also stops, with 4, before a change that wal2json has dropped or a number that it has turned into null.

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
    losses: list[str]


def lsn_number(lsn: str) -> int:
    high, low = lsn.split("/")
    return int(high, 16) << 32 | int(low, 16)


def connect(conninfo: str = "") -> Connection:
    return psycopg.connect(
        conninfo,
        autocommit=True,
        prepare_threshold=None,  # a pooler in transaction mode may not keep prepared statements
        connect_timeout=10,
        keepalives_idle=10,
        tcp_user_timeout=60_000,
    )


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


def peek(source: Connection, slot: str, until: str | None) -> Batch:
    """The whole transactions that follow the slot's position, in commit order."""
    losses: list[str] = []

    def note(notice: psycopg.errors.Diagnostic) -> None:
        """wal2json tells of a dropped change in a warning, and of a NaN or an infinity only at DEBUG1."""
        text = notice.message_primary or ""
        if "wal2json" in (notice.source_file or ""):
            if notice.severity_nonlocalized == "WARNING" or text.startswith("special value"):
                losses.append(text)

    [(flushed,)] = source.execute("SELECT least(pg_current_wal_flush_lsn(), %s::pg_lsn)::text", (until,))
    source.add_notice_handler(note)
    with source.transaction():
        source.execute("SET LOCAL client_min_messages = debug1")
        rows = source.execute(PEEK, (slot, flushed, BATCH_SIZE)).fetchall()
    source.remove_notice_handler(note)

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
    return Batch(changes, end_lsn, caught_up, losses)


def store(sink: Connection, lease: pg_ckpt.Lease, batch: Batch, revision: int) -> int:
    """Returns the bookmark's new revision."""
    with lease.transaction(sink):
        # The slot will forget these changes, so this commit has to be durable.
        sink.execute("SET LOCAL synchronous_commit = on")
        [(revision,)] = sink.execute(
            "SELECT ckpt.bookmark_put_returning(%s, %s, %s, %s, %s, expected_revision => %s)",
            (lease.key, OWNER, SCHEMA_VERSION, Jsonb({"lsn": batch.end_lsn}), lease.token, revision),
        )
        if batch.changes:
            sink.execute(
                "INSERT INTO changes (commit_lsn, ordinal, change) "
                "SELECT * FROM unnest(%s::pg_lsn[], %s::integer[], %s::jsonb[])",
                [list(column) for column in zip(*batch.changes)],
            )
    return int(revision)


def stop_before(sink: Connection, lease: pg_ckpt.Lease, batch: Batch) -> None:
    error = (
        f"wal2json has lost data before {batch.end_lsn}: {'; '.join(sorted(set(batch.losses)))}. "
        "It drops updates and deletes of a table without a replica identity, and writes NaN and the "
        "infinities as null. Mend the source, and your copy of those rows. Then start again with "
        f"ACCEPT_LOSS_UNTIL={batch.end_lsn}"
    )
    logging.error("%s", error)
    sink.execute("SELECT ckpt.status_report(%s, %s, error => %s)", (lease.key, lease.token, error))
    sys.exit(4)


def follow(key: str, holder: str, source_conninfo: str, slot: str) -> None:
    with connect() as sink, connect(source_conninfo) as source:
        [(identity,)] = source.execute(IDENTITY)
        ttl = int(os.environ.get("LEASE_SECONDS", "30"))
        # This refuses another server before the slot is touched. It also waits for a COMMIT that an earlier
        # run left on its way, so the bookmark read next is final.
        with pg_ckpt.Lease("", key, holder=holder, ttl=ttl, source=identity) as lease:
            bookmark = sink.execute(
                "SELECT data ->> 'lsn', revision FROM ckpt.bookmark_get(%s, %s, %s)",
                (key, OWNER, SCHEMA_VERSION),
            ).fetchone()
            lsn, revision = bookmark or (slot_position(source, slot), 0)
            accepted = os.environ.get("ACCEPT_LOSS_UNTIL", "0/0")
            while True:
                # A follower that has lost its key must leave the slot alone.
                sink.execute("SELECT ckpt.fence_check(%s, %s)", (key, lease.token))
                move_slot(source, slot, lsn)
                until = accepted if lsn_number(lsn) < lsn_number(accepted) else None
                batch = peek(source, slot, until)
                if batch.losses and not until:
                    stop_before(sink, lease, batch)
                if lsn_number(batch.end_lsn) > lsn_number(lsn):
                    lsn, revision = batch.end_lsn, store(sink, lease, batch, revision)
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
