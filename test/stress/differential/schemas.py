#!/usr/bin/python3
"""Compares ckpt with the validator jsonschema-rs, on random schemas with valid and damaged documents."""

import argparse
import sys
from collections import Counter
from functools import reduce
from random import Random

import ckpt_test
import jsonschema_rs
import psycopg
from cases import BASE, DRAFTS, Case
from mutate import dumps
from values import any_value, damaged

PEERS = {
    4: jsonschema_rs.Draft4Validator,
    6: jsonschema_rs.Draft6Validator,
    7: jsonschema_rs.Draft7Validator,
    2019: jsonschema_rs.Draft201909Validator,
    2020: jsonschema_rs.Draft202012Validator,
}
MOST_FAULTS_SHOWN = 5

# Always true, but twice as costly with each level of an array. Behind it, ckpt remembers verdicts.
COSTLY = {"oneOf": [{"items": {"$ref": "#/items/0"}}, {"not": {"items": {"$ref": "#/items/0"}}}]}
BEHIND_COSTLY = {"$schema": DRAFTS[7][1], "items": [COSTLY, {"$ref": f"{BASE}r0"}]}
DEEP = reduce(lambda inner, _: [inner], range(30), [])

QUERY = """
    SELECT ckpt.matches_schema(schema, doc, refs, draft, formats),
           NOT EXISTS (SELECT FROM ckpt.schema_violations(schema, doc, refs, draft, formats))
    FROM (VALUES (%s::jsonb, %s::jsonb, %s::text, %s::boolean)) AS given (schema, refs, draft, formats),
         jsonb_array_elements(%s::jsonb) AS doc
"""


def peer_of(case, schema, refs):
    """The peer gets its references from refs alone, and so fetches nothing."""
    return PEERS[case.draft](schema, retriever=refs.__getitem__, validate_formats=case.formats).is_valid


def answers(connection, case, schema, refs, documents):
    """For each document: the verdict, and whether it has no violations."""
    if case.is_behind_costly:
        schema = {"$schema": DRAFTS[case.draft][1]} | schema
        schema, refs = BEHIND_COSTLY, refs | {f"{BASE}r0": schema}
        documents = [[DEEP, document] for document in documents]
    arguments = (
        dumps(schema),
        dumps(refs),
        DRAFTS[case.draft][0],
        case.formats,
        dumps(documents),
    )
    try:
        return connection.execute(QUERY, arguments).fetchall()
    except psycopg.Error as error:
        if connection.broken:
            sys.exit(f"the server crashed on {arguments}")
        return [(error.sqlstate, str(error))] * len(documents)


def documents_for(random, case, is_valid):
    guesses = [case.document(case.schema) for _ in range(16)]
    valid = [document for document in guesses if is_valid(document)][:6]
    near = [damaged(random, random.choice(valid or guesses)) for _ in range(12)]
    return valid + near + [damaged(random, near[0]), guesses[0], any_value(random)]


def smaller(value):
    """Copies of a value, each with one part taken out."""
    if isinstance(value, dict):
        for name, part in value.items():
            yield {other: value[other] for other in value if other != name}
            yield from (value | {name: less} for less in smaller(part))
    elif isinstance(value, list):
        for n, part in enumerate(value):
            yield value[:n] + value[n + 1 :]
            yield from (value[:n] + [less] + value[n + 1 :] for less in smaller(part))


def shrunk(connection, case, document, want, got):
    """The smallest schema, refs and document found on which the two still differ in the same way."""

    def still_differs(parts):
        try:
            if len(parts) < 3 or peer_of(case, *parts[:2])(parts[2]) != want:
                return False
        except (ValueError, jsonschema_rs.ReferencingError):
            return False
        return answers(connection, case, *parts[:2], parts[2:]) == [got]

    parts = [case.schema, case.refs, document]
    while less := next(filter(still_differs, smaller(parts)), None):
        parts = less
    return parts


def compare(connection, random, counts):
    """Tries one schema, and describes a disagreement if there is one."""
    case = Case(random)
    is_valid = peer_of(case, case.schema, case.refs)
    documents = documents_for(random, case, is_valid)
    for document, got in zip(
        documents, answers(connection, case, case.schema, case.refs, documents), strict=True
    ):
        want = is_valid(document)
        counts["valid" if want else "invalid"] += 1
        if got != (want, want):
            schema, refs, document = map(dumps, shrunk(connection, case, document, want, got))
            return (
                f"draft {DRAFTS[case.draft][0]}, formats {case.formats}, costly {case.is_behind_costly}:"
                f" peer {want}, ckpt {got}\n"
                f"  schema   {schema}\n  refs     {refs}\n  document {document}"
            )
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--schemas", type=int, default=1000)
    options = parser.parse_args()

    counts, faults = Counter(), 0
    with ckpt_test.connect(options="-c statement_timeout=60s -c jit=off") as connection:
        for number in range(options.schemas):
            if fault := compare(connection, Random(f"{options.seed} {number}"), counts):
                print(f"seed {options.seed}, schema {number}, {fault}", flush=True)
                if (faults := faults + 1) == MOST_FAULTS_SHOWN:
                    break
    print(f"schemas: {number + 1}, with {counts['valid']} valid and {counts['invalid']} invalid documents")
    print(f"{number + 1 - faults} passed, {faults} failed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
