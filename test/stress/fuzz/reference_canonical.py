"""Canonical JSON, written from docs/guides/fingerprints.md, for numbers with any count of digits."""

import json
from decimal import Decimal


def number(value):
    if value == 0:
        return "0"
    value = Decimal(value)
    if -7 < value.adjusted() < 21:
        plain = f"{value:f}"
        return plain.rstrip("0").rstrip(".") if "." in plain else plain
    digits, exponent = f"{value:e}".split("e")
    return f"{digits.rstrip('0').rstrip('.')}e{exponent}"


def canonical(value):
    if isinstance(value, dict):
        names = sorted(value, key=lambda name: name.encode("utf-16-be"))
        return "{" + ",".join(f"{canonical(name)}:{canonical(value[name])}" for name in names) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    return number(value) if type(value) in (int, Decimal) else json.dumps(value, ensure_ascii=False)
