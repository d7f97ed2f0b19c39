#!/usr/bin/env python3
"""Runs the official JSON Schema test suite, and sets of real documents, on the server that psql reaches.

usage: suite.py FOLDER

FOLDER is a clone of github.com/json-schema-org/JSON-Schema-Test-Suite, or has one in suite/ and real sets in
real/NAME/. A set has schema.json, and may have refs.json, valid.jsonl and invalid.jsonl. A test passes if
matches_schema gives its verdict, twice, and schema_violations has rows exactly if the document is invalid.
"""

import collections
import csv
import io
import json
import pathlib
import subprocess
import sys

DRAFTS = {
    "draft2020-12": "2020-12",
    "draft2019-09": "2019-09",
    "draft7": "07",
    "draft6": "06",
    "draft4": "04",
}
HERE = pathlib.Path(__file__).parent

JUDGE = """
CREATE TEMP TABLE schemas (id int PRIMARY KEY, schema jsonb, refs jsonb, draft text, formats boolean);
CREATE TEMP TABLE tests (id int, schema_id int, doc jsonb);
CREATE FUNCTION pg_temp.judge(s schemas, doc jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    first boolean;
    found bigint;
BEGIN
    first := ckpt.matches_schema(s.schema, doc, s.refs, s.draft, s.formats);
    found := count(*) FROM ckpt.schema_violations(s.schema, doc, s.refs, s.draft, s.formats);
    IF first <> (found = 0) OR first <> ckpt.matches_schema(s.schema, doc, s.refs, s.draft, s.formats) THEN
        RETURN format('matches_schema said %s, and there were %s violations', first::text, found);
    END IF;
    RETURN CASE WHEN first THEN 'valid' ELSE 'invalid' END;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
"""
VERDICTS = """
COPY (SELECT pg_temp.judge(s, t.doc)
      FROM tests t JOIN schemas s ON s.id = t.schema_id ORDER BY t.id) TO STDOUT;
"""

Schema = collections.namedtuple("Schema", "text refs draft formats")
Test = collections.namedtuple("Test", "part name schema doc valid")


class Number(str):
    """A number as it was written: the suite tells 1.0 from 1, and has some that no double can hold."""


def load(path):
    return json.loads(path.read_text(encoding="utf-8"), parse_int=Number, parse_float=Number)


def dump(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{dump(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(dump, value)) + "]"
    return str(value) if isinstance(value, Number) else json.dumps(value)


def suite_tests(suite):
    remotes = suite / "remotes"
    files = remotes.rglob("*.json")
    refs = dump({f"http://localhost:1234/{path.relative_to(remotes)}": load(path) for path in files})
    for folder, draft in DRAFTS.items():
        paths = sorted((suite / "tests" / folder).rglob("*.json"))
        if not paths:
            sys.exit(f"{suite} has no tests/{folder}")
        for path in paths:
            part = {"format": "format", "optional": "optional"}.get(path.parent.name, "required")
            for group in load(path):
                schema = Schema(dump(group["schema"]), refs, draft, part == "format")
                for test in group["tests"]:
                    name = (
                        f"{path.relative_to(suite / 'tests')}: {group['description']}: {test['description']}"
                    )
                    yield Test(part, name, schema, dump(test["data"]), test["valid"])


def real_tests(folder):
    for path in sorted(folder.glob("*/schema.json")):
        refs = path.with_name("refs.json")
        schema = Schema(dump(load(path)), dump(load(refs)) if refs.exists() else "{}", "2020-12", False)
        for documents in sorted(path.parent.glob("*valid.jsonl")):
            for number, line in enumerate(documents.read_bytes().splitlines(), 1):
                name = f"{documents.relative_to(folder)}:{number}"
                yield Test("real", name, schema, line.decode(), documents.name == "valid.jsonl")


def read_exclusions():
    """Returns (reason, texts that a test's name must all contain) for each line of exclusions.txt."""
    exclusions = []
    for paragraph in (HERE / "exclusions.txt").read_text(encoding="utf-8").split("\n\n")[1:]:
        reason, *lines = paragraph.strip().splitlines()
        exclusions += [(reason, line.strip().split(" ... ")) for line in lines]
    return exclusions


def has_nul(test):
    return any("\\u0000" in text.replace("\\\\", "") for text in (test.schema.text, test.doc))


def copy_into(table, rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return f"COPY {table} FROM STDIN (FORMAT csv);\n{out.getvalue()}\\.\n"


def verdicts(tests):
    ids = {schema: number for number, schema in enumerate({test.schema for test in tests})}
    script = (
        JUDGE
        + copy_into("schemas", ((number, *schema) for schema, number in ids.items()))
        + copy_into("tests", ((number, ids[test.schema], test.doc) for number, test in enumerate(tests)))
        + VERDICTS
    )
    psql = ["psql", "-X", "-q", "-v", "ON_ERROR_STOP=1"]
    return (
        subprocess.run(psql, input=script.encode(), stdout=subprocess.PIPE, check=True)
        .stdout.decode()
        .split("\n")
    )


def main(folder):
    tests = [
        *suite_tests(folder / "suite" if (folder / "suite").is_dir() else folder),
        *real_tests(folder / "real"),
    ]
    left_out = collections.Counter({"jsonb cannot hold \\u0000": sum(map(has_nul, tests))})
    tests = [test for test in tests if not has_nul(test)]
    exclusions = read_exclusions()
    passed = collections.Counter()
    failed = collections.Counter()

    for test, verdict in zip(tests, verdicts(tests)[:-1], strict=True):
        expected = "valid" if test.valid else "invalid"
        reasons = [reason for reason, texts in exclusions if all(text in test.name for text in texts)]
        if verdict == expected:
            passed[test.part] += 1
        elif reasons and test.part != "required":
            left_out[reasons[0]] += 1
        else:
            failed[test.part] += 1
            print(f"FAILED {test.name}: expected {expected}, got {verdict}")

    for reason, count in left_out.items():
        print(f"left out: {count} tests, as {reason}")
    for part in ("required", "optional", "format", "real"):
        print(f"{part}: {passed[part]} of {passed[part] + failed[part]}")
    print(f"{passed.total()} passed, {failed.total()} failed")
    return 1 if failed.total() else 0


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
