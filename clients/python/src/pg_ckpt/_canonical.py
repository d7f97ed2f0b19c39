"""The server's canonical_json and fingerprint."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from json.encoder import encode_basestring as _string
from typing import Any

Writer = Callable[[Any], str]

# From here on a number has an exponent.
_LARGE = 10**21


def fingerprint(document: object) -> bytes:
    """The 32 bytes that ckpt.fingerprint gives for this JSON value. A number may also be a Decimal."""
    return hashlib.sha256(canonical_json(document).encode()).digest()


def canonical_json(value: object) -> str:
    return _WRITERS[type(value)](value)


def _array(items: Iterable[object]) -> str:
    return f"[{','.join([_WRITERS[type(item)](item) for item in items])}]"


def _object(members: Mapping[str, object]) -> str:
    try:
        names = sorted(members) if "".join(members).isascii() else sorted(members, key=_utf16)
    except TypeError:
        name = next(name for name in members if not isinstance(name, str))
        raise TypeError(f"the keys of a JSON object are strings, and {name!r} is not") from None
    texts = []
    for name in names:
        value = members[name]
        texts.append(f"{_string(name)}:{_WRITERS[type(value)](value)}")
    return f"{{{','.join(texts)}}}"


def _utf16(name: str) -> bytes:
    return name.encode("utf-16-be")


def _integer(number: int) -> str:
    return f"{number}" if abs(number) < _LARGE else _decimal(Decimal(number))


def _float(number: float) -> str:
    text = float.__repr__(number)
    if "e" in text or "n" in text:  # an exponent, inf or nan
        return _decimal(Decimal(text))
    return text.removesuffix(".0") if number else "0"


def _decimal(number: Decimal) -> str:
    """ECMAScript's notation, with every significant digit."""
    if not number.is_finite():
        raise ValueError(f"JSON has no number {number}")
    if not number:
        return "0"
    if -7 < number.adjusted() < 21:
        digits, exponent = f"{number:f}", ""
    else:
        digits, _, exponent = f"{number:e}".partition("e")
    if "." in digits:
        digits = digits.rstrip("0").removesuffix(".")
    return f"{digits}e{exponent}" if exponent else digits


class _Writers(dict[type, Writer]):
    """By exact type, which is several times as fast as a chain of isinstance."""

    def __missing__(self, kind: type) -> Writer:
        if issubclass(kind, int):  # such as an enum, which may print its name
            return lambda number: _integer(int(number))
        for base, writer in self.items():
            if issubclass(kind, base):
                return writer
        raise TypeError(f"JSON has no value of the type {kind.__name__}")


_literal: Writer = {None: "null", True: "true", False: "false"}.__getitem__
_WRITERS = _Writers(
    {
        type(None): _literal,
        bool: _literal,
        str: _string,
        int: _integer,
        float: _float,
        Decimal: _decimal,
        list: _array,
        tuple: _array,
        dict: _object,
        Mapping: _object,
    }
)
