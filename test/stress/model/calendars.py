#!/usr/bin/python3
"""Compares manifest_plan with contract/policy.py on seeded histories around the calendar's awkward days."""

import json
import sys
from datetime import datetime, timedelta, timezone
from random import Random
from typing import Any

from ckpt_test import Connection, connect, value
from contract.policy import PERIODS, Backup, plan

# Each is a zone, and a moment in UTC near which its calendar does something.
EDGES = [
    ("UTC", "2021-01-03T23:59"),  # the end of ISO week 53
    ("UTC", "2024-12-30T00:00"),  # week 1 begins in December
    ("UTC", "2024-03-01T00:00"),  # a leap day
    ("UTC", "2000-01-01T00:00"),  # PostgreSQL's times change their sign
    ("Europe/Berlin", "2023-03-26T01:00"),  # an hour is skipped
    ("Europe/Berlin", "2023-10-29T01:00"),  # an hour is repeated
    ("America/Sao_Paulo", "2017-10-15T03:00"),  # a day without a midnight
    ("America/St_Johns", "2009-11-01T02:31"),  # set back over midnight, into the month before
    ("Pacific/Apia", "2011-12-30T10:00"),  # a day is skipped
    ("Asia/Kathmandu", "2020-12-31T18:15"),  # hours begin at a quarter past
    ("Pacific/Kiritimati", "2021-01-31T10:00"),  # a month ends 14 hours early
]
SPREADS = [timedelta(hours=2), timedelta(days=2), timedelta(days=20), timedelta(days=500)]


def history(random: Random, edge: datetime) -> list[Backup]:
    """In the order of storing, which is not that of taking. Some are right at the edge, and some tie."""
    spread, backups = random.choice(SPREADS), []
    for number in range(40):
        exact = edge + timedelta(microseconds=random.randint(-1, 1))
        taken_at = exact if random.random() < 0.1 else edge + spread * random.uniform(-1, 1)
        outcome = random.choice(["proven", "untested", "untested", "failed"])
        backups.append(Backup(str(number), taken_at, outcome != "failed", outcome == "proven"))
    return backups


def store(connection: Connection, key: str, backups: list[Backup]) -> None:
    connection.execute(
        """SELECT ckpt.manifest_put(%(key)s, id, '{}', taken_at => taken_at),
                  CASE WHEN proven OR NOT sound THEN ckpt.manifest_report(%(key)s, id, proven, now()) END
           FROM unnest(%(0)s::text[], %(1)s::timestamptz[], %(2)s::boolean[], %(3)s::boolean[])
                AS backups (id, taken_at, sound, proven)""",
        {"key": key} | {str(field): [each[field] for each in backups] for field in range(4)},
    )


def check(connection: Connection, seed: int) -> None:
    random, key = Random(seed), f"calendar/{seed}"
    zone, edge = EDGES[seed % len(EDGES)]
    backups = history(random, datetime.fromisoformat(edge).replace(tzinfo=timezone.utc))
    store(connection, key, backups)
    newest_first = sorted(backups, key=lambda each: each.taken_at)[::-1]
    planning = "SELECT manifest_id, reasons FROM ckpt.manifest_plan(%s, %s)"

    for most in 50, 6, 6:
        rules = random.sample(list(PERIODS), len(PERIODS) if most == 50 else random.randint(1, 3))
        policy: dict[str, Any] = {rule: random.randint(1, most) for rule in rules} | {"timezone": zone}
        expected = list(plan(newest_first, policy, datetime.now(timezone.utc)).items())
        found = connection.execute(planning, [key, json.dumps(policy)]).fetchall()
        if found != expected:
            sys.exit(f"seed {seed}, {policy}\n  reference: {expected}\n  server:    {found}")

    unkept = [name for name, reasons in expected if not reasons]
    retired = value(connection, "SELECT ckpt.manifest_retire(%s, %s, %s)", key, unkept, json.dumps(policy))
    again = connection.execute(planning, [key, json.dumps(policy)]).fetchall()
    if retired != len(unkept) or again != [row for row in expected if row[1]]:
        sys.exit(f"seed {seed}, {policy}: after {retired} were retired, the plan is {again}")


def main() -> None:
    with connect(options="-c synchronous_commit=off -c timezone=America/Los_Angeles") as connection:
        for seed in range(int(sys.argv[1])):
            check(connection, seed)


if __name__ == "__main__":
    main()
