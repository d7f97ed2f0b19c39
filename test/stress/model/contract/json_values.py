"""JSON with exact numbers: a fraction is a Decimal, never a float."""

import hashlib
import json
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Json:
    """A jsonb argument. Json(None) is JSON's null, and None is SQL's."""

    value: object

    def document(self):
        return self.value


def text_of(value, number=str):
    if isinstance(value, dict):
        members = (f"{text_of(name)}:{text_of(item, number)}" for name, item in sorted(value.items()))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(text_of(item, number) for item in value) + "]"
    return number(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)


def parse(text):
    return json.loads(text, parse_float=Decimal)


def fingerprint(value):
    """Right for the histories' documents: their names are ASCII, and no number needs an exponent."""
    return hashlib.sha256(text_of(value, lambda number: f"{number.normalize():f}").encode()).digest()
