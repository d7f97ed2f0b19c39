"""The server's canonical_json and fingerprint."""

import hashlib
import json
from collections.abc import Mapping
from decimal import Decimal


def fingerprint(document: object) -> bytes:
    """The 32 bytes that ckpt.fingerprint gives for this JSON value. A number may also be a Decimal."""
    return hashlib.sha256(canonical_json(document).encode()).digest()


def canonical_json(value: object) -> str:
    if value is None or isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float):
        return _number(Decimal(float.__repr__(value)))
    if isinstance(value, int | Decimal):
        return _number(Decimal(value))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(canonical_json, value))}]"
    if isinstance(value, Mapping):
        names = sorted(value, key=_utf16)
        return "{" + ",".join(f"{canonical_json(name)}:{canonical_json(value[name])}" for name in names) + "}"
    raise TypeError(f"JSON has no value of the type {type(value).__name__}")


def _utf16(name: object) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"the keys of a JSON object are strings, and {name!r} is not")
    return name.encode("utf-16-be")


def _number(number: Decimal) -> str:
    """ECMAScript's notation, with every significant digit."""
    if not number.is_finite():
        raise ValueError(f"JSON has no number {number}")
    if not number:
        return "0"
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    point = number.adjusted() + 1
    if not -6 < point <= 21:
        text = f"{digits[0]}.{digits[1:]}".rstrip(".") + f"e{point - 1:+}"
    elif point <= 0:
        text = f"0.{'0' * -point}{digits}"
    else:
        text = f"{digits[:point].ljust(point, '0')}.{digits[point:]}".rstrip(".")
    return f"-{text}" if number < 0 else text
