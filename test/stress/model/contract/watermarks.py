"""What a watermark is, and how two compare."""

import re
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d):(\d\d)(\.\d+)?(?:Z|([+-])(\d\d)(?::(\d\d)(?::(\d\d))?)?)",
    re.ASCII,
)


def instant_of(text):
    """Exact seconds from a fixed moment, or None for a string that is no timestamp with a zone."""
    if not (match := TIMESTAMP.fullmatch(text)):
        return None
    *fields, fraction, sign, hours, minutes, seconds = match.groups()
    try:
        local = datetime(*map(int, fields)) - datetime.min
    except ValueError:
        return None
    offset = int(hours or 0) * 3600 + int(minutes or 0) * 60 + int(seconds or 0)
    return local.days * 86400 + local.seconds + Fraction(fraction or 0) - (-offset if sign == "-" else offset)


def ranked(item):
    """The item's sort and its place among that sort, or None for what no watermark may hold."""
    if type(item) in (int, Decimal):
        return "number", Fraction(item)
    if type(item) is str:
        instant = instant_of(item)
        return ("string", item.encode()) if instant is None else ("timestamp", instant)
    return None


def items_of(mark):
    return [ranked(item) for item in (mark if type(mark) is list else [mark])]


def is_watermark(value):
    items = items_of(value)
    return 1 <= len(items) <= 8 and None not in items


def shape_of(mark):
    sorts = [sort for sort, _ in items_of(mark)]
    return sorts if type(mark) is list else sorts[0]


def compare(one, other):
    """Below, at or above 0, or None where the two cannot be compared."""
    if shape_of(one) != shape_of(other):
        return None
    return (items_of(one) > items_of(other)) - (items_of(one) < items_of(other))
