#!/usr/bin/python3
"""Compares the extension with a model of its manual over seeded random histories.

Fails at the first difference, and also if the histories did not reach every rule in rules.py. It creates two
roles, and each history drops and creates the extension, in the database that the environment names.
"""

import argparse
import re
import sys
from collections import Counter

from history import History
from rules import RULES
from server import Disagreement, Server

HISTORY_LENGTH = 500
# A session keeps the plans of dropped PL/pgSQL functions, and so gets slower with each history.
HISTORIES_PER_SESSION = 25


def shortened(step):
    """The longest keys and ids would fill the screen."""
    return re.sub(r"[0-9a-f]{1900,}(?=[0-9a-f])", "<long>", str(step))


def report(reached, brief):
    for call in sorted({call for call, _ in reached}):
        counts = sorted((rule, count) for (name, rule), count in reached.items() if name == call)
        print(call)
        for rule, count in counts:
            print(f"  {count:9,}  {rule}")
    if brief:
        missed = sorted(RULES.keys() - {call for call, _ in reached})
    else:
        wanted = [(call, rule) for call, rules in RULES.items() for rule in rules.split(", ")]
        missed = [f"{call}: {rule}" for call, rule in wanted if not reached[call, rule]]
    if missed:
        sys.exit("no history reached\n  " + "\n  ".join(missed))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first history; the others count up")
    parser.add_argument("--operations", type=int, default=20000)
    parser.add_argument("--brief", action="store_true", help="require only that every call is made")
    options = parser.parse_args()

    connections = [Server("worker"), Server("night_shift")]
    histories = -(-options.operations // HISTORY_LENGTH)
    reached = Counter()
    for done, seed in enumerate(range(options.seed, options.seed + histories), start=1):
        history = History(seed, connections, reached)
        try:
            history.play(HISTORY_LENGTH)
        except Disagreement as disagreement:
            print(*map(shortened, history.recent), sep="\n")
            sys.exit(f"\nseed {seed}: the model and the server disagree on {shortened(disagreement)}")
        if done % HISTORIES_PER_SESSION == 0:
            for connection in connections:
                connection.reconnect()
        if done % 100 == 0:
            print(f"{done * HISTORY_LENGTH:,} operations", flush=True)
    report(reached, options.brief)
    print(f"The model and the server agree on {histories * HISTORY_LENGTH:,} operations.")


if __name__ == "__main__":
    main()
