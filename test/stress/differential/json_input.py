#!/usr/bin/python3
"""Compares ingest's parser with the cast to jsonb, on random and damaged text, in each database encoding."""

import argparse
import sys
from collections import Counter
from random import Random

import ckpt_test

TEXTS_PER_CALL = 500
ENCODINGS = ["UTF8", "SQL_ASCII", "EUC_JP", "EUC_JIS_2004", "EUC_CN", "EUC_KR", "EUC_TW", "KOI8R", "KOI8U"]
ENCODINGS += [f"LATIN{n}" for n in range(1, 11)] + [f"ISO_8859_{n}" for n in range(5, 9)]
ENCODINGS += [f"WIN{n}" for n in (866, 874, *range(1250, 1259))]

CHARACTERS = 'aab_ /"\\\b\f\n\r\t\x1f\x7f\x80é°§Я€あ一\u07ff\u0800\ud7ff\ue000\uffff\U00010000😀\U0010ffff'
SHORT_ESCAPES = dict(zip('"\\/\b\f\n\r\t', '"\\/bfnrt'))
DAMAGE = [bytes([byte]) for byte in b'{}[]:,"\\-+.eE0 1\0\t\n\x0b\x0c\x1f\x7f\x80\xc0\xe2\xf4\xff']
DAMAGE += [rb"\u0000", rb"\ud800", rb"\udc00", rb"\u12", b"\xed\xa0\x80", b"\xef\xbb\xbf", b"e99999", b"true"]

# Each has at most one fault, so here the SQLSTATE must be the cast's too.
EDGES = [
    b"",
    b" ",
    b"\0",
    b"1\0",
    b'"\0"',
    b"nul",
    b"nulll",
    b"True",
    b"NaN",
    b"-Infinity",
    b"'a'",
    b"1 2",
    b"[1,]",
]
EDGES += [
    b"[,1]",
    b'{"a":1,}',
    b'{"a"}',
    b"{1:2}",
    b"[1}",
    b'{"a":1]',
    b"-",
    b"+1",
    b"01",
    b"-01",
    b"1.",
    b".5",
]
EDGES += [
    b"1e",
    b"1e+",
    b"1_000",
    b"0x10",
    b"-0",
    b"-0.0",
    b"-0e-5",
    b'"',
    b'"\\',
    b'"\\u',
    rb'"\x41"',
    b'"\x7f"',
]
EDGES += [rb'"\u0000"', rb'"\ud800"', rb'"\udc00"', rb'"\ud800\ud800"', rb'"\ud800x"', rb'"\ud800\n"']
EDGES += [
    b'"\xc0\x80"',
    b'"\xed\xa0\x80"',
    b'"\xf4\x90\x80\x80"',
    b'"\xe2\x82"',
    b"\xef\xbb\xbf1",
    b"\xc2\xa01",
]
EDGES += [
    f"{digits}e{sign}{limit + step}".encode()
    for digits in ("0", "1", "10.0", "0.0001")
    for sign in "+-"
    for limit in (63, 256, 16383, 131072, 2**30 - 1, 2**32, 2**64)
    for step in (-4, -1, 0, 1, 4)
]
EDGES += [b"9" * 131072, b"9" * 131073, b"0." + b"9" * 16383, b"0." + b"0" * 16384, b"1e" + b"0" * 50 + b"1"]
EDGES += [b'[{"a":' * depth + b"1" + b"}]" * depth for depth in (128, 129, 500, 100_000)]
EDGES += [b'{"a":1e999999,"a":1}', b"[" * 300 + b"]" * 299]

SETUP = """
    CREATE EXTENSION ckpt CASCADE;
    CREATE UNLOGGED TABLE parsed (id bigint GENERATED ALWAYS AS IDENTITY, doc jsonb);
    ALTER TABLE parsed ALTER doc SET STORAGE EXTERNAL;
    CREATE FUNCTION by_cast(record bytea, OUT doc jsonb, OUT state text) LANGUAGE plpgsql AS $$
    BEGIN
        doc := convert_from(record, 'UTF8')::jsonb;
    EXCEPTION WHEN OTHERS THEN
        -- In SQL_ASCII, PostgreSQL 15 calls an escape past ASCII a missing feature.
        state := replace(SQLSTATE, '0A000', '22P05');
    END $$;
"""

INGEST = """
    SELECT ckpt.ingest('texts', 'parsed', %b, ARRAY(SELECT generate_series(1, %s)::text), 'doc',
                       max_rejects => 1000000)
"""

