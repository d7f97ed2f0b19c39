#!/usr/bin/python3
"""Mutates the conformance cases, and compares the server's answers with reference implementations."""

import argparse
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path
from random import Random

import ckpt_test
import psycopg
import reference_documents as documents
import reference_records as records
from mutate import dumps, loads, mutate_bytes, mutate_json
from reference_canonical import canonical

INPUTS_PER_QUERY = 250


def cases(name, *fields):
    lines = Path(f"test/vectors/cases/{name}.jsonl").read_text().rstrip("\n").split("\n")
    return [case for case in map(loads, lines) if all(case.get(field) is not None for field in fields)]


# Each target endlessly yields the arguments of its probe, the answer to expect, and a word for the summary.
def document_inputs(random):
    by_kind = {}
    for case in cases("validate", "doc", "want"):
        by_kind.setdefault(case["kind"], []).extend([case["doc"]] * (1 if case["want"] else 10))
    kinds = [*by_kind, *["checkpoint_set", "commit_batch", "abort_batch", "cut"] * 4]
    while True:
        kind = random.choice(kinds)
        doc = mutate_json(random, random.choice(by_kind[kind]))
        valid = documents.IS_VALID[kind](doc)
        yield (kind, dumps(doc)), [valid, documents.redact(doc)], "valid" if valid else "invalid"


def cut_inputs(random):
    seeds = [
        [bytes.fromhex(case["key"]), bytes.fromhex(case["value"])]
        for case in cases("cut_decode", "key", "value", "want") * 4 + cases("cut_decode", "key", "value")
    ]
    while True:
        parts = list(random.choice(seeds))
        changed = random.random() < 0.85
        parts[changed] = mutate_bytes(random, parts[changed])
        cut = records.decode_cut(*parts)
        yield parts, cut, cut if isinstance(cut, str) else "decoded"


def chain_record_inputs(random):
    seeds = cases("chain_record_decode", "metadata")
    well_formed = [case["want"] for case in seeds if "want" in case]
    while True:
        if random.random() < 0.3:
            data = dumps(mutate_json(random, random.choice(well_formed))).encode()
        else:
            data = mutate_bytes(random, bytes.fromhex(random.choice(seeds)["metadata"]))
        record = records.decode_chain_record(data)
        yield (data,), record, record if isinstance(record, str) else "decoded"


def bookmark_inputs(random):
    seeds = [
        case["stored"] for name in ("bookmark_parse", "bookmark_resolve") for case in cases(name, "stored")
    ]
    seeds += [case["data"] for case in cases("exactly_once_unwrap", "data")]
    while True:
        stored = mutate_json(random, random.choice(seeds))
        parsed = records.parse_bookmark(stored)
        yield (dumps(stored),), [parsed, records.unwrap(parsed["data"])], "enveloped" if parsed[
            "format"
        ] else "legacy"


def canonical_inputs(random):
    seeds = [case["doc"] for case in cases("validate", "doc") if len(dumps(case["doc"])) < 1000]
    while True:
        digits = str(random.getrandbits(random.randint(1, 300)) * random.choice((1, -1000)))
        number = Decimal(f"{digits}e{random.randint(-30, 30) - len(digits)}")
        doc = mutate_json(random, [random.choice(seeds), number])
        yield (dumps(doc),), canonical(doc), "written"


# The inputs, the probe's argument types, and its count in tenths of --inputs
TARGETS = {
    "document": (document_inputs, ("text", "jsonb"), 4),
    "cut": (cut_inputs, ("bytea", "bytea"), 2),
    "chain_record": (chain_record_inputs, ("bytea",), 3),
    "bookmark": (bookmark_inputs, ("jsonb",), 1),
    "canonical": (canonical_inputs, ("jsonb",), 1),
}


def disagreements(connection, target, inputs):
    """What went wrong with each input that has an unexpected answer."""
    types = TARGETS[target][1]
    columns = ", ".join(f"a{n}" for n in range(len(types)))
    arrays = ", ".join(f"%s::{name}[]" for name in types)
    query = f"SELECT probe_{target}({columns})::text FROM unnest({arrays}) AS input ({columns})"
    try:
        rows = connection.execute(query, [list(column) for column in zip(*(i[0] for i in inputs))]).fetchall()
    except psycopg.Error as error:
        if connection.broken:
            raise
        if len(inputs) == 1:
            return [f"{inputs[0][0]}\n  raised {error.sqlstate}: {error}"]
        return [fault for one in inputs for fault in disagreements(connection, target, [one])] or [str(error)]
    return [
        f"{arguments}\n  gave {answer}\n  not  {dumps(expected)}"
        for (arguments, expected, _), (answer,) in zip(inputs, rows, strict=True)
        if loads(answer) != expected
    ]


def fuzz(connection, target, seed, count):
    inputs, outcomes = TARGETS[target][0](Random(seed)), Counter()
    for turn in range(-(-count // INPUTS_PER_QUERY)):
        connection.execute("SELECT set_config('ckpt.use_avx2', %s, false)", ["on" if turn % 2 else "off"])
        chunk = [next(inputs) for _ in range(INPUTS_PER_QUERY)]
        outcomes.update(outcome for _, _, outcome in chunk)
        if faults := disagreements(connection, target, chunk):
            print(f"{target}, seed {seed}, after {outcomes.total()} inputs:", *faults[:5], sep="\n")
            return False
    print(
        f"{target}: {outcomes.total()} inputs",
        *(f"{n} {word}" for word, n in sorted(outcomes.items())),
        sep=", ",
    )
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--inputs", type=int, default=10000)
    options = parser.parse_args()

    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=on", "-f", "test/stress/fuzz/probes.sql"], check=True)
    with ckpt_test.connect(options="-c statement_timeout=60s -c jit=off") as connection:
        results = [
            fuzz(connection, target, options.seed, options.inputs * share // 10)
            for target, (_, _, share) in TARGETS.items()
        ]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
