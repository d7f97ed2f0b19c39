#!/usr/bin/python3
"""Compares canonical_json, fingerprint and fingerprint_agg with the package rfc8785, on random documents."""

import argparse
import json
import math
import struct
import sys
from hashlib import sha256
from random import Random

import ckpt_test
import rfc8785

DOCUMENTS_PER_QUERY = 100

# Controls, ASCII, and both sides of each place where UTF-8 or UTF-16 changes its form.
CODE_RANGES = [(1, 0x22), (0x20, 0x7E), (0x5B, 0x5D), (0x7E, 0x81), (0x7FE, 0x801), (0x2027, 0x202A)]
CODE_RANGES += [(0xD7FE, 0xD7FF), (0xE000, 0xE001), (0xFFFD, 0x10001), (0x10000, 0x10FFFF)]

ANSWERS = """
    SELECT ckpt.canonical_json(doc), ckpt.fingerprint(doc), ckpt.fingerprint_agg(doc) OVER ()
    FROM unnest(%s::jsonb[]) WITH ORDINALITY AS documents (doc, n) ORDER BY n
"""


def any_string(random):
    length = random.choice((0, 1, 1, 2, 2, 3, 20, 20, 700 if random.random() < 0.1 else 5))
    ranges = random.sample(CODE_RANGES, random.randint(1, 3))
    return "".join(chr(random.randint(*random.choice(ranges))) for _ in range(length))


def any_number(random):
    (bits,) = struct.unpack("d", random.randbytes(8))
    power = 10.0 ** random.randint(-9, 23)
    return random.choice((1, -1)) * random.choice(
        (
            bits if math.isfinite(bits) else 0.0,
            random.random() * power,
            float(f"{random.randrange(1000)}e{random.randint(-12, 23)}"),
            math.nextafter(power, random.choice((0, power, math.inf))),
            random.getrandbits(random.randint(1, 53)),
        )
    )


def any_document(random, depth=0):
    chance = random.random() + depth / 8
    size = random.choice((0, 1, 2, 3, 5, 8, 5 if depth else 40))
    if chance < 0.45:
        return {any_string(random): any_document(random, depth + 1) for _ in range(size)}
    if chance < 0.7:
        return [any_document(random, depth + 1) for _ in range(size)]
    return random.choice((any_number, any_number, any_string, lambda _: random.choice((None, True, False))))(
        random
    )


def batch_digest(fingerprints):
    total = sum(int.from_bytes(fingerprint, "big") for fingerprint in fingerprints) % 2**256
    return sha256(len(fingerprints).to_bytes(8, "big") + total.to_bytes(32, "big")).digest()


def disagreements(connection, documents):
    texts = [rfc8785.dumps(document) for document in documents]
    fingerprints = [sha256(text).digest() for text in texts]
    batch = batch_digest(fingerprints)
    rows = connection.execute(ANSWERS, [list(map(json.dumps, documents))]).fetchall()
    for row, text, fingerprint in zip(rows, texts, fingerprints, strict=True):
        if row[:2] != (text.decode(), fingerprint):
            yield f"found {row[0]}\n  expected {text.decode()}\n  hashes {row[1].hex()}, {fingerprint.hex()}"
    if rows[0][2] != batch:
        yield f"fingerprint_agg gave {rows[0][2].hex()}, expected {batch.hex()}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--documents", type=int, default=1000)
    options = parser.parse_args()

    random = Random(options.seed)
    with ckpt_test.connect() as connection:
        for done in range(0, options.documents, DOCUMENTS_PER_QUERY):
            documents = [
                any_document(random) for _ in range(min(DOCUMENTS_PER_QUERY, options.documents - done))
            ]
            if fault := next(disagreements(connection, documents), None):
                print(f"seed {options.seed}, after {done} documents: {fault}\n{done} passed, 1 failed")
                return 1
    print(f"canonical JSON: {options.documents} documents\n{options.documents} passed, 0 failed")
    return 0


if __name__ == "__main__":
    sys.exit(main())
