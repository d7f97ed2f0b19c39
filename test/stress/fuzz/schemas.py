#!/usr/bin/python3
"""Damages random schemas. Each must be refused cleanly, or give verdicts on which all calls agree."""

import argparse
import sys
from collections import Counter
from random import Random

import ckpt_test
import psycopg
from cases import DRAFTS, Case
from mutate import any_value, dumps, loads, mutate_json
from values import damaged

REFUSALS = ("22023", "54000")

KEYWORDS = """
    $ref $id id $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor $schema $vocabulary
    $defs definitions type enum const multipleOf minimum exclusiveMinimum maximum exclusiveMaximum
    minLength maxLength pattern format items prefixItems additionalItems unevaluatedItems contains
    minContains maxContains minItems maxItems uniqueItems properties patternProperties
    additionalProperties unevaluatedProperties propertyNames required minProperties maxProperties
    dependencies dependentRequired dependentSchemas allOf anyOf oneOf not if then else x-ckpt-rules
    x-ckpt-unique
""".split()

URIS = "# #/ #/allOf/0 #/properties #/$defs/d1 #/not #/%24defs/slot #/a~2 #%zz #d1 #node".split()
URIS += ["r1", "../r0#/", "//h", "?q", "urn:a"]
URIS += [uri for _, uri in DRAFTS.values()] + ["https://json-schema.org/draft/2020-12/meta/core"]
CHECKS = [
    "$.a <= $.b",
    "$ == $root.a",
    "exists($.**.c)",
    "$[0] / $[1] > 0",
    '$ like_regex "^a"',
    "$x",
    "$.a",
    "(",
]


def extra_keywords(random):
    rule = {"code": "rule", "check": random.choice(CHECKS), "at": random.choice(("a", "")), "message": "é"}
    return random.choice(
        (
            {"x-ckpt-rules": [rule]},
            {"x-ckpt-unique": random.sample(["", "/a", "/0", "/a/b", "/a~1b~0"], 2)},
            {random.choice(KEYWORDS[:9]): random.choice(URIS)},
            {"$ref": random.choice(URIS)},
            {random.choice(KEYWORDS): any_value(random)},
        )
    )


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, (dict, list)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from objects_in(part)


def damaged_schemas(random, case):
    """The schema and its refs, with keywords added, renamed and mutated."""
    both = loads(dumps([case.schema, case.refs]))
    objects = list(objects_in(both))
    for _ in range(random.randint(0, 3)):
        target = random.choice(objects)
        if target and random.random() < 0.3:
            target[random.choice(KEYWORDS)] = target.pop(random.choice(list(target)))
        else:
            target |= extra_keywords(random)
    return [
        mutate_json(random, part) if random.random() < share else part
        for part, share in zip(both, (0.4, 0.1))
    ]


def outcome(connection, random):
    case = Case(random)
    documents = [case.document(case.schema) for _ in range(3)]
    documents += [damaged(random, documents[0]), mutate_json(random, documents[1]), case.schema]
    schema, refs = damaged_schemas(random, case)
    arguments = dumps(schema), dumps(documents), dumps(refs), DRAFTS[case.draft][0], case.formats
    try:
        agree = ckpt_test.value(connection, "SELECT probe_schema(%s, %s, %s, %s, %s)", *arguments)
    except psycopg.Error as error:
        if error.sqlstate in REFUSALS:
            return f"refused with {error.sqlstate}"
        sys.exit(f"{arguments}\n  raised {error.sqlstate}: {error}")
    return "run" if agree else sys.exit(f"{arguments}\n  the calls disagree")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--inputs", type=int, default=1000)
    options = parser.parse_args()

    with ckpt_test.connect(options="-c statement_timeout=60s -c jit=off") as connection:
        with open("test/stress/fuzz/schema_probe.sql", encoding="utf-8") as probe:
            connection.execute(probe.read())
        outcomes = Counter(outcome(connection, Random(f"{options.seed} {n}")) for n in range(options.inputs))
    print(
        f"schema: {options.inputs} inputs", *(f"{n} {word}" for word, n in sorted(outcomes.items())), sep=", "
    )
    print("1 passed, 0 failed")


if __name__ == "__main__":
    main()