OUTCOMES = """
    WITH texts AS (
        SELECT t.record, n, sqlstate, count(*) FILTER (WHERE sqlstate IS NULL) OVER (ORDER BY n) AS place
        FROM unnest(%b::bytea[]) WITH ORDINALITY AS t (record, n) LEFT JOIN ckpt.rejects ON origin = n::text)
    SELECT t.sqlstate, c.state, t.sqlstate IS NOT NULL OR record_image_eq(ROW(p.doc), ROW(c.doc))
    FROM texts AS t
    LEFT JOIN (SELECT doc, row_number() OVER (ORDER BY id) AS place FROM parsed) AS p USING (place),
    LATERAL by_cast(record) AS c
    ORDER BY n
"""


class Writer:
    """Spells random JSON in every way that the grammar allows."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.alphabet = random.sample(CHARACTERS, random.choice((1, 1, 3, 8))) + ["a", "b"]
        self.spaces = random.choice(([""], ["", "", " ", "\n\t\r "]))
        self.key_start = random.choice(("", "", "", "prefix_", "k" * 252))

    def character(self, character: str) -> str:
        must_escape = character < " " or character in '"\\'
        if not must_escape and self.random.random() < 0.8:
            return character
        if character in SHORT_ESCAPES and self.random.random() < 0.8:
            return "\\" + SHORT_ESCAPES[character]
        units = character.encode("utf-16-be").hex(" ", 2).split()
        return "".join("\\u" + self.random.choice((unit, unit.upper())) for unit in units)

    def string(self, start: str, most: int) -> str:
        characters = self.random.choices(self.alphabet, k=self.random.randint(0, most))
        return f'"{start}{"".join(map(self.character, characters))}"'

    def digits(self) -> str:
        count = self.random.randint(1, self.random.choice((2, 5, 9, 21, 21, 300)))
        return "".join(self.random.choices(self.random.choice(("0123456789", "0001", "9", "0")), k=count))

    def number(self) -> str:
        pick = self.random.choice
        exponent = f"{pick('eE')}{pick(('', '+', '-', '-0'))}{self.random.randrange(pick((5, 30, 300)))}"
        whole = self.digits().lstrip("0") or "0"
        return pick(("", "-")) + whole + pick(("", "." + self.digits())) + pick(("", "", exponent))

    def value(self, depth: int) -> str:
        pick = self.random.choice
        chance = self.random.random() + depth / 5
        size = pick((0, 1, 2, 3, 6, 3 if depth else self.random.randint(15, 80)))
        if chance < 0.5:
            pairs = (
                pick(self.spaces).join(("", self.string(self.key_start, 4), ":")) + self.value(depth + 1)
                for _ in range(size)
            )
            text = "{" + ",".join(pairs) + pick(self.spaces) + "}"
        elif chance < 0.75:
            text = "[" + ",".join(self.value(depth + 1) for _ in range(size)) + pick(self.spaces) + "]"
        elif (form := self.random.random()) < 0.45:
            text = self.number()
        elif form < 0.85:
            text = self.string("x" * pick((0, 0, 0, 13, 120)), 20)
        else:
            text = pick(("true", "false", "null"))
        return pick(self.spaces) + text + pick(self.spaces)


def any_text(random: Random) -> bytes:
    text = Writer(random).value(0).encode()
    while random.random() < 0.35:
        at = random.randint(0, len(text))
        text = text[:at] + random.choice((b"", *DAMAGE)) + text[at + random.choice((0, 1, 1, len(text))) :]
    return text


def compare(connection: ckpt_test.Connection, texts: list[bytes], same_states: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    with connection.transaction(force_rollback=True):
        connection.execute("TRUNCATE parsed")
        connection.execute(INGEST, (texts, len(texts)))
        for text, (ours, cast, same) in zip(texts, connection.execute(OUTCOMES, (texts,)), strict=True):
            if not same or (ours != cast if same_states else bool(ours) != bool(cast)):
                sys.exit(f"{connection.info.dbname}: ingest gave {ours}, the cast {cast}, on {text[:2000]!r}")
            counts["refused" if ours else "accepted"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--texts", type=int, default=20_000, help="in UTF8; each other encoding gets a tenth")
    parser.add_argument("--encodings", nargs="+", default=ENCODINGS)
    options = parser.parse_args()
    random = Random(options.seed)
    for encoding in options.encodings:
        name = f"json_input_{encoding.lower()}"
        with ckpt_test.connect() as server:
            server.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
            with ckpt_test.connect(dbname=name, client_encoding="UTF8") as connection:
                connection.execute(SETUP)
                counts = compare(connection, EDGES, True) if encoding == "UTF8" else Counter()
                for left in range(options.texts // (1 if encoding == "UTF8" else 10), 0, -TEXTS_PER_CALL):
                    counts += compare(
                        connection, [any_text(random) for _ in range(min(left, TEXTS_PER_CALL))], False
                    )
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
        if min(counts["accepted"], counts["refused"]) < counts.total() / 10:
            sys.exit(f"{encoding}: too few texts of one sort: {counts}")
        print(f"{encoding}: as the cast, {counts['accepted']} accepted and {counts['refused']} refused")


if __name__ == "__main__":
    main()
