"""Watermarks of every shape, in many spellings, and often only a last digit apart."""

import math
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

from contract.watermarks import ranked, shape_of

NO_WATERMARKS = [None, True, {"id": 1}, [], [1] * 9, [[1]], [1, None], ["a", False], [{}]]

NUMBERS = [
    -(10**30),
    -3,
    Decimal("-0.5"),
    0,
    8,
    9998,
    2**31 - 2,
    2**53 - 1,
    2**63 - 2,
    2**64 - 2,
    10**40,
]
NUMBER_STEPS = [1, 1, 2, Fraction(1, 10), Fraction(1, 10**4), Fraction(1, 10**25), 10**4]

# Just before a leap day, a day that a century lacks, a new year, and the epochs of Unix and PostgreSQL.
TIMES = [
    "2024-02-28T23:59:58Z",
    "2100-02-28T23:59:59Z",
    "2026-12-31T23:59:59.999999Z",
    "1969-12-31T23:59:59Z",
    "1999-12-31T23:59:59.5Z",
    "0987-06-30T12:00:00Z",
]
TIME_STEPS = [Fraction(1, 10**digits) for digits in (1, 6, 7, 9, 22)] + [1, 1, 3600, 86400, 31 * 86400]
ZONES = {"Z": 0, "+00": 0, "-00:00": 0, "+02": 7200, "-08:00": -28800, "+05:45": 20700, "-00:25:21": -1521}

# In byte order, which is neither a dictionary's nor that of UTF-16.
LETTERS = [" ", "0", "9", "B", "a", "z", "é", "\uff5e", "\U0001f600"]
# All but the first four are nearly timestamps.
STRINGS = [
    "",
    "9",
    "0/16B3748",
    "part-é",
    "2026-01-01",
    "2026-01-01T00:00:00",
    "2026-01-01T00:00Z",
    "2026-01-01t00:00:00z",
    "2026-01-01T00:00:00+0100",
    "2026-01-01T00:00:00.Z",
    "2026-01-01T00:00:00Z ",
    "2026-02-30T00:00:00Z",
    "2026-13-01T00:00:00Z",
]
FIRST_ITEMS = {"number": NUMBERS, "timestamp": TIMES, "string": STRINGS}


def decimals(fraction):
    """The digits after the point, without trailing zeros."""
    return f"{int(fraction % 1 * 10**30):030}".rstrip("0")


class Watermarks:
    def __init__(self, random):
        self.random = random

    def first(self, shape=None):
        choice = self.random.choice
        if shape is None:
            length = choice([0, 0, 0, 0, 1, 2, 2, 3, 8])
            shape = [choice(list(FIRST_ITEMS)) for _ in range(length)] or choice(list(FIRST_ITEMS))
        if type(shape) is list:
            return [self.first(sort) for sort in shape]
        return self.respelled(choice(FIRST_ITEMS[shape]))

    def respelled(self, mark):
        if type(mark) is list:
            return [self.respelled(item) for item in mark]
        sort, place = ranked(mark)
        return mark if sort == "string" else self.spell(sort, place)

    def spell(self, sort, place):
        zeros = self.random.choice(["", "", "0", "000"])
        if sort == "number":
            whole, digits = f"{'-' * (place < 0)}{math.floor(abs(place))}", decimals(abs(place)) + zeros
            return Decimal(f"{whole}.{digits}") if digits else int(whole)
        zone, digits = self.random.choice(list(ZONES)), decimals(place) + zeros
        local = datetime.min + timedelta(seconds=math.floor(place) + ZONES[zone])
        return local.isoformat(self.random.choice("T ")) + "." * bool(digits) + digits + zone

    def moved(self, mark, direction):
        """Mostly above the mark for 1, and below it for -1. An array's later items go either way."""
        choice = self.random.choice
        if type(mark) is list:
            at = self.random.randrange(len(mark))
            rest = [self.moved(item, choice([-1, 1])) for item in mark[at + 1 :]]
            return [*self.respelled(mark[:at]), self.moved(mark[at], direction), *rest]
        sort, place = ranked(mark)
        if sort != "string":
            return self.spell(
                sort, place + direction * choice(NUMBER_STEPS if sort == "number" else TIME_STEPS)
            )
        at = choice([len(mark), self.random.randint(0, len(mark))]) if direction > 0 else len(mark) - 1
        letters = [letter for letter in LETTERS if (letter > mark[at : at + 1]) == (direction > 0)]
        return mark[:at] + choice(letters or [""])

    def misshapen(self, mark):
        """Nearly the mark's shape. An array's first item may rise, while a later one changes its sort."""
        choice = self.random.choice
        if type(mark) is not list:
            return choice([[self.moved(mark, 1)], self.first(choice(list(FIRST_ITEMS)))])
        risen = [self.moved(mark[0], 1), *mark[1:]]
        other = self.first(choice([sort for sort in FIRST_ITEMS if sort != shape_of(mark)[-1]]))
        return choice([risen[0], risen[:-1] or risen[0], risen[:7] + [1], risen[:-1] + [other]])
