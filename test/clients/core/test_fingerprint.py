"""pg_ckpt.fingerprint beside the server's."""

import json
import math
import random
import struct
import unittest
from collections import OrderedDict
from decimal import Decimal
from http import HTTPMethod, HTTPStatus
from types import MappingProxyType

from ckpt_test import connect, value
from pg_ckpt import fingerprint

# The last two sort differently in UTF-16 and by code point.
LETTERS = 'aB/"\\\b\t\n\f\r\x01\x1f\x7f\x80é\u2028\uffff\U0001f600'


def random_text(chance):
    return "".join(chance.choices(LETTERS, k=chance.randrange(4)))


def random_document(chance, depth=3):
    double = struct.unpack("d", chance.randbytes(8))[0]
    leaves = [
        *(None, True, False, 0, -0.0, random_text(chance), double if math.isfinite(double) else 1.5),
        chance.randrange(-999, 999) * 10 ** chance.randrange(25),
        chance.randrange(2**70),
        chance.randrange(-999, 999) * 10.0 ** chance.randrange(-12, 25),
    ]
    shape = chance.randrange(3) if depth else 0
    items = [random_document(chance, depth - 1) for _ in range(chance.randrange(5) if shape else 0)]
    return [chance.choice(leaves), items, {random_text(chance): item for item in items}][shape]


class Fingerprint(unittest.TestCase):
    def assert_agrees(self, db, document, text):
        self.assertEqual(fingerprint(document), value(db, "SELECT ckpt.fingerprint(%s::jsonb)", text), text)

    def test_random_documents(self):
        chance = random.Random(1)
        with connect() as db:
            for _ in range(5000):
                document = random_document(chance)
                self.assert_agrees(db, document, json.dumps(document))

    def test_decimals_keep_their_digits(self):
        with connect() as db:
            for text in (
                "1.500",
                "0.000",
                "1e21",
                "123456789012345678901.25",
                f"0.{'3' * 60}",
                "-1.0e-7",
                "1e400",
                "1e20",
                "100",
                "0.0000010",
                "1.2300e25",
            ):
                self.assert_agrees(db, Decimal(text), text)

    def test_subclasses_count_as_their_base(self):
        document = OrderedDict(b=HTTPStatus.OK, a=MappingProxyType({"c": (HTTPMethod.GET, True)}))
        self.assertEqual(fingerprint(document), fingerprint({"a": {"c": ["GET", True]}, "b": 200}))

    def test_what_json_cannot_hold(self):
        for document, error in (
            (math.nan, ValueError),
            ({1: 2}, TypeError),
            (b"", TypeError),
            ("\ud800", ValueError),
        ):
            with self.assertRaises(error):
                fingerprint([document])
