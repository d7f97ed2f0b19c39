#!/usr/bin/python3
"""Compares ckpt's patterns with Node's RegExp, on random patterns and texts, with JIT and without."""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import ckpt_test
import psycopg

# The valid patterns that the manual says are refused.
CANNOT_RUN = re.compile("backreference|lookbehind|number too big|too large")

# A pattern gets its machine code only after some use.
ROUNDS_FOR_JIT = 4

IS_REGEX = """SELECT ckpt.matches_schema('{"format": "regex"}', to_jsonb(%s::text), formats => true)"""
MATCHES = """
    SELECT array_agg(ckpt.matches_schema(jsonb_build_object('pattern', %s::text), text) ORDER BY n)
    FROM jsonb_array_elements(%s::jsonb) WITH ORDINALITY AS texts (text, n)
"""


def compare(connection, case, counts):
    """Describes a disagreement, if there is one."""
    pattern, texts = case["pattern"], case["texts"] * ROUNDS_FOR_JIT
    if ckpt_test.value(connection, IS_REGEX, pattern) != case["is_strict"]:
        return f"the format regex does not say {case['is_strict']}"
    try:
        verdicts = ckpt_test.value(connection, MATCHES, pattern, json.dumps(texts))
    except psycopg.errors.InvalidParameterValue as error:
        counts["that cannot be run" if case["is_strict"] else "malformed"] += 1
        cause = f"{error.diag.message_primary} {error.diag.message_detail}"
        return cause if case["is_strict"] and not CANNOT_RUN.search(cause) else None
    if case["verdicts"] is None:
        counts["lenient and in Unicode, which Node cannot judge"] += 1
        return None if case["speaks_of_unicode"] else "ckpt takes it, and Node does not"
    counts["compared"] += 1
    for text, got, want in zip(texts, verdicts, case["verdicts"] * ROUNDS_FOR_JIT, strict=True):
        if got != want:
            return f"on {json.dumps(text)} Node says {want}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patterns", type=int, default=1000)
    options = parser.parse_args()

    command = ["node", Path(__file__).with_suffix(".mjs"), str(options.seed), str(options.patterns)]
    counts, faults = Counter(), 0
    with ckpt_test.connect() as connection, subprocess.Popen(command, stdout=subprocess.PIPE) as node:
        for number, case in enumerate(map(json.loads, node.stdout)):
            connection.execute(f"SET ckpt.use_pcre2_jit = {number % 4 > 0}")
            if fault := compare(connection, case, counts):
                print(f"seed {options.seed}, pattern {json.dumps(case['pattern'])}: {fault}")
                faults += 1
    print("patterns:", ", ".join(f"{n} {word}" for word, n in counts.most_common()))
    print(f"{options.patterns - faults} passed, {faults} failed")
    return 1 if faults or node.returncode else 0


if __name__ == "__main__":
    sys.exit(main())
