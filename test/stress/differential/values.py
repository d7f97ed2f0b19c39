"""The few names and values from which random schemas and documents are made, so that the two often meet."""

from decimal import Decimal

NAMES = [
    "a",
    "b",
    "c",
    "kind",
    "ab",
    "x-1",
    "",
    "é",
    "a/b~",
    "a_name_of_over_16_bytes",
    "a_name_of_over_16_bytez",
]
MANY_NAMES = [f"field{n}" for n in range(70)]
STRINGS = [*NAMES, "abc", "b1", "12", "🐉", "🐉é", "2024-02-29", "2023-02-29", "10.0.0.1", "/a", "a" * 40]
NUMBERS = [0, 0, 1, 1, 2, 3, 4, 6, -1, -2, 1.0, 2.0, 0.5, 1.5, -0.25, 9999, 10000, 10001, 10**8, -(10**8)]
NUMBERS += [
    2**31,
    2**53,
    2**53 + 1,
    2**63 - 1,
    -(2**63),
    2**64,
    3 * 10**40,
    3 * 10**40 + 1,
    -(10**40),
]
# The peer compares fractions as doubles, so none here has more digits than a double.
NUMBERS += map(Decimal, ("0.1", "0.30", "0.0003", "0.00015", "1.000000000001", "-10000.5"))
DIVISORS = [1, 2, 3, 0.5, 10000, 10**20, 3 * 10**40, Decimal("0.1"), Decimal("0.00015")]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]


def some(random, choices, least, most):
    return random.sample(choices, random.randint(least, min(most, len(choices))))


def any_name(random):
    return random.choice(NAMES[:4] if random.random() < 0.7 else NAMES)


def some_names(random, least, most):
    return list(dict.fromkeys(any_name(random) for _ in range(random.randint(least, most))))


def any_value(random, depth=2, of_type=None):
    match of_type or random.choice(TYPES if depth > 0 else TYPES[:5]):
        case "null":
            return None
        case "boolean":
            return random.random() < 0.5
        case "integer" | "number":
            return random.choice(NUMBERS)
        case "string":
            return random.choice(STRINGS)
        case "array" if random.random() < 0.05:
            return [
                random.choice((n, n, float(n), str(n)))
                for n in random.choices(range(9000), k=random.choice((9, 40, 150)))
            ]
        case "array":
            return [any_value(random, depth - 1) for _ in range(random.randint(0, 4))]
    return {name: any_value(random, depth - 1) for name in some_names(random, 0, 4)}


def damaged(random, value):
    """A copy with one small change."""
    if not isinstance(value, (dict, list)) or random.random() < 0.05:
        near = {int: "number", float: "number", str: "string"}.get(type(value))
        return any_value(random, 1, random.choice((near, near, None)))
    copy = value.copy()
    places = list(copy) if isinstance(copy, dict) else range(len(copy))
    chance = random.random()
    if places and chance < 0.55:
        place = random.choice(places)
        copy[place] = damaged(random, copy[place])
    elif places and chance < 0.75:
        del copy[random.choice(places)]
    elif isinstance(copy, dict):
        copy[any_name(random)] = any_value(random, 1)
    else:
        copy.insert(random.randint(0, len(copy)), random.choice([*copy, any_value(random, 1)]))
    return copy
